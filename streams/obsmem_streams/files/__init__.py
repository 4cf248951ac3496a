"""Turns files into text. Each format has a module, and `reader` runs them in a process that may crash."""
