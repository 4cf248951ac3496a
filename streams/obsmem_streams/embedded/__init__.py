"""The whole pipeline in one process, on SQLite."""
