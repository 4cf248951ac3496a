"""Merges repeated lines into one. Their counts are added only where they count different records."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from obsmem_processors.sources import joined_sources
from obsmem_processors.subjects.values import frame_of, says_the_same, split_words, varying_in, with_values
from obsmem_schemas.observations import Observation
from obsmem_schemas.subjects import State

_MOST_SPANS = 4
_MOST_WINDOWS = 3


def merge_repeats(observations: Sequence[Observation], pinned: Collection[str] = ()) -> list[Observation]:
    """A merged line stands where it was last said, so that the later of two lines is the current one."""
    groups: dict[object, list[int]] = defaultdict(list)
    siblings: Counter[object] = Counter()
    for place, each in enumerate(observations):
        likeness = place if each.id in pinned else _likeness(each, place)
        if each.state:  # Two findings of one output are two things, however alike.
            siblings[likeness, each.state.entry] += 1
            likeness = likeness, siblings[likeness, each.state.entry]
        groups[likeness].append(place)
    placed = {}
    for places in groups.values():
        alike = [observations[place] for place in places]
        if len(alike) == 1:
            placed[places[0]] = alike[0]
        elif not alike[0].state:
            placed[places[-1]] = _said_again(alike)
        elif is_counted(alike[0]):
            placed |= {places[number]: _in_full(alike[number]) for number in _windows(alike)}
        else:
            placed[places[-1]] = _as_one(alike)
    return [placed[place] for place in sorted(placed)]


def covers(old: Observation, new: Observation) -> bool:
    """Whether `new`, a line of the same look and pattern, shows nothing that `old` does not."""
    before, now = _state(old), _state(new)
    if now.whole or None in (before.since, before.until, now.since, now.until):
        return (now.whole or not is_counted(new) or records(new) == records(old)) and says_the_same(new, old)
    if not (before.since or 0) <= (now.since or 0) <= (now.until or 0) <= (before.until or 0):
        return False
    return records(new) <= records(old) if is_counted(old) else says_the_same(new, old) or _is_listed(new, old)


def records(line: Observation) -> int:
    return _state(line).records or line.count


def _likeness(line: Observation, place: int) -> object:
    if line.state and line.kind != "alert":
        # A whole output's pattern is its frame already.
        frame = None if line.state.whole or is_counted(line) else frame_of(line.state.latest or line.text)
        return line.subject, line.state.pattern, line.state.open, line.state.whole, frame
    if line.subject or (line.marks and line.kind != "instruction"):
        return place  # A second restart is another event, and belongs to its own episode.
    said = line.actor, line.kind, line.tool, line.arguments, line.source
    return said, line.refers_to, line.period, line.valid_until, line.text.casefold()


def is_counted(line: Observation) -> bool:
    """Whether the digest counted its records. Its value lists then hold for that count alone."""
    state = _state(line)
    return records(line) > 1 and not state.whole and state.latest is None


def _is_listed(new: Observation, old: Observation) -> bool:
    varying, words, old_words = _state(old).varying or {}, split_words(new), split_words(old)
    return len(words) == len(old_words) and all(
        varying[place].more or word in varying[place].values if place in varying else word == old_words[place]
        for place, word in enumerate(words)
    )


def _windows(counted: Sequence[Observation]) -> list[int]:
    """Of the counts in several readings of a look, the latest and the largest that no other includes."""
    kept: list[int] = []
    for number, line in enumerate(counted):
        if not any(covers(counted[n], line) and not covers(line, counted[n]) for n in kept):
            kept = [n for n in kept if not covers(line, counted[n]) and _state(counted[n]).until is not None]
            kept = [*sorted(kept, key=lambda n: records(counted[n]))[1 - _MOST_WINDOWS :], number]
    return kept


def _in_full(line: Observation) -> Observation:
    """Gives a line that counted only new records its whole count, for when it replaces the earlier lines."""
    state = _state(line)
    if state.records is None:
        return line
    return line.model_copy(
        update={"count": state.records, "remark": None, "state": state.model_copy(update={"records": None})}
    )


def _as_one(alike: Sequence[Observation]) -> Observation:
    latest, state = alike[-1], _state(alike[-1])
    # A record that was fetched twice happened once.
    distinct = alike if state.whole else list({(_state(e).since, e.text): e for e in alike}.values())
    if not state.whole and len(distinct) > 1 and state.since is None:
        distinct = [distinct[0], *(each for each in distinct[1:-1] if not _is_listed(each, distinct[0])), distinct[-1]]
    if (count := sum(each.count for each in distinct)) == 1:
        return latest
    words, varying = split_words(latest), varying_in(alike)
    times = [time for each in alike for time in (_state(each).since, _state(each).until) if time is not None]
    changes = {"latest": "".join(words), "varying": varying or None}
    changes_in_time = {"since": min(times, default=None), "until": max(times, default=None)}
    text = with_values(words, varying, mark_last=not state.open or latest.arguments is not None)
    return _spanning(alike, latest, text=text, count=count, state=state.model_copy(update=changes | changes_in_time))


def _said_again(alike: Sequence[Observation]) -> Observation:
    counts = [each.count for each in alike]
    # A tool's count may be of the same records, fetched again.
    count = max(counts) if alike[0].actor == "tool" and max(counts) > 1 else sum(counts)
    return _spanning(alike, alike[-1], id=alike[0].id, count=count)


def _spanning(alike: Sequence[Observation], model: Observation, **changes: object) -> Observation:
    best = max(alike, key=lambda each: each.rank)
    spanned = {
        "time": min(each.time for each in alike),
        "until": max(each.until or each.time for each in alike),
        "spans": tuple(span for each in alike[-_MOST_SPANS:] for span in each.spans)[-_MOST_SPANS:],
        "rank": best.rank,
        "priority": best.priority,
    }
    return model.model_copy(update=spanned | joined_sources(alike) | changes)


def _state(line: Observation) -> State:
    assert line.state
    return line.state
