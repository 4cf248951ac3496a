"""Times as logs and records spell them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import lru_cache

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = f"(?:{'|'.join(MONTHS)})"
_CLOCK = r"\d\d?:\d\d?:\d\d?(?:[.,:]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d\b| UTC| [AP]M)?"
_EPOCH = r"1\d{9}(?:\d{3}){0,3}(?:\.\d+)?"
TIME = re.compile(
    rf"(?=[\dADEFIJMNOSTW])(?<![\w.:/-])(?:"
    rf"(?:[IWEF]?\d{{1,8}}(?:[-/.]\w{{1,3}}){{0,2}}(?:[/.]\d{{4}})?[T _:-]|(?:\w{{3}},? )?{_MONTH} +\d\d?,? (?:\d{{4}} )?"
    rf"|(?:\w{{3}}, )?\d\d? {_MONTH} \d{{4}} )?{_CLOCK}(?: 20\d\d(?=\]| [+-]|$))?"
    rf"|\d{{4}}-\d\d-\d\d-\d\d\.\d\d\.\d\d[.\d]*|^\d{{6}} \d{{6}}\b|(?<=^\[) *\d+\.\d{{6}}(?=\])"
    rf"|(?:^|(?<=\bts=)|(?<=\btime=)|(?<=audit\()){_EPOCH}\b)"
)
EPOCH = re.compile(_EPOCH)
DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIME_WITHIN_CHARS = 100
_PARTS = re.compile(
    r"(.*?)(?<!\d)(\d\d?)[:.](\d\d?)[:.](\d\d?)(?:[.,:](\d+))?(?: ?([AP])M| ?([+-]\d\d):?(\d\d))?(?: (\d{4}))?(?![\d:.])"
)
_DATE_THEN_CLOCK = re.compile(r".*[T _:-](?=\d\d?:\d\d?:\d\d?(?:[.,:]\d+)?(?:$|[ Z+-]))")
_FRACTION = re.compile(r"(?<=:\d\d)[.,:]\d{3,}")
_UNSORTABLE = re.compile(r"[AP]M|:\d(?!\d)|(?<![\d:])\d:")
_AGE = re.compile(rf"(?<![\w.-])(?:(?:\d+[ydhm])+\d+[dhms]|\d+[dh]|\d+[ms](?= ago)|{_EPOCH})(?![\w.-])")
_NO_YEAR = 2000
_DAY_SECONDS = 86_400


def time_in(line: str) -> re.Match[str] | None:
    return TIME.search(line, 0, _TIME_WITHIN_CHARS)


def without_times(text: str) -> str:
    """Without dates, clocks, epoch times and ages, so that a later reading of the same thing is equal."""
    return _AGE.sub("", DAY.sub("", TIME.sub("", text))) if any(map(str.isdigit, text)) else text


def seconds(stamp: str) -> float | None:
    """None if it is no time, or if its date may be read day first or month first."""
    if EPOCH.fullmatch(stamp):
        return float(stamp) / 1000 ** ((len(stamp.partition(".")[0]) - 10) // 3)
    if DAY.fullmatch(stamp):
        return _day_seconds(stamp)
    if re.fullmatch(r"\d{6} \d{6}", stamp):
        stamp = f"{stamp[:9]}:{stamp[9:11]}:{stamp[11:]}"
    if not (parts := _PARTS.match(stamp, stamp.find(":") - 11 if "/" in stamp[:3] and stamp[11:12] == ":" else 0)):
        return float(stamp) if re.fullmatch(r" *\d+\.\d{6}", stamp) else None
    day, hour, minute, second, fraction, half, zone_hours, zone_minutes, year = parts.groups()
    if (start := _day_seconds(f"{day} {year or ''}")) is None:
        return None
    hours = int(hour) % 12 + 12 * (half == "P") if half else int(hour)
    zone = int(zone_hours) * 3600 + int(zone_hours[0] + zone_minutes) * 60 if zone_hours else 0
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


def shown(stamp: str, *, after: str = "") -> str:
    """To the second, an epoch time as a date in UTC, and without a date that it shares with `after`."""
    if EPOCH.fullmatch(stamp):
        stamp = f"{datetime.fromtimestamp(seconds(stamp) or 0, UTC):%Y-%m-%dT%H:%M:%SZ}"
    elif found := time_in(stamp):
        stamp = _FRACTION.sub("", found[0]).lstrip("IWEF") if found[0][1:2].isdigit() else _FRACTION.sub("", found[0])
    day = _DATE_THEN_CLOCK.match(shown(after)) if after else None
    return stamp.removeprefix(day[0]) if day else stamp


def bounds(stamps: Sequence[str]) -> tuple[str, str] | None:
    """The earliest and the latest. None if they cannot be put in order."""
    distinct = set(stamps)
    if len(distinct) > 4 and not _UNSORTABLE.search("\n".join(distinct)):
        # Within one day and zone, text sorts as time does, which spares parsing each.
        days: dict[tuple[str, str], list[str]] = defaultdict(list)
        for stamp in distinct:
            zone = stamp[-6:] if stamp[-6:-5] in "+- " else ""
            days[stamp[: stamp.find(":") - 2] if ":" in stamp else str(len(stamp)), zone].append(stamp)
        distinct = {end for day in days.values() for end in (min(day), max(day))}
    timed = [(at, stamp) for stamp in distinct if (at := seconds(stamp)) is not None]
    if len(timed) < len(distinct):
        return None
    first, last = min(timed), max(timed)
    wraps = last[0] - first[0] > 300 * _DAY_SECONDS and not re.search(
        r"\d{4}", first[1].partition(":")[0] + first[1][-5:]
    )
    return None if wraps else (first[1], last[1])


def period(stamps: Sequence[str]) -> str:
    first, last = (ordered := bounds(stamps)) or (stamps[0], stamps[-1])
    start, end = shown(first), shown(last, after=first)
    if not ordered:
        return f"first {start}, last {end}"
    return f"at {start}" if start == shown(last) else f"{start} to {end}"
