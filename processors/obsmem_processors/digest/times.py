"""Times as logs and records spell them."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from time import gmtime
from typing import NamedTuple

from obsmem_processors.scanning import finder

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = f"(?:{'|'.join(MONTHS)})"
_CLOCK = r"\d\d?:\d\d?:\d\d?(?:[.,:]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d\b| UTC| [AP]M)?"
_EPOCH = r"1\d{9}(?:\d{3}){0,3}(?:\.\d+)?"
_UPTIME = re.compile(r" *\d+\.(?:\d{6}|\d{3}s)")
_DATE = (
    r"(?:[IWEF]\d{4}|\d{6}|\d{8}|\d{1,4}(?:[-/.]\w{1,3}){1,2}(?:[/.]\d{4})?)[T _:-]"
    rf"|(?:\w{{3}},? )?(?:{_MONTH} +\d\d?,? (?:\d{{4}} )?|\d\d? {_MONTH} \d{{4}} )"
)
TIME = re.compile(
    rf"(?=[\dADEFIJMNOSTW ])(?<![\w.:/-])(?:(?:{_DATE})?{_CLOCK}(?: 20\d\d(?: [+-]\d{{4}}\b|(?=\]| [+-]|$)))?"
    rf"|\d{{4}}-\d\d-\d\d-\d\d\.\d\d\.\d\d[.\d]*|^\d{{6}} \d{{6}}\b|(?<=^\[){_UPTIME.pattern}(?=\])"
    rf"|(?:^|(?<=\bts=)|(?<=\btime=)|(?<=audit\()){_EPOCH}\b)"
)
EPOCH = re.compile(_EPOCH)
DAY = re.compile(r"\d{4}-\d\d-\d\d")
COARSE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?|(?:[01]\d|2[0-3]):[0-5]\d")
"""To the day or the minute. Alone, that may be a due date or a duration."""
_TIME_WITHIN_CHARS = 100
_PARTS = re.compile(
    r"(?P<day>\d\d/\w{3}/\d{4}:|\d{6} (?=\d{6}$)|.*?(?<!\d))(\d\d?(?=[:.])|\d\d)[:.]?(\d\d?(?=[:.])|\d\d)[:.]?(\d\d?)"
    r"(?:[.,:](\d+))?(?: ?([AP])M| ?([+-]\d\d:?\d\d)| UTC|Z)?(?: (\d{4}))?(?: ([+-]\d{4}))?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d[.,\d]*(?:Z|[+-]\d\d:?\d\d)?)?")
_DATE_THEN_CLOCK = re.compile(r".*[T _:-](?=\d\d?:\d\d?:\d\d?(?:[.,:]\d+)?(?:$|[ Z+-]))")
_FRACTION = re.compile(r"(?<=:\d\d)[.,:]\d{3,}")
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d|\d{6} \d{6}|1\d{9}")
_is_unpadded = finder(r":[0-9](?:[^0-9]|$)|(?:^|[^0-9:])[0-9]:|(?:^|\n)[0-9]{1,9}\.[0-9]{3}")
_AGE = re.compile(rf"(?<![\w.-])(?:(?:\d+[ydhm])+\d+[dhms]|\d+[dh]|\d+[ms](?= ago)|{_EPOCH})(?![\w.-])")
_ZONE = re.compile(r"Z$|[+-]\d\d:?\d\d$")
_may_have_time = finder(r"[0-9]:[0-9]+:[0-9]|[0-9]{6}|[0-9]\.[0-9]{3}s")
_NO_YEAR = 2000
_DAY_SECONDS = 86_400


def time_in(line: str) -> re.Match[str] | None:
    if not _may_have_time(start := line[:_TIME_WITHIN_CHARS]):
        return None
    return TIME.search(line, 0, len(start))


def without_times(text: str) -> str:
    """Without dates, clocks, epoch times and ages, so that a later reading of the same thing is equal."""
    return _AGE.sub("", DAY.sub("", TIME.sub("", text))) if any(map(str.isdigit, text)) else text


@lru_cache(maxsize=4_096)
def seconds(stamp: str) -> float | None:
    """None if it is no time, or if its date may be read day first or month first."""
    if ":" in stamp and COARSE.fullmatch(stamp):
        stamp += ":00"
    if _ISO.fullmatch(stamp):
        try:
            time = datetime.fromisoformat(stamp)
        except ValueError:
            return None
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    if EPOCH.fullmatch(stamp):
        return float(stamp) / float(1000 ** ((len(stamp.partition(".")[0]) - 10) // 3))
    if _UPTIME.fullmatch(stamp):
        return float(stamp.removesuffix("s"))
    if not (parts := _PARTS.fullmatch(stamp)):
        return None
    day, hour, minute, second, fraction, half, offset, year, late_offset = parts.groups()
    if (start := _day_seconds(f"{day} {year or ''}")) is None:
        return None
    hours = int(hour) % 12 + 12 * (half == "P") if half else int(hour)
    zone = int(offset[:3]) * 3600 + int(offset[0] + offset[-2:]) * 60 if (offset := offset or late_offset) else 0
    return start + hours * 3600 + int(minute) * 60 + int(second) + float(f"0.{fraction or 0}") - zone


@lru_cache(maxsize=1024)
def _day_seconds(spelled: str) -> float | None:
    numbers = re.findall(r"\d+", spelled)
    if month := re.search(_MONTH, spelled):
        numbers.sort(key=len)
        numbers = [numbers[1] if len(numbers) > 1 else str(_NO_YEAR), str(MONTHS.index(month[0]) + 1), *numbers[:1]]
    elif len(numbers) == 1:
        numbers = [numbers[0][:-4] or str(_NO_YEAR), numbers[0][-4:-2], numbers[0][-2:]]
    elif len(numbers) == 2:
        numbers.insert(0, str(_NO_YEAR))
    elif not numbers:
        return 0.0
    elif len(numbers[0]) != 4:
        if "." not in spelled:
            return None
        numbers.reverse()
    try:
        year, month_number, day = map(int, numbers)
        return float((date(year + 2000 * (year < 100), month_number, day) - date(1970, 1, 1)).days * _DAY_SECONDS)
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=1_024)
def shown(stamp: str, *, after: str = "") -> str:
    """To the second, an epoch time as a date in UTC, and without a date that it shares with `after`."""
    if EPOCH.fullmatch(stamp):
        stamp = f"{datetime.fromtimestamp(seconds(stamp) or 0, UTC):%Y-%m-%dT%H:%M:%SZ}"
    stamp = _FRACTION.sub("", stamp[1:] if stamp[:1] in "IWEF" and stamp[1:2].isdigit() else stamp)
    return _without_shared_day(stamp, shown(after)) if after else stamp


def _without_shared_day(stamp: str, earlier: str) -> str:
    day = _DATE_THEN_CLOCK.match(earlier)
    return stamp.removeprefix(day[0]) if day else stamp


class TimeRange(NamedTuple):
    first: str
    last: str
    is_ordered: bool
    """If not, the times could not be put in order, and these are those of the first and the last record."""

    def __str__(self) -> str:
        start, end = shown(self.first), shown(self.last)
        later = _without_shared_day(end, start)
        if not self.is_ordered:
            return f"first {start}, last {later}"
        return f"at {start}" if start == end else f"{start} to {later}"


def period(stamps: Sequence[str]) -> TimeRange:
    timed = [(seconds(stamp), stamp) for stamp in _extremes(stamps)]
    known = [(at, stamp) for at, stamp in timed if at is not None]
    if len(known) == len(timed):
        (start, first), (end, last) = min(known), max(known)
        # Without a year, January may follow December.
        if end - start < 300 * _DAY_SECONDS or gmtime(start).tm_year != _NO_YEAR:
            return TimeRange(first, last, is_ordered=True)
    return TimeRange(stamps[0], stamps[-1], is_ordered=False)


def _extremes(stamps: Sequence[str]) -> set[str]:
    """The stamps that may be the earliest or the latest. If they sort as text, the others need not be parsed."""
    if len(stamps) <= 2:
        return set(stamps)
    example = stamps[0]
    joined = "\n".join(stamps)
    zone = _ZONE.search(example)
    if (zone and joined.count(zone[0]) < len(stamps)) or example.endswith("M") or _is_unpadded(joined):
        # A fraction of a second is not shown, so one time of each second will do.
        return set(dict(zip(_FRACTION.sub("", joined).split("\n"), stamps, strict=False)).values())
    if _YEAR_FIRST.match(example):
        return {min(stamps), max(stamps)}
    day_chars = found.end() if (found := _DATE_THEN_CLOCK.match(example)) else 0
    days = [list(day) for _, day in groupby(sorted(stamps), itemgetter(slice(day_chars + 1)))]
    return {end for day in days for end in (day[0], day[-1])}
