"""What is left of an erased entry, and which entries and lines an erasure covers."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from operator import itemgetter

from obsmem_processors.sources import bridged
from obsmem_processors.tokens import FRAME_TOKENS, count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.erasure import Ranges
from obsmem_schemas.observations import Observation

ERASED = "[erased]"
_LISTED_SOURCES = 32


def blanked(entry: Entry) -> Entry:
    """The blank that replaces an erased entry.

    It keeps its number and its calls' ids, so that calls keep their results. It keeps its own id, so that a history
    which is sent again does not bring it back.
    """
    calls = tuple(call.model_copy(update={"arguments": "{}"}) for call in entry.tool_calls or ())
    tokens = sum(FRAME_TOKENS + count_tokens(text) for text in (ERASED, *(f"{c.id} {c.name} {{}}" for c in calls)))
    blank = Entry(
        **{name: getattr(entry, name) for name in ("seq", "time", "role", "id", "thread", "tool", "call_id")},
        content=ERASED,
        tokens=tokens,
        raw_tokens=tokens,
        tool_calls=calls or None,
        erased=True,
    )
    return blank.model_copy(update={"size": len(blank.to_json())})


def joined(ranges: Iterable[tuple[int, int]]) -> Ranges:
    return tuple(bridged(sorted(ranges), 1))


def seqs_of(ranges: Ranges) -> Iterator[int]:
    return (seq for first, last in ranges for seq in range(first, last + 1))


def overlaps(ranges: Ranges, first: int, last: int) -> bool:
    place = bisect_left(ranges, first, key=itemgetter(1))
    return first <= last and place < len(ranges) and ranges[place][0] <= last


def holds(ranges: Ranges, seq: int) -> bool:
    return overlaps(ranges, seq, seq)


def origins(line: Observation) -> Ranges:
    """Every entry that a line may have come from. The first release kept only the ends of a long list of sources."""
    if line.source_ranges or len(line.sources) < _LISTED_SOURCES:
        return line.ranges
    middle = _LISTED_SOURCES // 2
    return joined([*line.ranges, (line.sources[middle - 1], line.sources[middle])])


def draws_on(line: Observation, ranges: Ranges) -> bool:
    return any(overlaps(ranges, first, last) for first, last in origins(line))
