"""Resolves a relative date to a day or a period, but only where every reader would agree on it."""

import re
from calendar import monthrange
from datetime import date, timedelta

from obsmem_schemas.observations import Period


def _numbered(names: str, first: int) -> dict[str, int]:
    return {name: number for number, group in enumerate(names.split(), first) for name in group.split("|")}


WEEKDAYS = _numbered(
    """monday|montag|lundi|lunes tuesday|dienstag|mardi|martes wednesday|mittwoch|mercredi|miércoles
    thursday|donnerstag|jeudi|jueves friday|freitag|vendredi|viernes saturday|samstag|samedi|sábado
    sunday|sonntag|dimanche|domingo""",
    0,
)
MONTHS = _numbered(
    """january|jan|januar|janvier|enero february|feb|februar|février|febrero march|mar|märz|mars|marzo
    april|apr|avril|abril may|mai|mayo june|jun|juni|juin|junio july|jul|juli|juillet|julio august|aug|août|agosto
    september|sept|sep|septembre|septiembre october|oct|oktober|octobre|octubre november|nov|novembre|noviembre
    december|dec|dezember|décembre|diciembre""",
    1,
)
_NUMBERS = _numbered("one two|zwei three|drei four|vier five six seven eight nine ten eleven twelve", 1)
NUMBER = rf"(?:\d{{1,3}}|{'|'.join(_NUMBERS)})"

_NAMED = {
    -2: "day before yesterday|anteayer|avant-hier|vorgestern|anteontem|позавчера|一昨日|그저께",
    -1: "yesterday|ayer|gestern|ontem|вчера|昨天|昨日|어제",
    1: "tomorrow|demain|amanhã|завтра|明天|明日|내일",
    2: "day after tomorrow|après-demain|übermorgen|depois de amanhã|послезавтра|明後日|모레",
}
_DAYS = {name: days for days, names in _NAMED.items() for name in names.split("|")}
_SIDES = {"last": -1, "letzte": -1, "this": 0, "diese": 0, "next": 1, "nächste": 1}
_UNITS = {"week": "week", "woche": "week", "month": "month", "monat": "month", "year": "year", "jahr": "year"}
_RELATIVE = re.compile(
    rf"(?<![a-zа-я])(?:(?P<named>{'|'.join(_DAYS)})|(?P<ago>{NUMBER}) (?P<units>day|month|year)s? ago"
    rf"|(?P<side>{'|'.join(_SIDES)})[ns]? (?:(?P<weekday>{'|'.join(WEEKDAYS)})|(?P<unit>weekend|{'|'.join(_UNITS)})))"
    r"(?![a-zа-я])"
)
_MAY_BE_RELATIVE = re.compile("day|tomorrow|week|month|year|gestern|letzte|diese|ayer|ontem|demain|avant-hier")
# "About two days ago", "a week from tomorrow" and "the last Friday of the month" name some other day.
_UNSURE_BEFORE = re.compile(
    r"\b(?:about|around|or|to|over|from|before|after|since|the|my|our|her|his|their|like|like just|like only|of|better"
    r"|than|week|almost|nearly|twenty|thirty|der|den|im|seit)[ -]$|[\d.-]$"
)
_CLEAR_DAYS = 3
"""Nearer than this, "next Monday" may as well mean the one after."""
_SATURDAY = 5


def number(text: str) -> float:
    return _NUMBERS.get(text) or float(text)


def referred_date(text: str, today: date) -> date | Period | None:
    """The one day or period that `text` speaks of relatively. None if it speaks of several, or could mean two."""
    text = text.lower()
    if text.isascii() and not _MAY_BE_RELATIVE.search(text):
        return None
    try:
        first, *others = [_meant(match, today) for match in _RELATIVE.finditer(text)] or [None]
    except (OverflowError, ValueError):
        return None
    return first if all(other == first for other in others) else None


def _meant(match: re.Match[str], today: date) -> date | Period | None:
    before = _UNSURE_BEFORE.search(match.string[max(match.start() - 12, 0) : match.start()])
    harmless = "the " if match["named"] and match["named"].startswith("day") else None if match["ago"] else "to "
    if before and before[0] != harmless:
        return None
    if match["named"]:
        return today + timedelta(days=_DAYS[match["named"]])
    if match["ago"]:
        return _shifted(today, match["units"], -int(number(match["ago"])))
    side = _SIDES[match["side"]]
    if match["unit"] in _UNITS:
        return _shifted(today, _UNITS[match["unit"]], side)
    if match["weekday"]:
        return _weekday(today, WEEKDAYS[match["weekday"]], side)
    if side >= 0 or today.weekday() >= _SATURDAY:  # Only "last weekend", said on a working day, is certain.
        return None
    sunday = today - timedelta(days=today.weekday() + 1)
    return Period(first=sunday - timedelta(days=1), last=sunday)


def _shifted(today: date, unit: str, steps: int) -> date | Period | None:
    if unit == "day":
        return today + timedelta(days=steps)
    if unit == "week":
        monday = today + timedelta(days=7 * steps - today.weekday())
        # For some a Sunday ends the week, and for others it starts the next.
        return Period(first=monday, last=monday + timedelta(days=6)) if today.weekday() <= _SATURDAY else None
    if unit == "year":
        return Period(first=date(today.year + steps, 1, 1), last=date(today.year + steps, 12, 31))
    year, month = divmod(12 * today.year + today.month - 1 + steps, 12)
    return Period(first=date(year, month + 1, 1), last=date(year, month + 1, monthrange(year, month + 1)[1]))


def _weekday(today: date, weekday: int, side: int) -> date | None:
    """The day meant by "next Friday" or "last Friday". None where people would disagree on which it is."""
    ahead = weekday - today.weekday()
    is_clear = (side > 0 and _CLEAR_DAYS - 7 <= ahead <= 0) or (side < 0 and 0 <= ahead <= 7 - _CLEAR_DAYS)
    return today + timedelta(days=ahead + 7 * side) if is_clear else None
