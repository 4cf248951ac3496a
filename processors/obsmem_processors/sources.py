"""The fields by which an observation names all the entries that it came from."""

from collections.abc import Iterable
from itertools import pairwise
from typing import TypedDict

from obsmem_schemas.observations import Observation

_LISTED = 32
_MOST_RANGES = 256


class Sources(TypedDict):
    sources: tuple[int, ...]
    source_ranges: tuple[tuple[int, int], ...] | None


def sourced(seqs: Iterable[int]) -> Sources:
    """For `Observation(**sourced(seqs))`."""
    ordered = sorted(set(seqs))
    return _fields(ordered, [(seq, seq) for seq in ordered] if len(ordered) > _LISTED else [])


def joined_sources(observations: Iterable[Observation]) -> Sources:
    """The sources of one observation that stands for all of these."""
    observations = list(observations)
    listed = sorted({seq for each in observations for seq in each.sources})
    is_partial = len(listed) > _LISTED or any(each.source_ranges for each in observations)
    return _fields(listed, sorted(run for each in observations for run in each.ranges) if is_partial else [])


def cites(observation: Observation, seq: int) -> bool:
    return any(first <= seq <= last for first, last in observation.ranges)


def _fields(listed: list[int], ranges: list[tuple[int, int]]) -> Sources:
    if len(listed) > _LISTED:
        listed = listed[: _LISTED // 2] + listed[-_LISTED // 2 :]
    return {"sources": tuple(listed), "source_ranges": _fewest(ranges) or None}


def _fewest(ranges: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """Past the limit the narrowest gaps are bridged: ranges may name too many entries, but never too few."""
    runs = bridged(ranges, 1)
    if len(runs) > _MOST_RANGES:
        gaps = sorted(after[0] - before[1] for before, after in pairwise(runs))
        runs = bridged(runs, gaps[-_MOST_RANGES])
    return tuple(runs)


def bridged(ranges: list[tuple[int, int]], gap: int) -> list[tuple[int, int]]:
    """Joins sorted ranges that are at most `gap` apart."""
    runs: list[tuple[int, int]] = []
    for first, last in ranges:
        if runs and first - runs[-1][1] <= gap:
            runs[-1] = runs[-1][0], max(last, runs[-1][1])
        else:
            runs.append((first, last))
    return runs
