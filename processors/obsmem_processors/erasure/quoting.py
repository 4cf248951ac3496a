"""Tells whether a text may hold an erased entry's words although it does not cite the entry.

A model reads the log and other entries beside those that it cites, and nothing records what it took from them.
So the words themselves decide. In doubt a line counts as a quotation, since it can be made again from its sources.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from sys import intern

from obsmem_processors.documents.wording import summary
from obsmem_processors.erasure.blanks import origins
from obsmem_processors.erasure.history import SessionPast
from obsmem_processors.prose.words import UNSPACED, rarity
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Event
from obsmem_schemas.observations import Observation

_WORD = re.compile(rf"[^\W_{UNSPACED}]{{2,}}")
_PAIR = re.compile(rf"(?=([{UNSPACED}]{{2}}))")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_COMMON = 0.2
_RARE = 0.7


def words_in(text: str) -> set[str]:
    """An identifier counts by its parts, since a line may quote only one."""
    text = _THOUSANDS.sub("", text.casefold())
    return {*_WORD.findall(text), *(() if text.isascii() else _PAIR.findall(text))}


def words_of(original: Entry | Event) -> set[str]:
    return words_in("\n".join(_texts(original)))


def telling(words: Iterable[str]) -> set[str]:
    return {word for word in words if not word.isalpha() or rarity(word) > _COMMON}


class Quotations:
    def __init__(self, history: SessionPast, erased_words: set[str], first_erased: int) -> None:
        self._first_erased = first_erased
        self._history = history
        self._erased = erased_words
        self._in_body = cache(self._erased_words_in_body)
        self._in_run = cache(self._erased_words_in_run)

    def is_quoted_by(self, line: Observation) -> bool:
        """Whether it has a rare word of the erased entries, or two less rare, that its own sources lack."""
        first, last = min(line.sources, default=0), max(line.sources, default=0)
        if last < self._first_erased and not self._history.runs_within(first, first):
            return False  # It predates the erased entries, and its sources have expired, so it cannot be judged.
        foreign = telling(words_in(line.text) & self._erased)
        own = self._words_of_sources(line)
        while _is_enough(foreign):
            if (words := next(own, None)) is None:
                return True
            foreign.difference_update(words)
        return False

    def _words_of_sources(self, line: Observation) -> Iterator[tuple[str, ...]]:
        """Bodies come last, as most lines are settled without them."""
        bodies = []
        for first, last in origins(line):
            for run in self._history.runs_within(first, last):
                for words, body in self._in_run(run)[max(first - run[0], 0) : last + 1 - run[0]]:
                    yield words
                    bodies += [body] if body else []
        yield from map(self._in_body, bodies)

    def _erased_words_in_run(self, run: range) -> list[tuple[tuple[str, ...], str | None]]:
        """For each entry of a run, the erased words that it has, and the name of its body."""
        return [(self._among_erased(entry), entry.body) for entry in self._history.run(run)]

    def _among_erased(self, original: Entry | Event) -> tuple[str, ...]:
        return tuple(map(intern, words_of(original) & self._erased))

    def _erased_words_in_body(self, name: str) -> tuple[str, ...]:
        body = self._history.originals.body(self._history.job.session, name)
        return self._among_erased(body) if body else ()


def _is_enough(words: set[str]) -> bool:
    return len(words) > 1 or any(not word.isalpha() or rarity(word) >= _RARE for word in words)


def _texts(original: Entry | Event) -> Iterator[str]:
    yield from (str(original.content), original.source or "", *(original.tags or {}).values())
    yield from (call.arguments for call in original.tool_calls or ())
    if isinstance(original, Entry):
        yield from (each.statement for each in original.findings or ())
        yield from summary(original.document) if original.document else ()
