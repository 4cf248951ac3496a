"""Finds where an entry's words stand, and makes again what must do without them."""
