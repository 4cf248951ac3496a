"""The index that search reads: a view of the archive, which can be deleted and built again."""
