"""Export and import: whole sessions as one file, which docs/backup.md describes."""
