"""Finds a quantity in a claim that its sources neither state nor add up to."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, permutations

from obsmem_processors.model.checks.clocks import CLOCK, clocks_in
from obsmem_processors.model.checks.evidence import Evidence, Grounds
from obsmem_processors.model.checks.units import Amount, Quantity, quantities, spaced_durations
from obsmem_processors.model.checks.written_dates import without_dates

_ROUGHLY = re.compile(
    r"(?:[~≈<>约約약]|\b(?:about|around|roughly|approx\w*\.?|nearly|almost|over|under|than|up to|etwa|rund"
    r"|ca\.|knapp|fast|über|environ|près de|unos|unas|casi|cerca de|circa|около|почти)) ?\Z"
)
_TOTAL = re.compile(r"\b(?:total\w*|in all|altogether|together|combined|insgesamt|всего)\b|共|合計|총")
_TIMES = re.compile(r"[x×倍]|[ -]?(?:times|fold|mal|fois|veces|раз)")
_ONE_MORE = re.compile(r"\b(?:another|one more|noch ein)")
_COUNTED = re.compile(r"(?<![\w.])(\d{1,9}) [a-z]")
_REPEATS = re.compile(r"(?:×|\bx)(\d{1,9})\b|\b(\d{1,9})(?:×|x\b)")
_IMPLIED: tuple[Amount, ...] = (("time", 1e-3), ("time", 1), ("bytes", 1), ("share", 1))
"""What a machine may mean by a bare number, whose unit stands in the name of its field."""
_ROUGH_SHARE = 0.1
_MOST_TERMS = 8
_MOST_COUNTED_WORDS = 20
_TELLING_DIGITS = 3


def has_false_quantity(claim: str, grounds: Grounds, known: Collection[float]) -> bool:
    """`claim` is in lower case and digits, without its dates, times and identifiers."""
    claim = spaced_durations(claim)
    claimed = list(quantities(claim))
    unstated = [each for each in claimed if not _is_stated(each, claim, grounds.cited)]
    if not unstated:
        return False
    stated_kinds = {kind for each in claimed if each not in unstated for kind, _ in each.readings}
    cited_kinds = {kind for source in grounds.cited for each in source.read(amounts_in) for kind, _ in each.readings}
    for each in unstated:
        if (not each.numbers.isdisjoint(known) and (not each.readings or each.precision < 1e-3)) or _is_derived(
            each, claim, claimed, grounds
        ):
            continue
        # An amount from another entry may stand beside the cited one, but not in its place.
        displaces = any(kind in cited_kinds - stated_kinds for kind, _ in each.readings)
        is_telling = each.readings or each.precision <= 10 ** (1 - _TELLING_DIGITS)
        if displaces or not _is_stated(each, claim, grounds.whole if is_telling else grounds.beside):
            return True
    return False


def amounts_in(source: Evidence) -> list[Quantity]:
    """The quantities that a source states, apart from its dates and times."""
    text = spaced_durations(CLOCK.sub(" ", without_dates(source.with_digits)))
    # `3,4,5` may be a list and `200 512` two columns, and `17.0.2` is of version 17.
    parted = " ; ".join(re.findall(r"(?<![\d.])\d++(?=(?:[,.]\d+){2}| \d{3}\b)|(?<=\d[, ])\d+(?![.\d])", text))
    return list({(each.numbers, each.readings): each for each in quantities(f"{text}\n{parted}")}.values())


def _is_stated(claimed: Quantity, claim: str, sources: Sequence[Evidence]) -> bool:
    tolerance = _tolerance(claimed, claim)
    return any(_means(claimed, stated, tolerance) for source in sources for stated in source.read(amounts_in))


def _tolerance(claimed: Quantity, claim: str) -> float:
    """A bare number is exact, for it may be a port, a version or an exit code."""
    if _ROUGHLY.search(claim, max(0, claimed.start - 16), claimed.start):
        return _ROUGH_SHARE
    return min(claimed.precision / 2, _ROUGH_SHARE) if claimed.readings or claimed.is_scaled else 0


def _means(claimed: Quantity, stated: Quantity, tolerance: float) -> bool:
    if claimed.readings and stated.readings:
        return _meets(claimed.readings, stated.readings, tolerance)
    # A measurement may be rounded, but 3.12 to 3.1 is more likely a wrong version.
    is_measured = any(
        number < 1 or stated.precision < claimed.precision / 50 for number in claimed.numbers if number % 1
    )
    if is_measured and _meets(_bare(claimed), _bare(stated), max(tolerance, min(claimed.precision / 2, _ROUGH_SHARE))):
        return True
    if _meets(_bare(claimed), _bare(stated), tolerance if claimed.precision < 0.1 or claimed.is_scaled else 0):
        return True
    if stated.readings or claimed.precision > 0.1:
        return False
    implied = [(kind, number * size) for kind, size in _IMPLIED for number in stated.numbers]
    return _meets(claimed.readings, implied, tolerance)


def _bare(quantity: Quantity) -> list[Amount]:
    return [*((None, number) for number in quantity.numbers), *(each for each in quantity.readings if not each[0])]


def _meets(claimed: Collection[Amount], stated: Collection[Amount], tolerance: float) -> bool:
    return any(
        kind == other_kind and math.isclose(value, other, rel_tol=tolerance + 1e-15)
        for kind, value in claimed
        for other_kind, other in stated
    )


def _is_derived(claimed: Quantity, claim: str, beside: Sequence[Quantity], grounds: Grounds) -> bool:
    tolerance = _tolerance(claimed, claim) + 1e-12
    stated = [each for source in grounds.cited for each in source.read(amounts_in)]
    # A difference may be from an older value, which the claim then states too.
    others = [each for each in beside if each is not claimed and _is_stated(each, claim, grounds.whole)]
    worked_out = [*_worked_out(stated), *_worked_out(others), *_durations(grounds.cited)]
    if any(_ONE_MORE.search(source.text) for source in grounds.cited):
        worked_out += ((None, number + 1) for each in (*stated, *others) for number in each.numbers)
    if claimed.readings:
        return _meets(claimed.readings, worked_out, tolerance)
    ratios = [("share", number) for number in claimed.numbers if _TIMES.match(claim, claimed.end)]
    if _meets(ratios, worked_out, _ROUGH_SHARE / 2):
        return True
    if _meets(_bare(claimed), worked_out, tolerance) or _is_count(claimed, claim, grounds):
        return True
    # As in "1 of 420 tests", of a line that counts each outcome.
    lines = (line for source in grounds.cited for line in source.body.split("\n")[-_MOST_TERMS:])
    totals = [sum(map(int, counts)) for line in lines if len(counts := _COUNTED.findall(line)) > 1]
    terms = [number for each in stated if not each.readings for number in each.numbers]
    return not claimed.numbers.isdisjoint([*totals, *(_sums(terms) if _TOTAL.search(claim) else ())])


def _worked_out(stated: Sequence[Quantity]) -> Iterator[Amount]:
    """Sums, differences, ratios and multiples of a few amounts. Of many, some would match by chance."""
    # Any "a" may have been read as 1, and would pass a number that is off by one.
    bare = [number for each in stated if not each.readings for number in each.numbers if number > 1]
    bare = bare if len(bare) <= _MOST_TERMS // 2 else []
    by_kind: dict[str | None, list[float]] = defaultdict(list, {None: bare})
    for each in stated:
        for kind, value in (reading for reading in each.readings if reading[0]):
            by_kind[kind].append(value)
            # A bare number may be a multiplier, or have the unit of its neighbour: "82 kg, down from 90".
            unit = value / (min(each.numbers) or 1)
            yield from ((kind, result) for n in bare for result in (value * n, value / (n or 1), abs(value - n * unit)))
    for kind, values in by_kind.items():
        yield from ((kind, total) for total in _sums(values) if values)
        for a, b in permutations(values, 2) if len(values) <= _MOST_TERMS // 2 else ():
            yield from ((kind, a - b), ("share", a / (b or 1)), ("share", abs(a / (b or 1) - 1)))
    # A rate, such as a price a night or a month, times how many of those.
    periods = [number for each in stated for number in each.numbers if any(kind == "time" for kind, _ in each.readings)]
    for kind, values in by_kind.items() if len(stated) <= _MOST_TERMS // 2 else ():
        yield from ((kind, value * times) for value in values for times in (*periods, 12) if kind and kind in "$€£¥")


def _sums(values: Sequence[float]) -> list[float]:
    some = (sum(terms) for size in (2, 3) for terms in combinations(values, size) if len(values) <= _MOST_TERMS)
    return [sum(values), *some]


def _durations(cited: Sequence[Evidence]) -> list[Amount]:
    times = sorted({seconds for source in cited for seconds in source.read(clocks_in)})
    return [("time", end - start) for start, end in combinations(times, 2)] if len(times) <= _MOST_TERMS else []


def _is_count(claimed: Quantity, claim: str, grounds: Grounds) -> bool:
    """Whether it counts the sources, the items of a list, or the lines that hold one of the claim's words."""
    if not re.match(r" ?[^\W\d]|×", claim[claimed.end :]) and claim[claimed.start] != "x" and "×" not in claim:
        return False
    lists = [
        claim.rpartition(":")[2].rpartition("(")[2],
        *(each.body for each in grounds.cited if len(each.body) < 500),
    ]
    listed = (len(re.split(r",? (?:and|und|et|y|и) |[,;] |[、，和]", each)) for each in lists)
    counts = (len(grounds.cited), *listed, *grounds.counts)
    return not claimed.numbers.isdisjoint(counts) or not claimed.numbers.isdisjoint(_tallies(claim, grounds.cited))


def _tallies(claim: str, sources: Sequence[Evidence]) -> Iterator[int]:
    lines = [line for source in sources for line in source.body.lower().split("\n") if line.strip()]
    yield from (len(lines), len(lines) - 1, sum(line.lstrip()[0] in "-*•" for line in lines))  # One may be a header.
    for word in re.findall(r"\w{3,}", claim)[:_MOST_COUNTED_WORDS]:
        stem = word.removesuffix("s")
        if holding := [line for line in lines if stem in line]:
            yield len(holding)
            yield sum(line.count(stem) for line in holding)
            yield sum(int(found[1] or found[2]) if (found := _REPEATS.search(line)) else 1 for line in holding)
