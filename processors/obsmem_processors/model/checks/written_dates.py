"""Reads dates that are written out. The names of months and weekdays come from Unicode's CLDR."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from obsmem_processors.model.checks.languages import LANGUAGES
from obsmem_processors.model.checks.units import LETTER

_CONTEXTS: tuple[Literal["format", "stand-alone"], ...] = ("format", "stand-alone")
_DAY = r"(?:[0-2]?\d|3[01])(?!\d|[:.,]\d(?!\d{3}))"
_TO = "(?: ?[-–] ?| (?:to|bis|au|al) )"
_YEAR = r"(?:19|20)\d\d(?!\d|:\d)"


class WrittenDate(NamedTuple):
    """A date with the parts that were given."""

    year: int | None
    month: int | None
    day: int | None

    def may_be(self, other: "WrittenDate") -> bool:
        """Whether `other` bears it out. A year may be left unsaid, but a month or a day can't be added."""
        years_agree = self.year is None or other.year in (None, self.year)
        return years_agree and self.month in (None, other.month) and self.day in (None, other.day)


def written_dates(text: str) -> Iterator[tuple[re.Match[str], list[WrittenDate]]]:
    """Each date in lower-case text, with its readings: `3/4/2026` and `3-5 May` have two."""
    for found in _date_pattern().finditer(text):
        parts = {name.rstrip("_"): value for name, value in found.groupdict().items() if value}
        numbers = {name: months().get(value) or int(value) for name, value in parts.items()}
        year = numbers.get("year")
        if "first" in numbers:
            year = year and (year if year > 99 else 2000 + year)
            first, second = numbers["first"], numbers["second"]
            orders = [(second, first)] if "." in found[0] else [(second, first), (first, second)]
            yield found, [WrittenDate(year, month, day) for month, day in orders]
        else:
            days = [numbers.get("day"), *([numbers["other"]] if "other" in numbers else [])]
            yield found, [WrittenDate(year, numbers.get("month"), day) for day in days]


def without_dates(text: str) -> str:
    return _date_pattern().sub(" ; ", text)


@cache
def months() -> dict[str, int]:
    from babel.dates import get_month_names

    # Other languages' short names are English words: "ago", "out", "set".
    names = [get_month_names("abbreviated", locale=language) for language in ("en", "de")]
    names += [get_month_names("wide", context, language) for language in LANGUAGES for context in _CONTEXTS]
    found = {name.lower().rstrip("."): number for each in names for number, name in each.items()}
    return {name: number for name, number in found.items() if re.fullmatch(f"[{LETTER}]+", name)} | {
        name[:-1] + "е": number
        for name, number in found.items()
        if re.fullmatch("[а-я]+[ая]", name)  # "в мае"
    }


@cache
def weekdays() -> dict[str, int]:
    from babel.dates import get_day_names

    found = {name.lower(): n for language in LANGUAGES for n, name in get_day_names("wide", locale=language).items()}
    found |= {name.replace("星期", "周"): n for name, n in found.items()}
    found |= {name[:-1] + "у": n for name, n in found.items() if name.endswith("а")}  # "в среду"
    return found | {"mon": 0, "tue": 1, "tues": 1, "wed": 2, "thu": 3, "thurs": 3, "fri": 4, "sat": 5, "sun": 6}


@cache
def _date_pattern() -> re.Pattern[str]:
    """A group's name is its part of the date. Underscores only keep the names apart."""
    month = f"(?:{'|'.join(sorted(months(), key=len, reverse=True))})(?![{LETTER}])"
    ordinal = "(?:st|nd|rd|th|er|º|\\.)?"
    forms = (
        rf"(?P<year>{_YEAR})[-/](?P<month>0\d|1[0-2])(?:[-/](?P<day>[0-3]\d)(?:t(?=\d))?)?(?![a-z]|(?<!t)\d|-\d)",
        rf"(?:(?P<year_>{_YEAR})[年년] ?)?(?P<month_>\d\d?)[月월](?: ?(?P<day_>\d\d?)[日号號일])?",
        rf"(?P<year__>{_YEAR})[年년]",
        r"(?P<first>\d\d?)[./](?P<second>\d\d?)"
        r"(?:[./](?P<year___>\d{4})|/(?P<year____>\d\d)|(?<=\.\d\d)\.(?= [a-z]))(?![\d.]\d)",
        rf"(?:(?P<other>{_DAY}){ordinal}{_TO})?(?P<day__>{_DAY}){ordinal}[ -](?:day )?(?:of |de )?(?P<month__>{month})"
        rf"(?:\.?,?[ -](?:de )?(?P<year_____>{_YEAR}))?",
        rf"(?P<month___>{month})(?:\.?  ?(?:the )?(?P<day___>{_DAY})(?:st|nd|rd|th)?"
        rf"(?:{_TO}(?P<other_>{_DAY})(?:st|nd|rd|th)?(?! ?[ap]m| {month}))?)?"
        rf"(?:\.?,? (?:de |of )?(?P<year______>{_YEAR}))?",
    )
    return re.compile(rf"(?<![\d_{LETTER}])(?<!\d\.)(?:{'|'.join(forms)})")
