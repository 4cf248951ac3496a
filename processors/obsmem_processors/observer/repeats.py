"""Says once what was said many times, with a count, a time span and the identifiers that differed."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from obsmem_processors.digest.values import quantities
from obsmem_schemas.observations import LASTING, Observation

_MANY = 5
_MOST_SOURCES = 32
_MOST_DIFFERING = 3
_FAR = 5
_OTHERS_CHARS = 240

_CLOCK = re.compile(r":\d\d:")
_TIME = re.compile(
    r"(?=[\dA-Z])(?:\d{4}[-/]\d\d[-/]\d\d[T ]?|\d\d:\d\d:\d\d(?:[.,:]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) \d\d? (?=\d\d:))"
)
_VALUE = re.compile(r"(?<![\w-])(?:[^\W\d]|-)*+\d(?:[\w-]|\.(?=\d))*+")
_MEASURE = re.compile(r"x\d+|(?:\d+(?:\.\d+)?(?:[nµum]?s|[mhd]))+")
_OTHERS = " (also with "


def merge_repeats(observations: Sequence[Observation], pinned: Collection[str] = ()) -> list[Observation]:
    groups: dict[object, list[int]] = defaultdict(list)
    for position, each in enumerate(observations):
        apart = each.subject or each.id in pinned
        key = position if apart else (each.actor, each.kind, each.tool, each.source, each.refers_to, _gist(each))
        groups[key].append(position)
    placed = {}
    for positions in groups.values():
        for same in _worth_merging(positions, observations):
            alike = [observations[position] for position in same]
            one = _as_one(alike) if len(alike) > 1 else alike[0]
            placed[same[-1 if stands_last(one) else 0]] = one
    return [placed[position] for position in sorted(placed)]


def stands_last(observation: Observation) -> bool:
    """Whether a repeat stands where it was last said, so that the later of two lines tells how things stand.

    A tool's line that spans days stays under its first day's heading, and names its last day.
    """
    same_day = observation.until is not None and observation.until.date() == observation.time.date()
    return observation.kind in LASTING or (observation.actor == "tool" and same_day)


def _worth_merging(positions: list[int], observations: Sequence[Observation]) -> Iterable[list[int]]:
    """A few lines that differ in their values are clearer apart than as one with a list."""
    if len(positions) == 1 or sum(observations[position].count for position in positions) >= _MANY:
        return [positions]
    same: dict[str, list[int]] = defaultdict(list)
    for position in positions:
        same[without_times(observations[position].text).casefold()].append(position)
    return same.values()


def _gist(observation: Observation) -> str:
    """In what people and documents say, another number is another fact."""
    routine = observation.kind in ("action", "error", "output") or observation.actor == "assistant"
    return template(observation.text) if routine and observation.kind not in LASTING else observation.text.casefold()


def _as_one(alike: Sequence[Observation]) -> Observation:
    """The first error tells when it began; of anything else, the latest tells how things stand."""
    model, *rest = alike if alike[0].kind == "error" else alike[::-1]
    best = max(alike, key=lambda observation: observation.rank)
    text = with_others(model.text, (observation.text for observation in rest))
    return merged(alike, model, id=alike[0].id, text=text, rank=best.rank, priority=best.priority)


def without_times(text: str) -> str:
    return _TIME.sub("", text) if _CLOCK.search(text) else text


def template(text: str) -> str:
    """Equal for texts that differ only in times and in words that have digits."""
    return _VALUE.sub("#", without_times(_parted(text)[0]))


def with_others(text: str, alike: Iterable[str]) -> str:
    """`text`, followed by the values that stand in their place in texts of the same template."""
    text, others = _parted(text)
    own = _VALUE.findall(without_times(text))
    rows = [(_VALUE.findall(without_times(other)), listed) for other, listed in map(_parted, alike)]
    others += (spike for spike in _spikes(own, [values for values, _ in rows]) if spike not in others)
    chars = sum(len(value) + 2 for value in others)
    for values, listed in rows:
        differing = [new for old, new in zip(own, values, strict=False) if new != old and not _MEASURE.fullmatch(new)]
        for value in (["/".join(differing)] if 0 < len(differing) <= _MOST_DIFFERING else []) + listed:
            if value not in others and value not in own:
                chars += len(value) + 2
                others.append(value if chars <= _OTHERS_CHARS else "…")
            if others[-1:] == ["…"]:
                return f"{text}{_OTHERS}{', '.join(dict.fromkeys(others))})"
    return f"{text}{_OTHERS}{', '.join(others)})" if others else text


def _spikes(own: list[str], rows: list[list[str]]) -> Iterator[str]:
    """Durations always differ a little, and are not listed. One far from the one that is shown is."""
    for place, shown in enumerate(own):
        if _MEASURE.fullmatch(shown) and (sizes := quantities([shown])):
            measured = quantities([row[place] for row in rows if place < len(row)]) or sizes
            if max(measured)[0] > _FAR * sizes[0][0]:
                yield max(measured)[1]
            if min(measured)[0] < sizes[0][0] / _FAR:
                yield min(measured)[1]


def merged(alike: Sequence[Observation], model: Observation, **changes: object) -> Observation:
    """`model`, standing for all of them."""
    spanned = {
        "time": min(observation.time for observation in alike),
        "until": max(observation.until or observation.time for observation in alike),
        "count": sum(observation.count for observation in alike),
        "sources": bounded(seq for observation in alike for seq in observation.sources),
    }
    return model.model_copy(update=spanned | changes)


def bounded(sources: Iterable[int]) -> tuple[int, ...]:
    """In order, and of very many only the first and the last."""
    ordered = sorted(set(sources))
    del ordered[_MOST_SOURCES // 2 : max(len(ordered) - _MOST_SOURCES // 2, 0)]
    return tuple(ordered)


def _parted(text: str) -> tuple[str, list[str]]:
    start, found, others = text.rpartition(_OTHERS)
    return (start, others[:-1].split(", ")) if found and others.endswith(")") else (text, [])
