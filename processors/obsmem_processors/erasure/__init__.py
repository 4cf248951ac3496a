"""Erasing single entries: finds all that holds their words, and rewrites it without them."""
