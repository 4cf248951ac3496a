"""The extractive Reflector: makes the log smaller, and leaves it a log.

It folds each subject's history, values each observation by its rank and age, keeps the best whole, shortens the next
best prose, and drops the rest. A finding is kept or dropped whole, and an old state goes before a new one.
"""

from collections.abc import Collection, Sequence
from datetime import datetime

from obsmem_processors.blocks import render, statement
from obsmem_processors.observer.budget import LINE_TOKENS, fit_block
from obsmem_processors.prose.words import shorten
from obsmem_processors.reflector.folding import fold_subjects
from obsmem_processors.reflector.worth import ENDING_WORTH, worth_of
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.observations import Observation

__all__ = ["reflect"]

_WHOLE_SHARE = 0.7
"""Of the room for routine observations, the part in which they stay whole."""
_SHORT_CHARS = 140
_BYTES_PER_TOKEN = 3.3


def reflect(
    observations: Sequence[Observation], max_tokens: int, pinned: Collection[str] = (), now: datetime | None = None
) -> list[Observation]:
    """The block made of the result always fits. Pinned observations are unchanged, and go only if they alone don't."""
    pinned = frozenset(pinned)
    log = fold_subjects(observations, pinned, now)
    # Bytes only guide the choices: `fit_block` counts tokens exactly.
    costs = [len(statement(observation).encode()) / _BYTES_PER_TOKEN + LINE_TOKENS for observation in log]
    worth = worth_of(log, pinned, costs, max_tokens)
    return fit_block(_shorten(log, worth, costs, max_tokens), max_tokens, worth)


def _shorten(
    log: Sequence[Observation], worth: Sequence[float], costs: Sequence[float], max_tokens: int
) -> list[Observation]:
    shortened = list(log)
    if sum(costs) < 1.5 * max_tokens and count_tokens(render(log)) <= max_tokens:
        return shortened
    routine = sorted((n for n in range(len(log)) if worth[n] < ENDING_WORTH), key=worth.__getitem__, reverse=True)
    room = _WHOLE_SHARE * (max_tokens - sum(costs) + sum(costs[n] for n in routine))
    for n in routine:
        room -= costs[n]
        is_prose = log[n].kind not in ("action", "error", "output", "alert")
        if room < 0 and is_prose and (text := shorten(log[n].text, _SHORT_CHARS)) != log[n].text:
            shortened[n] = log[n].model_copy(update={"text": text})
    return shortened
