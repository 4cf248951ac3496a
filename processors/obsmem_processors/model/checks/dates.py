"""Checks the dates that a model works out, in its text and in its fields."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

from obsmem_processors.model.checks.evidence import Evidence, Grounds
from obsmem_processors.model.checks.relative_dates import Window, date_windows, month_window, vague_windows
from obsmem_processors.model.checks.written_dates import WrittenDate, weekdays, written_dates
from obsmem_schemas.observations import Period

_ISO = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?")
_YEAR = re.compile(r"(?<![\d.,$€£])(?:19|20)\d\d(?!\d|[.,]\d)")
_SHORT_YEAR = re.compile(r"(?<!\w)['’](\d\d)\b")
_ALSO_WORDS = ("may", "march", "mar", "dec", "mars", "august", "sep", "marco")
_FEASTS = {"new year": (1, 1), "new year's eve": (12, 31), "valentine": (2, 14), "halloween": (10, 31)}
_FEASTS |= {"christmas": (12, 25), "christmas eve": (12, 24), "silvester": (12, 31), "heiligabend": (12, 24)}
_AS_OF = re.compile(r"\b(?:as of|by|stand)\b")
_UNREAD_DAYS = 400
"""How far words that can't be read are believed to reach."""
_RANGE_SLACK_DAYS = 3


def has_false_date(claim: str, lowered: str, grounds: Grounds) -> bool:
    """`lowered` is the claim in lower case and digits, without its identifiers."""
    for found, readings in written_dates(lowered):
        is_a_word = not readings[0].year and found[0].strip("0123456789 .") in _ALSO_WORDS and found[0] in claim
        is_a_name = found[0].isalpha() and any(source.holds(found[0]) for source in grounds.whole)
        if not (is_a_word or is_a_name or any(_is_borne_out(each, lowered, grounds) for each in readings)):
            return True
    return _has_false_weekday(lowered, grounds) or _points_elsewhere(lowered, grounds)


def date_numbers(claim: str, grounds: Grounds) -> set[float]:
    """The years and days that a claim may name by a bare number."""
    years = {
        int(year) for year in _YEAR.findall(claim) if _is_borne_out(WrittenDate(int(year), None, None), claim, grounds)
    }
    if not any(written_dates(claim)):
        return {*years}
    return {*years, *(each.first.day for each in _windows(grounds.cited) if each.first == each.last)}  # "3 to 5 May"


def referred_period(stated: str | None, words: str | None, grounds: Grounds) -> Period | None:
    """The day, month, year or range that the model gave, if the source's words bear it out."""
    try:
        ends = [
            _window_of(WrittenDate(*(int(part) if part else None for part in parts)))
            for parts in _ISO.findall(stated or "")
        ]
    except ValueError:
        return None
    if not 1 <= len(ends) <= 2 or ends[0].first > ends[-1].last:
        return None
    quoted = [each for each in grounds.near if words and len(words) > 1 and words.lower() in each.text and each.said_on]
    if words and not quoted:
        return None
    # The words first: another date in the same entry says nothing of this one.
    meant = _windows([Evidence(words or "", said_on=each.said_on) for each in quoted[:1]])
    if not any(each.is_sure for each in meant):
        meant += _windows(grounds.cited)
    days = [each.said_on for each in grounds.cited if each.said_on]
    meant = meant or [
        each for source in grounds.cited if source.said_on for each in vague_windows(source.text, source.said_on)
    ]
    if quoted and not meant:
        is_right = all(any(Window(day, day, "day").meets(*end[:2], _UNREAD_DAYS) for day in days) for end in ends)
    elif len(ends) == 1:
        is_right = any(each.meets(*ends[0][:2]) for each in meant)
    else:
        met = [any(each.meets(*end[:2], _RANGE_SLACK_DAYS) for each in meant) for end in ends]
        is_right = any(met) and all(
            hit or any(end.meets(day, day) for day in days) for hit, end in zip(met, ends, strict=True)
        )
    return Period(first=ends[0].first, last=ends[-1].last) if is_right else None


def _is_borne_out(written: WrittenDate, claim: str, grounds: Grounds) -> bool:
    cited, stated = _windows(grounds.cited), (each for source in grounds.whole for each in source.read(_dates_in))
    days = [source.said_on for source in grounds.cited if source.said_on]
    if any(written.may_be(each) and (each.year or not written.year) for each in stated):
        return True
    claimed = list(_placed(written, days))
    # A day is not borne out by "last year" alone.
    near = [each for each in _windows(grounds.near) if not written.day or each.unit not in ("year", "season")]
    if any(each.meets(*window[:2]) for each in near for window in claimed):
        return True
    # The day on which it was said is no stand-in for the "next month" that it speaks of.
    units = ("day", "week") if written.day else ("month",) if written.month else ("year",)
    speaks_of_another = any(each.is_sure and each.unit in units for each in cited) and not _AS_OF.search(claim)
    return not speaks_of_another and any(window.meets(day, day) for window in claimed for day in days)


def _has_false_weekday(claim: str, grounds: Grounds) -> bool:
    named = {number for name, number in weekdays().items() if (len(name) > 5 or not name.isascii()) and name in claim}
    if not named:
        return False
    days = [each.first for each in _windows(grounds.near) if each.first == each.last]
    days = days or [source.said_on for source in grounds.cited if source.said_on]
    said = {
        number
        for name, number in weekdays().items()
        if len(name) > 3 and any(name in each.text for each in grounds.near)
    }
    return not named <= said | {day.weekday() for day in days}


def _points_elsewhere(claim: str, grounds: Grounds) -> bool:
    """Whether the claim names other days than its sources, such as "next week" for "last week"."""
    days = {source.said_on for source in grounds.cited if source.said_on}
    claimed = [each for day in days for each in date_windows(claim, day) if each.is_sure]
    if not claimed or not any(each.is_sure for each in _windows(grounds.cited)):
        return False
    return not any(each.meets(*window[:2]) for each in _windows(grounds.near) for window in claimed)


def _windows(sources: Sequence[Evidence]) -> list[Window]:
    return [each for source in sources for each in source.read(_windows_in)]


def _windows_in(source: Evidence) -> list[Window]:
    days = [source.said_on] if source.said_on else []
    years = {WrittenDate(int(year), None, None) for year in _YEAR.findall(source.body)}
    years |= {
        WrittenDate(century + int(year), None, None)
        for year in _SHORT_YEAR.findall(source.body)
        for century in (1900, 2000)
    }
    years -= {WrittenDate(each.year, None, None) for each in source.read(_dates_in)}
    stated = source.read(_dates_in) | years
    stated |= {each._replace(year=year.year) for each in stated if not each.year for year in years}
    written = [window for each in stated for window in _placed(each, days)]
    return written + [each for day in days for each in date_windows(source.with_digits, day)]


def _dates_in(source: Evidence) -> set[WrittenDate]:
    dates = {each for _, readings in written_dates(source.with_digits) for each in readings}
    # `3/14` may as well be a fraction, so it bears a date out but is never held to be one.
    pairs = [(int(a), int(b)) for a, b in re.findall(r"(?<![\d/.])(\d\d?)[/.](\d\d?)(?![\d/])", source.body)]
    dates |= {WrittenDate(None, *day) for name, day in _FEASTS.items() if name in source.text}
    return dates | {WrittenDate(None, month, day) for pair in pairs[:10] for month, day in (pair, pair[::-1])}


def _placed(written: WrittenDate, days: Sequence[date]) -> Iterator[Window]:
    """The days that a written date can mean. Without a year, those are its last and its next occurrence."""
    for year in [written.year] if written.year else {day.year + step for day in days for step in (-1, 0, 1)}:
        with suppress(ValueError):
            window = _window_of(written._replace(year=year))
            if written.year or any(window.meets(day, day, 365) for day in days):
                yield window


def _window_of(written: WrittenDate) -> Window:
    year, month, day = written.year or 0, written.month, written.day
    if month is None:
        return Window(date(year, 1, 1), date(year, 12, 31), "year")
    return month_window(year, month) if day is None else Window(date(year, month, day), date(year, month, day), "day")
