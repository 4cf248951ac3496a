"""Moved to `obsmem_processors.prose.words`."""

from obsmem_processors.prose.words import rarity, shorten, words

__all__ = ["rarity", "shorten", "words"]
