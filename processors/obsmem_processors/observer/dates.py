"""Resolves a relative date, but only where every reader would agree on the day."""

import re
from datetime import date, timedelta

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NAMED = {
    -2: "day before yesterday|anteayer|avant-hier|vorgestern|anteontem|позавчера|一昨日|그저께",
    -1: "yesterday|ayer|gestern|ontem|вчера|昨天|昨日|어제",
    1: "tomorrow|demain|amanhã|завтра|明天|明日|내일",
    2: "day after tomorrow|après-demain|übermorgen|depois de amanhã|послезавтра|明後日|모레",
}
_DAYS = {name: days for days, names in _NAMED.items() for name in names.split("|")}
_NUMBER = rf"\d{{1,3}}|{'|'.join(_NUMBERS)}"
_RELATIVE = re.compile(
    rf"(?<![a-zа-я])(?:(?P<named>{'|'.join(_DAYS)})|(?P<ago>{_NUMBER}) days? ago"
    rf"|(?P<side>next|last) (?P<weekday>{'|'.join(_WEEKDAYS)}))(?![a-zа-я])"
)
# "About two days ago", "a week from tomorrow" and "the last Friday of the month" name some other day.
_UNSURE_BEFORE = re.compile(
    r"\b(?:about|around|or|to|over|from|before|after|the|like|like just|like only|of|better|week)[ -]$|[\d-]$"
)
_CLEAR_DAYS = 3
"""Nearer than this, "next Monday" may as well mean the one after."""


def referred_date(text: str, today: date) -> date | None:
    """The one day that `text` speaks of relatively. None if it speaks of none or several, or could mean two."""
    text = text.lower()
    if text.isascii() and "day" not in text and "tomorrow" not in text:
        return None
    offsets = {_offset_days(match, today) for match in _RELATIVE.finditer(text)}
    if len(offsets) != 1 or (days := offsets.pop()) is None:
        return None
    try:
        return today + timedelta(days=days)
    except OverflowError:
        return None


def _offset_days(match: re.Match[str], today: date) -> int | None:
    before = _UNSURE_BEFORE.search(match.string[max(match.start() - 12, 0) : match.start()])
    harmless = "the " if match["named"] and match["named"].startswith("day") else None if match["ago"] else "to "
    if before and before[0] != harmless:
        return None
    if match["named"]:
        return _DAYS[match["named"]]
    if number := match["ago"]:
        return -(int(number) if number.isdigit() else _NUMBERS.index(number) + 1)
    # With the day still to come in this week, some mean that one by "next" and some the one after. So too for "last".
    ahead = _WEEKDAYS.index(match["weekday"]) - today.weekday()
    if match["side"] == "next":
        return ahead + 7 if _CLEAR_DAYS - 7 <= ahead <= 0 else None
    return ahead - 7 if 0 <= ahead <= 7 - _CLEAR_DAYS else None
