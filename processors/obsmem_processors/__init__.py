"""What obsmem does to events. No I/O here, except through a model client that is handed in."""
