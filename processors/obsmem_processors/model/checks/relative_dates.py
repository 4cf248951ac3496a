"""Works out which days such words as "last week" can mean."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from obsmem_processors.model.checks.units import CALENDAR_UNITS, LETTER
from obsmem_processors.model.checks.written_dates import weekdays

_NAMED = {
    ("day", -2): "day before yesterday|vorgestern|avant-hier|anteayer|anteontem|позавчера|前天|一昨日|그저께",
    ("day", 2): "day after tomorrow|übermorgen|après-demain|pasado mañana|dopodomani|послезавтра|后天|明後日|모레",
    ("day", -1): "yesterday|last night|gestern|hier soir|hier|ayer|anoche|ieri|ontem|вчера|昨[天晚日夜]|어제",
    ("day", 1): "tomorrow|morgen|demain|mañana|domani|amanhã|завтра|明[天日]|내일",
    (
        "day",
        0,
    ): "today|tonight|this (?:morning|afternoon|evening)|heute|aujourd.hui|hoy|oggi|hoje|сегодня|今[天晚日]|오늘",
    ("week", -1): "上个?(?:周|星期)|先週|지난 ?주",
    ("week", 1): "下个?(?:周|星期)|来週|다음 ?주",
    ("week", 0): "[本这]个?(?:周|星期)|今週|이번 ?주",
    ("month", -1): "上个?月|先月|지난 ?달",
    ("month", 1): "下个?月|来月|다음 ?달",
    ("month", 0): "本月|这个月|今月|이번 ?달",
    ("year", -1): "去年|昨年|작년|지난해",
    ("year", 1): "明年|来年|내년",
    ("year", 0): "今年|올해",
}
_UNITS = CALENDAR_UNITS | {
    "weekend": "week-?ends?|wochenende|fin de semana",
    "season": "spring|summer|autumn|fall|winter|frühling|sommer|herbst|hiver|verano|invierno",
}
_BEFORE = {
    -1: r"last|past|previous|letzte.?|vergangene.?|vorige.?|vor|il y a|hace|há|pasad[oa]|scors[oa]|прошл\w+",
    1: r"next|coming|nächste.?|kommende.?|dans|dentro de|pr[oó]xim[oa]|prossim[oa]|следующ\w+|через",
    0: r"this|of the|diese.?|cette|ce|est[ea]|quest[oa']|эт\w+",
}
_AFTER = {
    -1: r"ago|back|earlier|derni[eè]re?|pa[s]+ad[oa]|scors[oa]|fa|atrás|назад|[之以]?前|전",
    1: r"from now|later|prochaine?|que v[ie]+[nm]e?|pr[oó]xim[oa]|prossim[oa]|[之以]?[后後]|후|뒤",
}
_FEW = r"few|couple(?: of)?|several|some|paar|einigen|quelques|unos|unas|alcuni|несколько|几|数"
_VAGUE = re.compile(r"\b(?:recently|lately|just|the other day|soon|neulich|kürzlich|bald|récemment|недавно)\b|最近")
_DAY_OF_MONTH = re.compile(r"\b(?:the|am|le|el) ([0-3]?\d)(?:st|nd|rd|th|\.)?(?!\d)|(\d\d?)[号日]")
_VAGUE_DAYS = 31


class Window(NamedTuple):
    """The days that some words can mean. People differ on "next Tuesday", so words may have several windows."""

    first: date
    last: date
    unit: str
    is_sure: bool = False
    """The words surely name a time before or after the day on which they were said."""

    def meets(self, first: date, last: date, slack_days: int = 0) -> bool:
        return (first - self.last).days <= slack_days and (self.first - last).days <= slack_days


def date_windows(text: str, today: date) -> list[Window]:
    """For lower-case text, with its numbers in digits."""
    found: list[Window] = []
    with suppress(OverflowError, ValueError):  # Past the end of the calendar.
        for named in _named_pattern().finditer(text):
            unit, steps = list(_NAMED)[(named.lastindex or 1) - 1]
            found.append(_window(today, unit, steps, steps, is_sure=bool(steps)))
        for phrase in _phrase_pattern().finditer(text):
            found += _phrase_windows(phrase, today, is_anchored=bool(found))
        for number in _DAY_OF_MONTH.finditer(text):
            near = (today + timedelta(days) for days in range(-_VAGUE_DAYS, 2 * _VAGUE_DAYS))
            found += (Window(day, day, "day") for day in near if day.day == int(number[1] or number[2]))
    return found


def vague_windows(text: str, today: date) -> list[Window]:
    return [_window(today, "day", -_VAGUE_DAYS, _VAGUE_DAYS)] if _VAGUE.search(text) and 1 < today.year < 9999 else []


def month_window(year: int, month: int) -> Window:
    return Window(date(year, month, 1), date(year, month, monthrange(year, month)[1]), "month")


def _phrase_windows(phrase: re.Match[str], today: date, is_anchored: bool) -> Iterator[Window]:
    side = _named_by(_AFTER, phrase["after"], _named_by(_BEFORE, phrase["before"], None))
    if phrase["weekday"]:
        earliest, latest = {-1: (-13, -1), 1: (1, 13), 0: (-6, 7), None: (-13, 13) if is_anchored else (-7, 7)}[side]
        days = (today + timedelta(days) for days in range(earliest, latest + 1))
        yield from (
            Window(day, day, "day", bool(side)) for day in days if day.weekday() == weekdays()[phrase["weekday"]]
        )
        return
    unit = next(name for name, names in _UNITS.items() if re.fullmatch(names, phrase["unit"]))
    if unit in ("season", "weekend"):
        days_away = 9 if unit == "weekend" else 400
        yield _window(today, "day", -days_away * (side != 1), (days_away + 5 * (side == 1)) * (side != -1))._replace(
            unit=unit
        )
    elif phrase["count"] or side is not None:
        count = phrase["count"] or "1"
        least, most = (int(count), int(count)) if count.isdigit() else (1, 6)
        # "For three years" and "in two weeks" may reach either way.
        for sign in (-1, 1) if side is None or (side == 0 and phrase["count"]) else (side,):
            is_sure = bool(side) and (unit != "day" or bool(phrase["after"]))
            window = _window(today, unit, min(sign * least, sign * most), max(sign * least, sign * most), is_sure)
            yield window._replace(last=today) if phrase["before"] == "past" else window


def _named_by(names: dict[int, str], word: str | None, default: int | None) -> int | None:
    return next((side for side, pattern in names.items() if word and re.fullmatch(pattern, word)), default)


def _window(today: date, unit: str, first: int, last: int, is_sure: bool = False) -> Window:
    """From `first` to `last` units away."""
    if unit == "year":
        return Window(date(today.year + first, 1, 1), date(today.year + last, 12, 31), unit, is_sure)
    if unit == "month":
        start, end = (divmod(today.year * 12 + today.month - 1 + steps, 12) for steps in (first, last))
        return Window(date(start[0], start[1] + 1, 1), month_window(end[0], end[1] + 1).last, unit, is_sure)
    size, slack = (7, 6) if unit == "week" else (1, 0)
    return Window(today + timedelta(first * size - slack), today + timedelta(last * size + slack), unit, is_sure)


def _whole(pattern: str) -> str:
    return f"(?<![{LETTER}])(?:{pattern})(?![{LETTER}])"


@cache
def _named_pattern() -> re.Pattern[str]:
    return re.compile(_whole("|".join(f"({names})" for names in _NAMED.values())))


@cache
def _phrase_pattern() -> re.Pattern[str]:
    before, after, units = ("|".join(each.values()) for each in (_BEFORE, _AFTER, _UNITS))
    return re.compile(
        rf"(?<![\d{LETTER}])(?:(?P<before>{before}) )?(?:1 (?={_FEW}))?(?:(?P<count>\d{{1,3}}|{_FEW})[ -]?)?"
        rf"(?:(?P<weekday>{'|'.join(weekdays())})|(?P<unit>{units}))(?![{LETTER}])"
        rf"(?: ?(?P<after>{after})(?![{LETTER}]))?"
    )
