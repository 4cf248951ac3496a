"""Finds a time of day in a claim that its sources lack."""

import re

from obsmem_processors.model.checks.evidence import Evidence, Grounds

CLOCK = re.compile(
    r"(?<![\d:.])(?<![a-su-z_-])(?P<hour>[012]?\d)"
    r"(?::(?P<minute>[0-5]\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?z?(?!\d|:\d)"
    r"|(?= ?(?:[ap]\.?m\b|uhr\b|o'clock)|[点時시](?![間간])))"
    r"(?: ?(?P<half>[ap])\.?m\b)?"
)
"""In lower-case text."""
_LOOSE_CLOCK = re.compile(r"(?:\b(?:at|um|à|las|alle|às|в) |\b(?=\d\d?h\b|\d\d?h\d\d\b))([012]?\d)(?:[h.]([0-5]\d))?")
_PART_OF_AN_HOUR = re.compile(
    r"(\d\d?)(?:[点時]0\.5| y 0\.5| heures et demie)"
    r"|(?:halb|0\.5 past|quarter (?:past|to)|viertel (?:vor|nach)) (\d\d?)"
)
_NAMED = {"noon": 12, "midday": 12, "midnight": 0}
_HALF_DAY_SECONDS = 12 * 3_600


def has_false_time(claim: str, grounds: Grounds) -> bool:
    for found in CLOCK.finditer(claim):
        step = 1 if found["second"] else 60
        claimed = {seconds // step for seconds in _readings(found)}
        if not any(seconds // step in claimed for source in grounds.whole for seconds in source.read(_times_in)):
            return True
    return False


def clocks_in(source: Evidence) -> set[int]:
    """In seconds since midnight."""
    return {_readings(found)[0] for found in CLOCK.finditer(source.with_digits)}


def _times_in(source: Evidence) -> set[int]:
    """Every time of day that a source may mean: "at 3" is both 03:00 and 15:00."""
    times = {seconds for found in CLOCK.finditer(source.with_digits) for seconds in _readings(found)}
    for hour, minute in _LOOSE_CLOCK.findall(source.with_digits):
        times |= {int(hour) * 3_600 + int(minute or 0) * 60 + later for later in (0, _HALF_DAY_SECONDS)}
    for before, after in _PART_OF_AN_HOUR.findall(source.with_digits):
        hour = int(before or after)
        times |= {
            hour * 3_600 + quarters * 900 + later for quarters in (-2, -1, 1, 2) for later in (0, _HALF_DAY_SECONDS)
        }
    return times | {hour * 3_600 for name, hour in _NAMED.items() if name in source.text}


def _readings(found: re.Match[str]) -> list[int]:
    seconds = int(found["hour"]) * 3_600 + int(found["minute"] or 0) * 60 + int(found["second"] or 0)
    if found["half"]:
        return [seconds % _HALF_DAY_SECONDS + _HALF_DAY_SECONDS * (found["half"] == "p")]
    is_unsure = len(found["hour"]) == 1 or (found["hour"] in ("10", "11") and not found["minute"])
    return [seconds, seconds + _HALF_DAY_SECONDS] if is_unsure else [seconds]
