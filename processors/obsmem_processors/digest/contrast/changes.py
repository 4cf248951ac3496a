"""Changes in time: a value that steps or climbs, and records that burst, pause or stop."""

from collections.abc import Callable, Sequence
from itertools import accumulate, groupby, islice, pairwise
from statistics import median

from obsmem_processors.digest import times
from obsmem_processors.digest.contrast.columns import Column, spelled

LEAST_POINTS = 16

When = Callable[[int], str]
"""Tells the place and time of a record, by its position in the column."""

_BUCKETS = 60
_THINNED = 300
_SAMPLES = 24
_MOST_LEVELS = 5
_BREAK_SECONDS = 30


def time_order(stamps: Sequence[str]) -> Sequence[int]:
    """The positions of records, earliest first. Many tools list the newest first, and some in no order."""
    spread = [times.seconds(stamp) or 0.0 for stamp in stamps[:: len(stamps) // 8 + 1]]
    if spread == sorted(spread):
        return range(len(stamps))
    moments = {stamp: times.seconds(stamp) or 0.0 for stamp in set(stamps)}
    return sorted(range(len(stamps)), key=lambda place: moments[stamps[place]])


def story(column: Column, when: When) -> str:
    """How the column changed, with ranges that hold for each stretch. Empty if it did not."""
    if len(column.values) < LEAST_POINTS or len(column.counts) == 1 or column.is_time:
        return ""
    # A whole number without a name or a unit may be a handle or a code, whose steps mean nothing.
    if not column.label and not column.is_measure and column.values[0].isdigit() and len(column.counts) < 20:
        return ""
    if len(column.counts) <= 3:
        runs = [(value, len(list(run))) for value, run in islice(groupby(column.values), 4)]
        if len(runs) <= 3 and min(length for _, length in runs) >= 3:
            starts = list(accumulate((length for _, length in runs), initial=0))
            told = [f"{spelled(value, 80)} ×{length}" for value, length in runs]
            return _stretches(told, starts, when).replace("<", "‹").replace(">", "›")
    if len(column.sizes) < len(column.counts):
        return ""
    thinned = list(map(column.sizes.__getitem__, column.values[:: len(column.values) // _THINNED + 1]))
    if _climb_from(thinned) is None and not _steps(thinned):
        return ""  # The usual case, told quickly.
    points = list(map(column.sizes.__getitem__, column.values))
    if not column.is_measure and points == sorted(points):
        return ""  # A counter.
    if (start := _climb_from(points)) is not None:
        ends = f"{column.range_of([column.values[start]])} at {when(start)} to {column.range_of(column.values[-1:])}"
        way = "climbing" if points[-1] > points[start] else "falling"
        return f"{column.range_of(column.counts)}, {way} from about {ends} at the end"
    starts = _steps(points)
    told = [column.range_of(column.values[start:end]) for start, end in pairwise([*starts, len(points)])]
    return _stretches(told, starts, when) if starts else ""


def _stretches(told: Sequence[str], starts: Sequence[int], when: When) -> str:
    return told[0] + "".join(
        f", then {text} from {when(start)}" for text, start in zip(told[1:], starts[1:], strict=False)
    )


def _steps(points: list[float]) -> list[int]:
    """Where each stretch starts, if the points move between two distant levels a few times."""
    size = max(3, len(points) // _BUCKETS)
    middles = [sorted(points[start : start + size])[size // 2] for start in range(0, len(points) - size + 1, size)]
    ordered = sorted(middles)
    levels = [
        (high / low if low > 0 else float("inf"), low, high)
        for low, high in pairwise(ordered)
        if high > low >= 0
        and (high >= 3 * low or high - low > max(2 * (low - ordered[0] + ordered[-1] - high), low / 2))
    ]
    if not levels:
        return []
    _, low, high = max(levels)
    between = (low * high) ** 0.5 if low else high / 2
    turns = [place for place in range(1, len(middles)) if (middles[place] > between) != (middles[place - 1] > between)]
    if len(turns) >= _MOST_LEVELS:
        return []
    starts = [0]
    for turn in turns:
        first = max((turn - 1) * size, starts[-1] + 1)
        is_new = [(point > between) == (middles[turn] > between) for point in points[first : (turn + 1) * size]]
        misplaced = list(accumulate((1 if new else -1 for new in is_new), initial=0))
        starts.append(first + misplaced.index(min(misplaced)))
    stretches = [points[start:end] for start, end in pairwise([*starts, len(points)])]
    shares = [sum(map(between.__lt__, stretch)) / len(stretch) for stretch in stretches if len(stretch) >= 3]
    return starts if len(shares) == len(starts) and all(abs(share - 0.5) >= 0.4 for share in shares) else []


def _climb_from(points: list[float]) -> int | None:
    """Where a rise or fall began that goes on to the end, through at least four of eight stretches."""
    starts = [len(points) * part // 8 for part in range(9)]
    middles = [sorted(points[start:end])[(end - start) // 2] for start, end in pairwise(starts)]
    sign = 1 if middles[-1] > middles[-2] else -1
    least = abs(middles[-1] - middles[0]) / 30
    first = len(middles) - 1
    while first and sign * (middles[first] - middles[first - 1]) > least:
        first -= 1
    moved, level = abs(middles[-1] - middles[first]), middles[first]
    if first > 4 or moved < 0.3 * min(abs(level), abs(middles[-1])):
        return None
    if moved < 4 * median(abs(after - before) for before, after in pairwise(points[-_SAMPLES:])):
        return None
    # It began with the last point that was still on the old level.
    return next((at for at in range(starts[first + 2], 0, -1) if sign * (points[at] - level) <= 0), 0) if first else 0


def rhythm(stamps: Sequence[str], end: str) -> str:
    """A burst or a pause among records that are in order of time, or their stop well before the output's `end`."""
    if len(stamps) < LEAST_POINTS:
        return ""
    places = sorted({round(part * (len(stamps) - 1) / _SAMPLES) for part in range(_SAMPLES + 1)})

    def at(place: int) -> float:
        return times.seconds(stamps[place]) or 0.0

    moments = list(map(at, places))
    whole = moments[-1] - moments[0]
    if whole <= 0 or moments != sorted(moments):
        return ""
    paces = [(b - a) / (j - i) for (i, a), (j, b) in pairwise(zip(places, moments, strict=True))]
    usual = median(paces)
    steady = sum(usual / 2 <= pace <= 2 * usual for pace in paces) >= 0.7 * len(paces)
    notes = []
    if burst := _burst(stamps, places, paces, whole):
        return burst
    if steady:
        slowest = paces.index(max(paces))
        first, last = places[slowest], places[slowest + 1]
        while last - first > 1:
            middle = (first + last) // 2
            first, last = (first, middle) if at(middle) - at(first) > at(last) - at(middle) else (middle, last)
        tick = whole / len(set(stamps))  # A clock that tells only minutes leaves a gap after each.
        if at(last) - at(first) > max(20 * usual, 3 * tick, _BREAK_SECONDS):
            before, after = (times.shown(stamps[place], after=stamps[0]) for place in (first, last))
            notes.append(f"none between {before} and {after}")
        quiet = (times.seconds(end) or 0.0) - moments[-1]
        if quiet > max(10 * usual, whole / 10, _BREAK_SECONDS) and 5 * whole > quiet:
            notes.append(f"stops then, though the output goes on to {times.shown(end, after=stamps[0])}")
    return "; ".join(notes)


def _burst(stamps: Sequence[str], places: list[int], paces: list[float], whole: float) -> str:
    """The one stretch in which they come five times as fast as on the whole."""
    fast = [5 * pace * len(stamps) < whole for pace in paces]
    runs = [list(run) for is_fast, run in groupby(range(len(fast)), fast.__getitem__) if is_fast]
    longest = max(runs, key=len, default=[])
    if len(longest) < max(3, 0.7 * sum(fast)) or len(longest) >= len(fast) - 1:
        return ""
    first, last = places[longest[0]], places[longest[-1] + 1]
    pace = 3 * max(paces[place] for place in longest)

    def gap(place: int) -> float:
        return (times.seconds(stamps[place + 1]) or 0.0) - (times.seconds(stamps[place]) or 0.0)

    reach = min(places[1], 500)
    first -= next((step for step in range(min(reach, first)) if gap(first - step - 1) > pace), min(reach, first))
    left = min(reach, len(stamps) - 1 - last)
    last += next((step for step in range(left) if gap(last + step) > pace), left)
    start, end = (times.shown(stamps[place], after=stamps[0]) for place in (first, last))
    return f"a burst of {last - first + 1:,} from {start} to {end}"
