"""Chooses the observations that fit a block."""

from collections.abc import Iterable, Sequence

from pydantic_core import to_json

from obsmem_processors.blocks import lines, render
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.limits import BLOCK_BYTES
from obsmem_schemas.observations import Observation

LINE_TOKENS = 7
"""About what a line takes besides its text."""

_ID_BYTES = 64
_ENVELOPE_BYTES = 4_096


def fit(
    observations: Sequence[Observation], max_tokens: int, worth: Sequence[float] | None = None
) -> list[Observation]:
    """The best that fit, in their own order. `worth` is by default their rank; of equals the later one stays."""
    worth = worth or [observation.rank for observation in observations]
    best = sorted(range(len(observations)), key=lambda n: (worth[n], n), reverse=True)
    rendered = list(lines(observations))
    sizes = (len(observations[n].to_json()) + len(to_json(rendered[n])) + _ID_BYTES for n in best)
    best = _within(best, sizes, BLOCK_BYTES - _ENVELOPE_BYTES)
    costs = [count_tokens(line + "\n") for line in rendered]
    if len(best) == len(observations) and sum(costs) < max_tokens:
        return list(observations)
    room = max_tokens
    while True:
        best = _within(best, (costs[n] for n in best), room)
        kept = [observations[n] for n in sorted(best)]
        # A line takes on the heading, time or source of one dropped before it, so only a count of the whole is exact.
        excess = count_tokens(render(kept)) - max_tokens
        if excess <= 0 or not kept:
            return kept
        room = sum(costs[n] for n in best) - min(excess, room // 2 + 1)


def _within(best: Sequence[int], costs: Iterable[int], room: int) -> list[int]:
    kept = []
    for number, cost in zip(best, costs, strict=True):
        if cost <= room:
            kept.append(number)
            room -= cost
    return kept
