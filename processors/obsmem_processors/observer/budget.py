"""Chooses the observations that fit a block."""

from collections.abc import Sequence

from pydantic_core import to_json

from obsmem_processors.blocks import lines, render
from obsmem_processors.subjects.staleness import favour_newer, successors
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.limits import BLOCK_BYTES
from obsmem_schemas.observations import Observation

LINE_TOKENS = 7
"""About what a line takes besides its text."""

_ID_BYTES = 64
_ENVELOPE_BYTES = 4_096


def fit_block(
    observations: Sequence[Observation], max_tokens: int, worth: Sequence[float] | None = None
) -> list[Observation]:
    """The best that fit, in their own order, and never an older state without the newer.

    `worth` is by default their rank; of equals the later one stays.
    """
    needed = successors(observations)
    worth = favour_newer(worth or [observation.rank for observation in observations], needed)
    best = sorted(range(len(observations)), key=lambda n: (worth[n], n), reverse=True)
    rendered = list(lines(observations))
    sizes = [
        len(each.to_json()) + len(to_json(line)) + _ID_BYTES for each, line in zip(observations, rendered, strict=True)
    ]
    best = _within(best, sizes, BLOCK_BYTES - _ENVELOPE_BYTES, needed)
    costs = [count_tokens(line + "\n") for line in rendered]
    if len(best) == len(observations) and sum(costs) < max_tokens:
        return list(observations)
    room = max_tokens
    while True:
        best = _within(best, costs, room, needed)
        kept = [observations[n] for n in sorted(best)]
        # A line takes on the heading, time or source of one dropped before it, so only a count of the whole is exact.
        excess = count_tokens(render(kept)) - max_tokens
        if excess <= 0 or not kept:
            return kept
        room = sum(costs[n] for n in best) - min(excess, room // 2 + 1)


def _within(best: Sequence[int], costs: Sequence[int], room: int, needed: Sequence[Sequence[int]]) -> list[int]:
    kept: dict[int, None] = {}
    for number in best:
        if costs[number] <= room and all(each in kept for each in needed[number]):
            kept[number] = None
            room -= costs[number]
    return list(kept)
