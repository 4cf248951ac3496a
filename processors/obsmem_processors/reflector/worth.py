"""What each observation of a log is worth keeping."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate

from obsmem_processors.observer import cues
from obsmem_processors.observer.words import rarity, words
from obsmem_schemas.observations import LASTING, Observation

LASTING_WORTH = 2.0
"""No routine observation is worth this much, and no standing instruction or decision less."""

_PINNED_WORTH = 10.0
_AGEING_RANK = 0.4
_USUAL_SHARE = 0.6
"""The most of the room that the agent's decisions of a pattern may hold against all news."""
_AGE_COST = 0.3
"""What the oldest observation has lost to the newest. What users said loses half of it."""
_MOST_REPLACING = 100


def worth_of(log: Sequence[Observation], pinned: Collection[str], costs: Sequence[float], room: int) -> list[float]:
    latest = [max(observation.sources, default=0) for observation in log]
    ages = {seq: age / len(log) for age, seq in enumerate(sorted(latest, reverse=True))}
    lasting = {
        n: cues.Said(observation.text, words(observation.text))
        for n, observation in enumerate(log)
        if observation.kind in LASTING and observation.actor != "tool"
    }
    topics = {n: {word for word in said.words if rarity(word) > 0.2} for n, said in lasting.items()}
    superseded = _superseded(log, lasting, topics)
    uses = Counter(word for topic in topics.values() for word in topic)
    # Among thousands of decisions of one pattern, the one in other words is the one that took thought.
    unusual = {n: sum(uses[w] <= 2 for w in topic if w.isalpha()) / (len(topic) + 1) for n, topic in topics.items()}
    usual = [n for n in reversed(lasting) if log[n].actor == "assistant" and not unusual[n]]
    taken = accumulate(costs[n] for n in usual)
    ageing = superseded | {n for n, tokens in zip(usual, taken, strict=True) if tokens > _USUAL_SHARE * room}
    worth = []
    for n, observation in enumerate(log):
        by_user = observation.actor == "user"
        if observation.id in pinned:
            worth.append(_PINNED_WORTH)
        elif n in lasting and n not in ageing:
            standing = by_user + (observation.kind == "instruction") / 2
            worth.append(LASTING_WORTH + standing + observation.rank + unusual[n])
        else:
            rank = _AGEING_RANK if n in ageing else observation.rank
            worth.append(rank - _AGE_COST * ages[latest[n]] / (2 if by_user and n not in ageing else 1))
    return worth


def _superseded(log: Sequence[Observation], lasting: dict[int, cues.Said], topics: dict[int, set[str]]) -> set[int]:
    """Those whose topic a later one takes up while saying that it replaces something.

    That is a guess, so they are not dropped for it: they only age like routine observations.
    """
    replacing = [n for n, said in lasting.items() if cues.REPLACING.marks(said)][-_MOST_REPLACING:]
    names = {n: {word for word in topic if not word.isalpha() and "'" not in word} for n, topic in topics.items()}
    return {
        old
        for new in replacing
        for old in lasting
        if old < new
        and 3 * len(topics[old] & topics[new]) > 2 * len(topics[old])
        and names[old] <= topics[new]
        and log[new].actor in ("user", log[old].actor)
    }
