"""Measures obsmem on a user's own data: what it costs, and what it keeps."""
