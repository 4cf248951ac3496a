"""The pure part of search: what is indexed, how it is ranked, and how results read."""
