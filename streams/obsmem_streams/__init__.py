"""Where the processors run: on Kafka, or embedded on SQLite."""
