"""What is made of a document once its file has been read: its card, and its lines in the log."""
