"""Finds when an order ends: "for the next 2 hours", "until Friday".

An order that lapses early does harm, so a day lasts to its end, and what is in doubt has no end. A time that names no
zone is in UTC.
"""

import re
from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta

from obsmem_processors.observer.cues import Cue, CueText
from obsmem_processors.observer.dates import MONTHS, NUMBER, WEEKDAYS, number
from obsmem_processors.observer.zones import ZONE, zone_of

_UNITS = {
    "minutes": r"min(?:ute|uto)?[sn]?|m",
    "hours": r"hours?|hrs?|h|stunden?|heures?|horas?",
    "days": r"days?|d|tagen?|tag|jours?|días?",
    "weeks": r"weeks?|wochen?|semaines?|semanas?",
    "months": r"months?|monaten?|monat|mois|meses",
}
_UNIT = "|".join(f"(?P<{unit}>{names})" for unit, names in _UNITS.items())
_COUNT = rf"(?P<count>{NUMBER}(?:\.\d\d?)?|an?|half an?)"
_NEXT = r"(?:for|during|over|in) the next|for another|(?:für die|in den) nächsten|(?:por|durante) l[ao]s próxim[ao]s"
_CLAUSE_END = r"(?=\s*(?:[,;:!)]|\.(?!\d)|$|(?:please|because|while|as|since|so|starting now|from now)\b))"
_FOR_THE_NEXT = re.compile(rf"\b(?:{_NEXT}|pendant les) (?:{_COUNT} ?)?(?:prochaine?s )?(?:{_UNIT})\b(?!')")
_FOR = re.compile(rf"(?<!ing)(?<!ed)(?<!down) (?:for|für|pendant|durante) {_COUNT} ?(?:{_UNIT}){_CLAUSE_END}")
_AND_MORE = re.compile(rf"(?: and)? {_COUNT} ?(?:{_UNIT})\b")
_CLOCK = r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::\d\d)?|(?= ?(?:[ap]\.?m|uhr)))(?: ?(?P<half>[ap])\.?m\b\.?| uhr)?"
_MONTH = "|".join(sorted(MONTHS, key=len, reverse=True))
_POINT = re.compile(
    r"[ ,]*(?:(?:at|on|of|the|this|um|am|zum|el|le|à|a las|de|end of|morning|afternoon|evening|night)\b"
    rf"|\(?(?P<zone>{ZONE})\)?"
    rf"|(?P<iso>\d{{4}}-\d\d-\d\d)t?|{_CLOCK}|(?P<noon>noon|midday)\b|(?P<next>next|nächsten)\b"
    rf"|(?P<weekday>{'|'.join(WEEKDAYS)})\b|(?P<tomorrow>tomorrow|morgen|demain|mañana)\b"
    r"|(?P<today>today|tonight|midnight|eod|day|heute)\b|(?P<week>week(?:end)?)\b|(?P<thismonth>month)\b"
    rf"|(?P<month>{_MONTH})\b|(?P<year>20\d\d)\b|(?P<day>\d\d?)(?:st|nd|rd|th|\.(?= ))?(?![\w/-]|\.\d))"
)
_UNTIL = re.compile(r"\b(?:until|till|til|through|bis|jusqu'(?:à|au)|hasta|for the rest of)\b")
_WITHIN = re.compile(r"\bbefore\b|\b(?=today|tonight|this week)")
# A zone in doubt, or an event: "until 5pm Pacific", "until Friday's release is out".
_NOT_A_TIME = re.compile(
    r"'s| ?[+−-] ?\d| \(?(?:[a-z]{1,3}[sd]t|[ecmp]t|wet|pacific|eastern|central|mountain|local|\w+ time|or)\b"
)
_ENDING = Cue("""
    until, till, til, through, for, next, before, today, tonight, this week, this weekend,
    bis, für, nächsten, jusqu'à, jusqu'au,
    pendant, hasta, durante, por""")
_ONE_OFF = Cue("""
    show, list, find, check, get, give, tell, book, plan, summarize, summarise, create, generate, draft, compare,
    explain, forecast, what, schedule, reserve""")
_FORBIDDING = re.compile(r"^ (?:no|nobody|keine?|ne|pas de) | (?:frozen|freeze|off limits|off-limits|hands off) ")
_RECURRING = Cue("""
    always, every, each, daily, weekly, whenever, if, when, after, once, unless, immer, wenn, toujours, si, siempre,
    weekdays, weekends""")
_HOLDING = re.compile(
    r" (?:ignore|silence|mute|suppress|snooze|pause|freeze|hold|leave|avoid|skip|stop|disable|stay)"
    r"| (?:don't|do not|no|nobody) (?!keep|store|retain|wait|let|cache|run|block|lock)| (?:nichts?|keine?|pas) "
)
_DESCRIBING = Cue("that, what, which, who, was, were, did, from, older")
"""With one of these, a time may describe the thing and not the order."""
_ORDER = re.compile(r" (?:never|don't|do not)\b")
_MOST_PARTS = 12


def order_end(said: CueText, given: datetime) -> datetime | None:
    """None if the sentence names no end or several, or if it may be a rule that applies again and again."""
    if not _ENDING.marks(said) or _RECURRING.marks(said):
        return None
    text, given = said.text.lower().replace("’", "'"), given.astimezone(UTC)
    if len(_ORDER.findall(said.spaced)) > 1 and not text.startswith(("for ", "until ")):
        return None  # It may be the end of only one of them.
    holds = _HOLDING.search(said.spaced) is not None and not _DESCRIBING.marks(said)
    try:
        ends = {_after(found, given) for found in _FOR_THE_NEXT.finditer(text)}
        ends |= {_after(found, given) for found in _FOR.finditer(text) if holds}
        ends |= _points(_UNTIL, text, given, daily="never" in said.words)
        if holds and not ends and said.words.isdisjoint(("never", "until")):
            ends = _points(_WITHIN, text, given, daily=True)
    except (ValueError, OverflowError):
        return None
    return end if len(ends) == 1 and (end := ends.pop()) > given else None


def sets_a_rule(said: CueText, *, wanted: bool) -> bool:
    """Whether a sentence that names an end is a standing order.

    "Page Dana until Friday" is one. "Show the load for the next hour" is not, since it is done at once.
    """
    if wanted or _HOLDING.match(said.spaced):
        return not _ONE_OFF.marks(said) and (not said.asks or _HOLDING.search(said.spaced) is not None)
    return _FORBIDDING.search(said.spaced) is not None


def _after(found: re.Match[str], given: datetime) -> datetime:
    if more := _AND_MORE.match(found.string, found.end()):
        given = _after(more, given)
    elif found.string.startswith((" and a half", " or "), found.end()):
        raise ValueError("a length that cannot be told")
    count = found["count"] or "a"
    amount = 0.5 if count.startswith("half") else 1 if count in ("a", "an") else number(count)
    unit = next(unit for unit in _UNITS if found[unit])
    if not found["count"] and found[unit].endswith(("s", "n")):
        raise ValueError("some hours or days, but not how many")
    return given + (timedelta(days=31 * amount) if unit == "months" else timedelta(**{unit: amount}))


def _points(opening: re.Pattern[str], text: str, given: datetime, *, daily: bool) -> set[datetime]:
    """A rule such as "never deploy before 9am" is `daily`: an hour without a day does not end it."""
    return {end for found in opening.finditer(text) if (end := _point(text, found.end(), given, daily))}


def _point(text: str, position: int, given: datetime, daily: bool) -> datetime | None:
    parts: dict[str, str] = {}
    for _ in range(_MOST_PARTS):
        if not (found := _POINT.match(text, position)):
            break
        if found["zone"] and "zone" in parts:
            raise ValueError("an end in two zones")
        parts |= {name: value for name, value in found.groupdict().items() if value}
        position = found.end()
    zone = zone_of(parts.get("zone", "utc"))
    today = given.astimezone(zone).date()
    day, clock = _day(parts, today), _clock(parts)
    if (day or clock is not None) and _NOT_A_TIME.match(text, position):
        raise ValueError("an end that cannot be placed")
    if daily and not day:
        return None
    if clock is None:
        return datetime.combine(day, time(23, 59, 59), zone).astimezone(UTC) if day else None
    end = datetime.combine(day or today, clock, zone).astimezone(UTC)
    if not day and end <= given:
        end += timedelta(days=1)
    return end


def _day(parts: dict[str, str], today: date) -> date | None:
    if "iso" in parts:
        return date.fromisoformat(parts["iso"])
    if "month" in parts:
        month, day = MONTHS[parts["month"]], int(parts.get("day", 0))
        year = int(parts.get("year", today.year + ((month, day or 31) < (today.month, today.day))))
        return date(year, month, day or monthrange(year, month)[1])
    if "day" in parts:
        return None  # "Until 5 nodes are up", or "until tomorrow at 5".
    if "weekday" in parts:
        ahead = WEEKDAYS[parts["weekday"]] - today.weekday()
        return today + timedelta(days=ahead + 7 * (ahead <= 0 or "next" in parts))
    if "week" in parts:
        return today + timedelta(days=6 - today.weekday() + 7 * ("next" in parts))
    if "thismonth" in parts:
        last = today.replace(day=monthrange(today.year, today.month)[1])
        return _day({"thismonth": ""}, last + timedelta(days=1)) if "next" in parts else last
    if "tomorrow" in parts or parts.get("today") == "tonight":  # A night ends on the next day.
        return today + timedelta(days="tomorrow" in parts or "hour" not in parts)
    return today if "today" in parts else None


def _clock(parts: dict[str, str]) -> time | None:
    if "hour" not in parts:
        return time(12) if "noon" in parts else None
    hour = int(parts["hour"])
    return time(hour % 12 + 12 * (parts["half"] == "p") if "half" in parts else hour, int(parts.get("minute", 0)))
