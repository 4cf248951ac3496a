"""What each observation of a log is worth keeping.

Pins come first, then orders and decisions, then what is open and how episodes ended, then all else by rank and age.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate

from obsmem_processors.episodes import ending_of, episodes
from obsmem_processors.subjects.statements import topic_of
from obsmem_schemas.observations import LASTING, Observation

ENDING_WORTH = 1.2
"""No routine observation is worth this much."""

_LASTING_WORTH = 3.0
_PINNED_WORTH = 10.0
_AGEING_RANK = 0.4
_USUAL_SHARE = 0.6
"""The most of the room that the agent's decisions of a pattern may hold against all news."""
_ENDINGS_SHARE = 0.8
_FIRING_SHARE = 0.5
_OPEN_ERRORS_SHARE = 0.15
_AGE_COST = 0.3
"""What the oldest observation has lost to the newest. What users said loses half of it."""


def worth_of(log: Sequence[Observation], pinned: Collection[str], costs: Sequence[float], room: int) -> list[float]:
    latest = [max(observation.sources, default=0) for observation in log]
    ages = {seq: age / len(log) for age, seq in enumerate(sorted(latest, reverse=True))}

    def newest(places: Iterable[int], share: float) -> set[int]:
        ordered = sorted(places, reverse=True)
        taken = accumulate(costs[n] for n in ordered)
        return {n for n, tokens in zip(ordered, taken, strict=True) if tokens <= share * room}

    unusual = _unusual({n: line for n, line in enumerate(log) if _is_lasting(line)})
    usual = {n for n in unusual if log[n].actor == "assistant" and not unusual[n] and "note" not in log[n].marks}
    ageing = usual - newest(usual, _USUAL_SHARE)
    in_endings = {id(line) for episode in episodes(log) for line in ending_of(episode)}
    firing = (n for n, line in enumerate(log) if line.kind == "alert" and line.state and line.state.open)
    outlasting = newest((n for n, line in enumerate(log) if id(line) in in_endings), _ENDINGS_SHARE)
    outlasting |= newest((n for n in firing if log[n].priority != "low"), _FIRING_SHARE)
    outlasting |= newest(_open_errors(log), _OPEN_ERRORS_SHARE)

    worth = []
    for n, line in enumerate(log):
        by_user = line.actor == "user"
        if line.id in pinned:
            worth.append(_PINNED_WORTH)
        elif n in unusual and n not in ageing:
            worth.append(_LASTING_WORTH + by_user + (line.kind == "instruction") / 2 + line.rank + unusual[n])
        elif n in outlasting:
            worth.append(
                ENDING_WORTH + line.rank + 0.5 * ("conclusion" in line.marks) + _AGE_COST * (1 - ages[latest[n]])
            )
        else:
            doubtful = n in ageing or "guess" in line.marks
            rank = min(line.rank, _AGEING_RANK) if doubtful else line.rank
            worth.append(rank - _AGE_COST * ages[latest[n]] / (2 if by_user else 1))
    return worth


def _open_errors(log: Sequence[Observation]) -> list[int]:
    """The place of the best error of each call whose latest output still showed some."""
    best: dict[str, tuple[int, bool, float, int]] = {}
    for n, line in enumerate(log):
        if line.subject and line.state and line.arguments is not None:
            standing = line.state.entry, line.state.open, line.rank, n
            best[line.subject] = max(standing, best.get(line.subject, standing))
    return [n for _, is_open, _, n in best.values() if is_open]


def _is_lasting(line: Observation) -> bool:
    is_guess = "guess" in line.marks and line.kind != "instruction"
    return line.kind in LASTING and line.actor != "tool" and not is_guess


def _unusual(lasting: dict[int, Observation]) -> dict[int, float]:
    """Among thousands of decisions of one pattern, the one in other words is the one that took thought."""
    topics = {n: topic_of(line.text) for n, line in lasting.items()}
    uses = Counter(word for topic in topics.values() for word in topic)
    return {n: sum(uses[w] <= 2 for w in topic if w.isalpha()) / (len(topic) + 1) for n, topic in topics.items()}
