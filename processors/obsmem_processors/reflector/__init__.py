"""The extractive Reflector."""

from collections.abc import Collection, Sequence

from obsmem_processors.blocks import render
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.observations import Observation


def reflect(observations: Sequence[Observation], max_tokens: int, pinned: Collection[str] = ()) -> list[Observation]:
    order = sorted(range(len(observations)), key=lambda n: (observations[n].id in pinned, observations[n].rank, n))
    kept = list(observations)
    while count_tokens(render(kept)) > max(max_tokens, 0):
        order = order[1 + len(order) // 10 :]
        kept = [observations[n] for n in sorted(order)]
    return kept
