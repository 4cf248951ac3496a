"""Reads the time zone that follows a time: an offset from UTC, or an abbreviation that is in use for only one."""

from datetime import timedelta, timezone

_HOURS = {
    "utc": 0,
    "gmt": 0,
    "z": 0,
    "cet": 1,
    "mez": 1,
    "cest": 2,
    "mesz": 2,
    "eet": 2,
    "sast": 2,
    "eest": 3,
    "msk": 3,
    "pkt": 5,
    "wib": 7,
    "hkt": 8,
    "sgt": 8,
    "awst": 8,
    "jst": 9,
    "kst": 9,
    "acst": 9.5,
    "aest": 10,
    "acdt": 10.5,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "brt": -3,
    "edt": -4,
    "est": -5,
    "mdt": -6,
    "mst": -7,
    "pdt": -7,
    "pst": -8,
    "akdt": -8,
    "akst": -9,
    "hst": -10,
}
"""CST, IST and BST each name several zones, and the offset of PT or ET depends on the season."""

_OFFSET = r"(?:0?\d|1[0-4])(?::?(?:00|30|45))?(?![\w:]|\.\d)"
# "17:00-18:00" is a range, so a bare minus must follow a space, or the time of an ISO date.
_SIGN = r"(?:\+|(?<= )-|(?<=t\d\d:\d\d)-|(?<=t\d\d:\d\d:\d\d)-)"
ZONE = rf"(?:utc|gmt) ?[+−-]{_OFFSET}|{_SIGN}(?=\d\d:?\d\d){_OFFSET}|(?:{'|'.join(_HOURS)})\b"


def zone_of(written: str) -> timezone:
    """`written` matches `ZONE`."""
    if written in _HOURS:
        return timezone(timedelta(hours=_HOURS[written]))
    digits = "".join(filter(str.isdigit, written))
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
    return timezone(timedelta(hours=int(hours), minutes=int(minutes)) * (1 if "+" in written else -1))
