"""Cuts prose in any language into paragraphs and sentences, and ranks them. The digest and the Observer share it."""

from obsmem_processors.prose.layout import Paragraph, paragraphs
from obsmem_processors.prose.ranking import RankedSentence, ranked_sentences

__all__ = ["Paragraph", "RankedSentence", "paragraphs", "ranked_sentences"]
