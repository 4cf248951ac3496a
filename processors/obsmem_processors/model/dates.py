"""Checks the dates that a model works out."""

import re
from contextlib import suppress
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NAMED_DAYS = {"today": 0, "tonight": 0, "tomorrow": 1, "yesterday": -1, "last night": -1}
_NAMED_DAYS |= {"day after tomorrow": 2, "day before yesterday": -2}
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DAY = r"\d\d?(?!\d|:\d)"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"

DATE = re.compile(
    r"(?<![\w.-])(?:(?P<iso>\d{4}[-/]\d\d[-/]\d\d)(?:t(?=\d)|(?![\w-]))"
    rf"|(?:(?P<month>{_MONTH})\.?  ?(?P<day>{_DAY})(?:st|nd|rd|th)?"
    rf"|(?P<day_first>{_DAY})(?:st|nd|rd|th)? (?:day )?(?:of )?(?P<month_last>{_MONTH}))\b{_YEAR})",
    re.ASCII,
)
"""A date in lower-case text, in ISO's spelling or in English."""
_RELATIVE = re.compile(
    rf"\b(?:(?:(?P<side>next|last) )?(?P<weekday>{'|'.join(_WEEKDAYS)})|(?P<named>{'|'.join(_NAMED_DAYS)})"
    r"|in (?P<ahead>\d{1,3}) (?P<ahead_unit>day|week)s?|(?P<ago>\d{1,3}) (?P<ago_unit>day|week)s? ago)\b"
)
_FURTHEST_DAYS = 3_660


def names(written: re.Match[str], day: date) -> bool:
    """Whether a match of `DATE` can mean this day."""
    year, month, day_of_month = parts(written)
    return (month, day_of_month) == (day.month, day.day) and year in (None, day.year)


def parts(written: re.Match[str]) -> tuple[int | None, int, int]:
    if iso := written["iso"]:
        return int(iso[:4]), int(iso[5:7]), int(iso[8:])
    month = _MONTHS.index((written["month"] or written["month_last"])[:3]) + 1
    return int(written["year"]) if written["year"] else None, month, int(written["day"] or written["day_first"])


def relative_days(text: str, today: date) -> set[date]:
    """Every day that the English relative dates in lower-case `text` could mean."""
    days = set()
    for found in _RELATIVE.finditer(text):
        for offset in _offsets(found, today):
            with suppress(ValueError):
                days.add(date.fromordinal(today.toordinal() + offset))
    return days


def resolves(words: str, day: date, today: date) -> bool:
    """Whether lower-case `words`, said `today`, can mean `day`. Words that cannot be checked get the benefit."""
    if written := DATE.search(words):
        return names(written, day) and (parts(written)[0] is not None or abs((day - today).days) <= 366)
    if found := _RELATIVE.fullmatch(re.sub(r"^(?:on|by|this|the|until) | (?:at .*|morning|evening)$", "", words)):
        return (day - today).days in _offsets(found, today)
    if weekdays := [number for number, name in enumerate(_WEEKDAYS) if name in words]:
        return day.weekday() in weekdays
    return abs((day - today).days) <= _FURTHEST_DAYS or str(day.year) in words


def _offsets(found: re.Match[str], today: date) -> list[int]:
    if found["named"]:
        return [_NAMED_DAYS[found["named"]]]
    if not found["weekday"]:
        days = 7 if "week" in (found["ahead_unit"], found["ago_unit"]) else 1
        return [days * (int(found["ahead"]) if found["ahead"] else -int(found["ago"]))]
    # People differ on whether "next Tuesday" is the coming one or the one after.
    earliest, latest = {"next": (1, 13), "last": (-13, -1), None: (-7, 7)}[found["side"]]
    weekday = _WEEKDAYS.index(found["weekday"])
    return [days for days in range(earliest, latest + 1) if (today.weekday() + days) % 7 == weekday]
