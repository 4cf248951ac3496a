"""Reads messages and documents as passages, each weighed by what it does and who said it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from obsmem_processors.observer import cues, salience
from obsmem_processors.observer.clauses import clauses, trimmed
from obsmem_processors.observer.sentences import Sentence, paragraphs, sentences
from obsmem_processors.observer.words import words
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import LASTING, Kind

Setting = Literal["work", "chat", "tiny"]
"""With tools, without them, or so little that all of it can be kept."""

_DOCUMENT_TOKENS = 2_500
_NAMED_DOCUMENT_TOKENS = 300
_BRIEF_CHARS = 600
_ONE_THOUGHT_CHARS = 400
_OPENING_SENTENCES = 4
_ANSWERING_PASSAGES = 3
_LASTING_WEIGHT = {"instruction": 8.0, "decision": 4.0}


@dataclass(slots=True, eq=False)
class Paragraph:
    entry: Entry
    document: bool
    sources: list[int]
    """Every entry in which its speaker said it."""
    until: datetime | None = None


@dataclass(slots=True, eq=False)
class Passage:
    """A sentence or a clause: the least that is kept or dropped."""

    paragraph: Paragraph
    number: int
    text: str
    kind: Kind
    words: frozenset[str]
    weight: float
    base: float = 0.0
    """What it is worth even if none of its words is new."""
    under: "Passage | None" = None
    """The heading or item that it makes no sense without."""
    opens: "Passage | None" = None
    """The first passage under it, if it is a heading or ends in a colon."""
    cued: bool = False
    """It instructs or decides in its own words, and not by standing next to one that does."""
    gain: float = 0.0
    """What it added for each token when it was chosen, or 0 if it was not."""


def is_document(entry: Entry) -> bool:
    if entry.role == "user":
        return entry.raw_tokens > (_NAMED_DOCUMENT_TOKENS if entry.source else _DOCUMENT_TOKENS)
    return entry.role == "tool" or entry.digested


def read_passages(entries: Sequence[Entry], setting: Setting) -> list[Passage]:
    reader = _Reader(setting)
    for entry in entries:
        reader.read(entry)
    return reader.passages


class _Reader:
    def __init__(self, setting: Setting) -> None:
        self.passages: list[Passage] = []
        self._setting = setting
        self._seen: dict[tuple[str, str | None, str], Paragraph] = {}
        self._entry_start = 0
        self._asked = False

    def read(self, entry: Entry) -> None:
        self._entry_start = len(self.passages)
        document = is_document(entry)
        texts = list(paragraphs(entry.content))
        for text in texts:
            if earlier := self._seen.get(key := (entry.role, entry.source, text)):
                if earlier.sources[-1] != entry.seq:
                    earlier.sources.append(entry.seq)
                    earlier.until = entry.time
                continue
            # Only the words around a pasted document are the user's own.
            own = entry.role == "user" and not entry.source and len(text) < _BRIEF_CHARS
            quoted = document and not (own and text in (texts[0], texts[-1]))
            paragraph = self._seen[key] = Paragraph(entry, quoted, [entry.seq])
            if quoted:
                self._read_document(paragraph, sentences(text))
            else:
                self._read_message(paragraph, sentences(text), whole=len(text) <= _ONE_THOUGHT_CHARS)
        self._asked = "?" in entry.content[-_BRIEF_CHARS:]

    def _read_document(self, paragraph: Paragraph, found: Sequence[Sentence]) -> None:
        leads = True
        for sentence in found:
            listed = frozenset(words(sentence.text))
            weight = salience.in_document(sentence.text, listed) * (1.2 if leads else 1.0)
            if len(self.passages) - self._entry_start < _OPENING_SENTENCES:
                weight = 3.0 * max(weight, 1.0)
            leads = len(listed) < 8
            number = len(self.passages)
            base = 0.3 * len(listed)
            self.passages.append(Passage(paragraph, number, sentence.text, "statement", listed, weight, base))

    def _read_message(self, paragraph: Paragraph, found: Sequence[Sentence], *, whole: bool) -> None:
        """An instruction or decision takes along what stands under it, the next sentence, or a `whole` paragraph."""
        entry = paragraph.entry
        said = [cues.Said(sentence.text, words(sentence.text)) for sentence in found]
        kinds = [self._kind(entry, each) if not s.code else "statement" for s, each in zip(found, said, strict=True)]
        lasting = next((kind for kind in LASTING if kind in kinds), None)
        made: list[Passage] = []
        for position, (sentence, kind) in enumerate(zip(found, kinds, strict=True)):
            under = None if sentence.under is None else made[sentence.under]
            passage = Passage(paragraph, len(self.passages), sentence.text, kind, said[position].words, 1.0, 0.0, under)
            passage.weight = self._weight(passage, code=sentence.code)
            if position and (made[-1].text.endswith((":", "：")) or (under is made[-1] and under.text[-1].isalnum())):
                made[-1].opens = passage
            if kind in LASTING:
                passage.weight, passage.base, passage.cued = _LASTING_WEIGHT[kind], 1.0, True
            elif lasting and not cues.is_small_talk(said[position]):
                follows = under.kind in LASTING if under else position and kinds[position - 1] in LASTING
                if whole or follows:
                    passage.kind, passage.weight, passage.base = lasting, _LASTING_WEIGHT[lasting] / 2, 0.5
            passage.base += self._base(passage)
            if self._setting == "chat" and passage.kind in ("statement", "plan") and not (under or sentence.code):
                self._add_clauses(passage, said[position].listed)
            else:
                self.passages.append(passage)
            made.append(self.passages[-1])

    def _kind(self, entry: Entry, said: cues.Said) -> Kind:
        if entry.role == "user":
            return cues.user_kind(said)
        return cues.assistant_kind(said, working=self._setting == "work" or len(entry.content) <= _BRIEF_CHARS)

    def _weight(self, passage: Passage, *, code: bool = False) -> float:
        entry = passage.paragraph.entry
        weight = 0.4 if code else 1.0
        if self._setting == "work":
            if entry.role == "user":
                brief = 3.0 if len(entry.content) <= _BRIEF_CHARS else 1.0
                return weight * brief * (2.0 if passage.kind == "request" else 1.2)
            if passage.text.endswith("!") and len(passage.words) < 5:
                return 0.0
            return weight * (0.4 if passage.kind == "plan" and entry.tool_calls else 1.0)
        if entry.role == "assistant" and len(entry.content) > _BRIEF_CHARS:
            weight *= 0.4  # A long answer can be written again; what the user told can't.
        if self._asked and len(self.passages) - self._entry_start < _ANSWERING_PASSAGES:
            weight *= 2.0
        if passage.kind == "request" and entry.role == "user" and not passage.text.endswith("?"):
            return 2.0 * weight
        return weight * salience.in_chat(passage.text, passage.words)

    def _base(self, passage: Passage) -> float:
        """At work, a user's bare "yes" may be the go-ahead, and a conclusion's only new word may be "not"."""
        if self._setting != "work":
            return 0.1 if self._setting == "tiny" else 0.0
        entry = passage.paragraph.entry
        if entry.role == "user" and len(entry.content) <= _BRIEF_CHARS:
            return 0.3 * len(passage.words) + 0.1
        return 0.0 if passage.kind == "plan" else 0.03 * len(passage.words)

    def _add_clauses(self, sentence: Passage, listed: list[str]) -> None:
        for clause in (parts := clauses(sentence.text, sentence.words)):
            passage = sentence
            if len(parts) > 1:
                listed = words(clause)
                passage = Passage(sentence.paragraph, len(self.passages), clause, sentence.kind, frozenset(listed), 1.0)
                passage.weight = self._weight(passage)
            passage.text = trimmed(clause)
            passage.words = passage.words.union(salience.pairs(listed))
            self.passages.append(passage)
