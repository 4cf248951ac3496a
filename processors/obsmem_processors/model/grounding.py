"""Finds the identifier, version, quantity, date or time in a claim that its sources lack."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from functools import cached_property

from obsmem_processors.model import dates
from obsmem_processors.model.likeness import Wording

_UNIT_NAMES = (
    "ns nanosecond|us µs microsecond|ms msec millisecond|s sec second|min minute|h hr hour|d day|week|month|year"
    "|% percent|b byte|kb kib ki|mb mib mi|gb gib gi|tb tib ti"
)
_UNITS = {
    name + plural: names
    for names in _UNIT_NAMES.split("|")
    for name in names.split()
    for plural in (("", "s") if len(name) > 1 else ("",))
}
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SPELLED = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split(), 2)}
_SPELLED |= {f"{word}ty": f"{tens}0" for tens, word in enumerate(("twen", "thir", "for", "fif", "six"), 2)}
_SPELLED |= {"twice": "2 times"}
_SPELLED_IN_SOURCES = _SPELLED | {"one": "1", "once": "1", "an": "1", "zero": "0", "no": "0", "both": "2"}

_NUMBER = r"\d++(?:[.,]\d++)*+"
_CLOCK = re.compile(r"(?<![\w:.])(\d\d?):(\d\d)((?::\d\d(?:[.,]\d+)?)?)z?(?![\w:]\w)", re.ASCII)
_QUANTITY = re.compile(rf"(?<![\w.])[vx]?({_NUMBER})(?:[ -]?([a-zµ]++|%))?(?!\w)", re.ASCII)
_TOKEN = re.compile(r"/?\w++(?:(?:[-./:@]|(?<=\d),(?=\d))\w++)*+", re.ASCII)
_PLAIN_NUMBERS = re.compile(rf"[vx]?{_NUMBER}(?:[-/]{_NUMBER})*(?:-[a-z]+|st|nd|rd|th|x|[ap]m|{'|'.join(_UNITS)})?")
_IDENTIFIER = re.compile(r"\d|_|@|^/|\w\w\.\w\w|/.+/|[a-z]{2}[A-Z]")
_HYPHENATED = re.compile(r"\b[a-z]++(?:-[a-z]++)+")
_REPEATS = re.compile(r"(?:×|\bx)(\d{1,9})\b|\b(\d{1,9})(?:×|x\b)")
_MOST_COUNTED_WORDS = 20


class Evidence:
    """One source of a claim. What is known about it is worked out once, and only if it is asked for."""

    def __init__(self, text: str, labels: str = "") -> None:
        self.body = text.lower()
        self.text = f"{self.body}\n{labels.lower()}"

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.body)

    @cached_property
    def with_digits(self) -> str:
        return _in_digits(self.text, _SPELLED_IN_SOURCES)

    @cached_property
    def units(self) -> dict[str, set[str | None]]:
        """The units that each number stands with. A timestamp's digits are no quantities."""
        units: dict[str, set[str | None]] = defaultdict(set)
        text = _CLOCK.sub(" ", dates.DATE.sub(lambda found: f" {found['year'] or ''} ", self.with_digits))
        for number, unit in set(_QUANTITY.findall(text)):
            whole = _canonical(number)
            for each in [whole, *(whole.split(",") if "," in whole else ())]:
                units[each].add(_UNITS.get(unit))
        return units

    @cached_property
    def written_dates(self) -> set[tuple[int | None, int, int]]:
        return {dates.parts(found) for found in dates.DATE.finditer(self.text)}

    @cached_property
    def hyphenated(self) -> set[str]:
        return set(_HYPHENATED.findall(self.text))

    def holds(self, token: str) -> bool:
        """As a whole: `v1.4` is not in `v1.42` or `v1.4.2`."""
        start = -1
        while (start := self.text.find(token, start + 1)) >= 0:
            before, after = self.text[max(0, start - 2) : start], self.text[start + len(token) : start + len(token) + 2]
            starts = not token[0].isalnum() or not re.search(r"(?<!\\)[a-z0-9]\Z|\d\.\Z", before)
            if starts and (not token[-1].isalnum() or not re.match(r"[a-z0-9]|\.\d", after)):
                return True
        return False


def ungrounded(
    claim: str, sources: Sequence[Evidence], days: Collection[date] = (), counts: Collection[int] = ()
) -> str | None:
    """What kind of thing the sources lack, if any. `days` and `counts` are known to be right."""
    text = claim.lower()
    if any(source.holds(text) for source in sources):
        return None
    if not all(_has_date(found, sources, days) for found in dates.DATE.finditer(text)):
        return "a date"
    text = dates.DATE.sub(" ", text)
    if not all(_has_clock(found, sources) for found in _CLOCK.finditer(text)):
        return "a time"
    text = _CLOCK.sub(" ", text)
    cased = {token.lower() for token in _TOKEN.findall(claim) if _IDENTIFIER.search(token)}
    for token in _TOKEN.findall(text):
        if _PLAIN_NUMBERS.fullmatch(token):
            continue
        if token in cased or _IDENTIFIER.search(token):
            if not (_held(token, sources) or all(_held(part, sources) for part in token.split("/") if part)):
                return "an identifier"
        elif "-" in token and _is_mistaken_name(token, sources):
            return "an identifier"
    plain = _TOKEN.sub(lambda found: " " if _is_name(found[0]) else found[0], text)
    for found in _QUANTITY.finditer(_in_digits(plain, _SPELLED)):
        if not (_has_quantity(found, sources, days) or _is_count(found, text, sources, counts)):
            return "a quantity or version"
    return None


def _is_name(token: str) -> bool:
    return bool(_IDENTIFIER.search(token)) and not _PLAIN_NUMBERS.fullmatch(token)


def _held(token: str, sources: Sequence[Evidence]) -> bool:
    return any(source.holds(token) for source in sources)


def _is_mistaken_name(token: str, sources: Sequence[Evidence]) -> bool:
    """`orders-db` where the source has `billing-db`. With no such sibling it is taken for a word like "follow-up"."""
    parts = token.split("-")
    if all(_held(part, sources) for part in parts):
        return False
    names = (name.split("-") for source in sources for name in source.hyphenated)
    return any(name[0] == parts[0] or name[-1] == parts[-1] for name in names)


def _has_date(found: re.Match[str], sources: Sequence[Evidence], days: Collection[date]) -> bool:
    year, *day = dates.parts(found)
    written = (each for source in sources for each in source.written_dates)
    return any(dates.names(found, each) for each in days) or any(
        other == day and (year is None or other_year in (year, None)) for other_year, *other in written
    )


def _has_clock(found: re.Match[str], sources: Sequence[Evidence]) -> bool:
    hour = int(found[1])
    minutes = f":{found[2]}" if found[2] != "00" else "(?::00)?"
    spelled = (
        rf"(?<![\d:])(?:0?{hour}:{found[2]}{re.escape(found[3])}|{hour % 12 or 12}{minutes} ?{'ap'[hour >= 12]}\.?m)"
    )
    return any(re.search(spelled, source.text) for source in sources)


def _has_quantity(found: re.Match[str], sources: Sequence[Evidence], days: Collection[date]) -> bool:
    number, unit = _canonical(found[1]), _UNITS.get(found[2])
    units = {each for source in sources for each in source.units.get(number, ())}
    if unit:
        return unit in units or None in units
    # A day that was worked out may be written in any language's way.
    return bool(units) or any(number in (str(day.year), str(day.month), str(day.day)) for day in days)


def _is_count(found: re.Match[str], claim: str, sources: Sequence[Evidence], counts: Collection[int]) -> bool:
    """Whether it counts the sources, what the claim lists, or the lines that hold one of the claim's words."""
    counts_something = (
        found[2] or found[0].startswith("x") or not found.string[max(0, found.start() - 1) : found.end() + 1].isascii()
    )
    if not found[1].isdigit() or len(found[1]) > 9 or found[2] in _UNITS or not counts_something:
        return False
    listed = len(re.split(r",? and |, ", claim.rpartition(":")[2].rpartition("(")[2]))
    return int(found[1]) in (len(sources), listed, *counts) or int(found[1]) in _tallies(claim, sources)


def _tallies(claim: str, sources: Sequence[Evidence]) -> Iterator[int]:
    lines = [line for source in sources for line in source.body.split("\n") if line.strip()]
    yield len(lines)
    for word in re.findall(r"\w{3,}", claim)[:_MOST_COUNTED_WORDS]:
        stem = word.removesuffix("s")
        if holding := [line for line in lines if stem in line]:
            yield len(holding)
            yield sum(line.count(stem) for line in holding)
            yield sum(int(found[1] or found[2]) if (found := _REPEATS.search(line)) else 1 for line in holding)


def _in_digits(text: str, spelled: dict[str, str]) -> str:
    return re.sub(rf"\b(?:{'|'.join(spelled)})\b(?!-(?:{'|'.join(spelled)}))", lambda found: spelled[found[0]], text)


def _canonical(number: str) -> str:
    if re.fullmatch(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?", number):
        number = number.replace(",", "")
    return re.sub(r"\A0+(?=\d+\Z)|\A(\d+)\.0+\Z", lambda found: found[1] or "", number)
