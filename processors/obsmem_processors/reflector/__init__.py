"""The extractive Reflector: makes the log smaller, and leaves it a log.

It merges repeats, values each observation by its rank and age, keeps the best whole, shortens the next best, and drops
the rest. Instructions and decisions don't age, but they can be superseded.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from obsmem_processors.blocks import render
from obsmem_processors.observer.alerts import merge_alert
from obsmem_processors.observer.budget import LINE_TOKENS, fit
from obsmem_processors.observer.repeats import merge_repeats
from obsmem_processors.observer.words import shorten
from obsmem_processors.reflector.worth import LASTING_WORTH, worth_of
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.observations import Observation

__all__ = ["reflect"]

_WHOLE_SHARE = 0.7
"""Of the room for routine observations, the part in which they stay whole."""
_SHORT_CHARS = 140
_BYTES_PER_TOKEN = 3.3


def reflect(observations: Sequence[Observation], max_tokens: int, pinned: Collection[str] = ()) -> list[Observation]:
    """The block made of the result always fits. Pinned observations are unchanged, and go only if they alone don't."""
    pinned = frozenset(pinned)
    log = _merge(observations, pinned)
    # Bytes only guide the choices: `fit` counts tokens exactly.
    costs = [len(observation.text.encode()) / _BYTES_PER_TOKEN + LINE_TOKENS for observation in log]
    worth = worth_of(log, pinned, costs, max_tokens)
    return fit(_shorten(log, worth, costs, max_tokens), max_tokens, worth)


def _merge(observations: Sequence[Observation], pinned: Collection[str]) -> list[Observation]:
    histories: dict[str, list[Observation]] = defaultdict(list)
    for observation in observations:
        if observation.subject and observation.id not in pinned:
            histories[observation.subject].append(observation)
    log = []
    for observation in observations:
        if not observation.subject or observation.id in pinned:
            log.append(observation)
        elif history := histories.pop(observation.subject, None):
            log.append(merge_alert(history))
    return merge_repeats(log, pinned)


def _shorten(
    log: Sequence[Observation], worth: Sequence[float], costs: Sequence[float], max_tokens: int
) -> list[Observation]:
    shortened = list(log)
    if sum(costs) < 1.5 * max_tokens and count_tokens(render(log)) <= max_tokens:
        return shortened
    routine = sorted((n for n in range(len(log)) if worth[n] < LASTING_WORTH), key=worth.__getitem__, reverse=True)
    room = _WHOLE_SHARE * (max_tokens - sum(costs) + sum(costs[n] for n in routine))
    for n in routine:
        room -= costs[n]
        if room < 0 and (text := _short(log[n])) != log[n].text:
            shortened[n] = log[n].model_copy(update={"text": text})
    return shortened


def _short(observation: Observation) -> str:
    """Prose keeps its start. A call keeps some arguments, and a line of output both ends: its message comes last."""
    text = observation.text
    if observation.kind not in ("action", "error", "output"):
        return shorten(text, _SHORT_CHARS)
    call, arrow, outcome = text.partition(") → ") if text.startswith("(") else ("", "", text)
    if len(outcome) > _SHORT_CHARS + 2:
        end = outcome[-_SHORT_CHARS * 2 // 3 :]
        outcome = f"{shorten(outcome, _SHORT_CHARS // 3)} {end.partition(' ')[2] or end}"
    return shorten(call, _SHORT_CHARS // 2) + arrow + outcome
