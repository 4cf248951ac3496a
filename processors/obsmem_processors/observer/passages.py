"""Passages, which messages and documents are cut into, and the cutting of a document."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from obsmem_processors.prose import paragraphs, ranked_sentences
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import Kind, Mark

Setting = Literal["work", "chat", "tiny"]
"""With tools, without them, or so little that all of it can be kept."""

_DOCUMENT_TOKENS = 2_500
_NAMED_DOCUMENT_TOKENS = 300


@dataclass(slots=True, eq=False)
class Utterance:
    """A section of a message, or a whole document."""

    entry: Entry
    document: bool
    sources: list[int]
    """Every entry in which its speaker said it."""
    until: datetime | None = None


@dataclass(slots=True, eq=False)
class Passage:
    """A sentence or a clause: the least that is kept or dropped."""

    utterance: Utterance
    text: str
    lines: tuple[int, int] | None
    """Its first and last line in the original, if they are known."""
    kind: Kind = "statement"
    words: frozenset[str] = frozenset()
    weight: float = 1.0
    """For a document's sentence, its whole worth."""
    base: float = 0.0
    """What it is worth even if none of its words is new."""
    number: int = 0
    """Consecutive for passages that follow each other in the original."""
    under: "Passage | None" = None
    """The heading, item, question or clause that it makes no sense without."""
    opens: "Passage | None" = None
    """What must follow it: the first passage under a heading, or the words that qualify it."""
    leaned_on_by: "Passage | None" = None
    """The next clause of a chat, if this one says what that is about."""
    qualified: bool = False
    """What it `opens` limits or denies it."""
    cued: bool = False
    """It instructs or decides in its own words, and not by standing next to one that does."""
    marks: tuple[Mark, ...] = ()
    valid_until: datetime | None = None
    apart: bool = False
    """It stands beside an instruction or decision, but is no part of that."""
    path: str | None = None
    gain: float = 0.0
    """What it added for each token when it was chosen, or 0 if it was not."""


def reads_as_document(entry: Entry) -> bool:
    if entry.role == "user":
        return entry.raw_tokens > (_NAMED_DOCUMENT_TOKENS if entry.source else _DOCUMENT_TOKENS)
    return entry.role == "tool" or entry.digested


def document_passages(utterance: Utterance, text: str) -> Iterator[Passage]:
    """A document that was too long for the tail was ranked at intake, and only its findings are at hand."""
    entry = utterance.entry
    if not entry.digested:
        for each in ranked_sentences(paragraphs(text)):
            yield Passage(utterance, each.text, (each.line, each.last_line), weight=each.worth)
        return
    for finding in sorted(entry.findings or (), key=lambda finding: finding.line):
        span = finding.span_in(entry.seq)
        lines = (span.line, span.last_line or span.line) if span.line else None
        yield Passage(utterance, finding.statement, lines, weight=finding.rank, path=span.path)
