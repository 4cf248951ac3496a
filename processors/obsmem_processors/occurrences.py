"""Lists every place where a text stands in some originals, however many share a line."""

from collections.abc import Iterable, Iterator
from itertools import islice

from obsmem_processors.grep import Grep
from obsmem_processors.recall import MOST_HITS, describe_entry, line_end
from obsmem_schemas.entries import Entry
from obsmem_schemas.recall import Occurrence, Occurrences

_CHARS_BEFORE = 80
_CHARS_AFTER = 120
_MOST_CHARS = 2_000


def occurrences(originals: Iterable[tuple[Entry, str]], wanted: str) -> Occurrences:
    every = (each for entry, text in originals for each in _within(entry, text.replace(line_end(text), "\n"), wanted))
    found = tuple(islice(every, MOST_HITS + 1))
    return Occurrences(text="", found=found[:MOST_HITS], is_cut=len(found) > MOST_HITS)


def _within(entry: Entry, text: str, wanted: str) -> Iterator[Occurrence]:
    line, counted = 1, 0
    for number, (start, end) in enumerate(Grep(text, wanted)):
        line, counted = line + text.count("\n", counted, start), start
        before = text[max(start - _CHARS_BEFORE - 1, 0) : start].rpartition("\n")[2]
        after = text[end : end + _CHARS_AFTER + 1].partition("\n")[0]
        yield Occurrence(
            entry=entry.seq,
            about=describe_entry(entry),
            number=number,
            line=line,
            before=f"…{before[1:]}" if len(before) > _CHARS_BEFORE else before,
            text=text[start:end][:_MOST_CHARS],
            after=f"{after[:-1]}…" if len(after) > _CHARS_AFTER else after,
        )
