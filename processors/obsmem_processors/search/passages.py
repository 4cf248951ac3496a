"""Cuts prose into passages that can be read alone."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from obsmem_processors.prose import Paragraph, paragraphs
from obsmem_processors.prose.sentences import sentences

PASSAGE_BYTES = 600
_LEAST_BYTES = 150
"""So little does not stand alone, and is joined by the next paragraph."""
_SHORT_ITEM = re.compile(r"(?:[-*•●]|\(?\w{1,2}[.)]) .{1,100}")
"""It stays with the words that lead into its list."""
_CAPTION = re.compile(r"(?:(?i:section|clause) )?\d+(?:\.\d+)*\.?\s+(?:([^\W\d][^.:\n]{2,60})[.:]\s)?")
"""As in "9.2 Late payment. If…". It holds until the next numbered clause."""


class SearchPassage(NamedTuple):
    text: str
    line: int
    last_line: int
    heading: str | None


def passages(text: str) -> Iterator[SearchPassage]:
    """Whole sentences, and nothing left out."""
    return passages_of(paragraphs(text))


def passages_of(parts: Iterable[Paragraph], heading: str | None = None) -> Iterator[SearchPassage]:
    held: list[str] = []
    size = first_line = last_line = 0
    held_heading = caption = None
    for paragraph in parts:
        line, counted, opens = paragraph.line, 0, not _SHORT_ITEM.fullmatch(paragraph.text)
        heading = paragraph.text if paragraph.heading else heading
        if numbered := _CAPTION.match(paragraph.text):
            caption = numbered[1]
        elif paragraph.heading:
            caption = None
        for start, end, sentence in sentences(paragraph.text):
            length = len(sentence.encode(errors="replace"))
            if size >= _LEAST_BYTES and (opens or size + length > PASSAGE_BYTES):
                yield SearchPassage(" ".join(held), first_line, last_line, held_heading)
                held, size = [], 0
            line, counted, opens = line + paragraph.text.count("\n", counted, start), start, False
            if not held:
                first_line, held_heading = line, " ".join(filter(None, (heading, caption))) or None
            held.append(sentence)
            size += length + 1
            last_line = line + paragraph.text.count("\n", start, end)
    if held:
        yield SearchPassage(" ".join(held), first_line, last_line, held_heading)
