"""Measures what memory keeps: a history goes through the real pipeline, and only then are its questions asked."""
