"""Folds each subject's history into its latest state and how it got there."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from obsmem_processors.blocks import in_order
from obsmem_processors.observer.budget import fit_block
from obsmem_processors.subjects.looks import CHANGES
from obsmem_processors.subjects.merging import merge_repeats
from obsmem_processors.subjects.staleness import successors
from obsmem_schemas.observations import Observation

_PAST_LINES = 2
_PAST_RANK = 0.4
_PAST_ERROR_RANK = 0.6
"""A recovery says little without the error that it ended, so they are worth the same."""


def fold_subjects(
    observations: Sequence[Observation], pinned: Collection[str], now: datetime | None
) -> list[Observation]:
    """Drops the lines that are out of date, except the worst that each look once showed, and its last changes."""
    outdated = {name for line in observations for name in line.supersedes}
    # Two lines on one alert, from the first release, whose lines supersede nothing.
    last_of = {line.subject: line for line in observations if line.kind == "alert" and line.subject}
    current = {(line.subject, line.state.pattern) for line in observations if line.state and line.id not in outdated}
    kept: dict[int, Observation] = {}
    past: dict[object, dict[object, int]] = defaultdict(dict)
    for place, line in enumerate(observations):
        state = line.state
        if line.id in pinned:
            kept[place] = line
        elif state and state.pattern == CHANGES and line.id not in outdated:
            past[line.subject, CHANGES][place] = place
        elif line.id not in outdated and (line.kind != "alert" or last_of.get(line.subject or "", line) is line):
            kept[place] = _ended(line) if now and line.valid_until and line.valid_until <= now else line
        elif state and line.kind == "error" and (line.subject, state.pattern) not in current:
            past[line.subject][state.pattern] = place
    for places in past.values():
        for place in sorted(places.values(), key=lambda n: (observations[n].rank, n))[-_PAST_LINES:]:
            line = observations[place]
            kept[place] = _as_past(line) if line.id in outdated else line
    lines = merge_repeats([kept[place] for place in sorted(kept)], {*pinned, *outdated})
    return _relinked(in_order(lines), outdated, pinned)


def kept_current(
    written: Sequence[Observation], log: Sequence[Observation], max_tokens: int, pinned: Collection[str]
) -> list[Observation]:
    """A model's edit of `log`, with each newer state put back whose older one it kept."""
    ids = {line.id for line in written}
    restored = []
    for line, later in zip(log, successors(log), strict=True):
        # A line without a subject may have been merged into another.
        for newer in (log[place] for place in later if line.id in ids and log[place].subject):
            if newer.id not in ids:
                ids.add(newer.id)
                restored.append(newer)
    lines = in_order([*written, *restored])
    return fit_block(lines, max_tokens, [line.rank + 10 * (line.id in pinned) for line in lines])


def _ended(line: Observation) -> Observation:
    return line.model_copy(update={"kind": "statement", "priority": "low", "rank": _PAST_RANK, "remark": "ended"})


def _as_past(line: Observation) -> Observation:
    rank = min(line.rank, _PAST_ERROR_RANK if line.kind == "error" else _PAST_RANK)
    return line.model_copy(update={"priority": "low", "rank": rank, "remark": "earlier"})


def _relinked(log: list[Observation], outdated: set[str], pinned: Collection[str]) -> list[Observation]:
    """`supersedes` names only lines that are still there, and a look's past stays out of date."""
    ids = {line.id for line in log}
    past: dict[str | None, list[str]] = defaultdict(list)
    for line in log:
        if line.subject and line.id in outdated:
            past[line.subject].append(line.id)
    relinked = []
    for line in reversed(log):
        is_heir = line.id not in outdated and line.id not in pinned
        own = (name for name in line.supersedes if name in ids and not line.subject)
        supersedes = (*own, *(past.pop(line.subject, ()) if is_heir else ()))
        is_same = supersedes == line.supersedes or line.id in pinned
        relinked.append(line if is_same else line.model_copy(update={"supersedes": supersedes}))
    return relinked[::-1]
