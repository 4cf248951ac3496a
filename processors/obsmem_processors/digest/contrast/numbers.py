"""Reads a column's values as numbers in one unit, where that can be done with certainty."""

import re
from collections.abc import Collection
from contextlib import suppress
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0, "m": 60.0, "min": 60.0}
_SECONDS |= {"h": 3600.0, "d": 86_400.0, "w": 604_800.0, "y": 31_536_000.0}
_AMOUNTS = {"": 1.0, "B": 1.0, "n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3, "kB": 1e3}
_AMOUNTS |= {unit + end: 1024.0**power for power, unit in enumerate("KMGTP", 1) for end in ("", "i", "B", "iB")}
_QUANTITY = re.compile(
    r"([-+−]?)([$€£¥]?)(\d{1,3}(?:[.,' ]\d{3})+(?:[.,]\d+)?|\d{1,19}(?:[.,]\d+)?(?:[eE][-+]?\d\d?)?)"
    r" ?([A-Za-zµμ%€°]{0,5}(?:/s)?)[.:]?"
)
_DURATION = re.compile(r"(?:\d{1,9}(?:\.\d+)?(?:ms|[ydhms])){2,}")
_DURATION_PART = re.compile(r"([\d.]+)([a-z]+)")
_DECIMAL_COMMA = re.compile(r",(?:\d{1,2}|\d{4,})$|\..*,|^0,|\d{4},")
_DECIMAL_POINT = re.compile(r"\.(?:\d{1,2}|\d{4,})(?:$|[eE])|,.*\.|^0\.|\d{4}\.|,.*,")
_LONG_FLOAT = re.compile(r"(-?\d{1,15}\.\d{5,25})(\D*)")
_AMBIGUOUS = re.compile(r"^[1-9]\d{0,2}\.\d{3}$", re.MULTILINE)
_OTHERS_SHARE = 0.1


def sizes(values: Collection[str]) -> dict[str, float]:
    """The number that each value stands for. Empty unless nearly all the values are numbers."""
    joined = "\n".join(values)
    if not joined.strip("0123456789.-\n") and max(map(len, values)) < 25 and not _may_be_thousands(joined, values):
        with suppress(ValueError):
            return dict(zip(values, map(float, values), strict=True))
    spare = max(2, _OTHERS_SHARE * len(values))
    parsed, durations = {}, {}
    for value in values:
        if quantity := _QUANTITY.fullmatch(value):
            parsed[value] = quantity.groups()
        elif _DURATION.fullmatch(value):
            durations[value] = sum(float(n) * _SECONDS[unit] for n, unit in _DURATION_PART.findall(value))
        elif (spare := spare - 1) < 0:
            return {}
    if 2 * (len(parsed) + len(durations)) <= len(values) or len({each[1] for each in parsed.values()} - {""}) > 1:
        return {}
    scales = _scales({unit for _, _, digits, unit in parsed.values() if digits != "0"}, timed=bool(durations))
    point = _decimal_mark([each[2] for each in parsed.values()])
    if scales is None or point is None:
        return {}
    plain = str.maketrans({mark: "." if mark == point else None for mark in ".,' "})
    try:
        return durations | {
            value: float(digits.translate(plain)) * scales.get(unit, 1.0) * (-1 if sign in ("-", "−") else 1)
            for value, (sign, _, digits, unit) in parsed.items()
        }
    except ValueError:
        return {}


def quantity(word: str) -> float | None:
    """The size of one number with its unit, such as `20ms` or `100Mi`. Only like units compare."""
    return sizes([word]).get(word) if word else None


def seconds_of(number: str, unit: str) -> float:
    return float(number) * _SECONDS[unit]


def spelled_range(low: str, high: str) -> str:
    """Long fractions are rounded outwards, so that the range still holds every value."""
    return low if low == high else f"{_rounded(low, ROUND_FLOOR)} to {_rounded(high, ROUND_CEILING)}"


def _rounded(value: str, rounding: str) -> str:
    if not (found := _LONG_FLOAT.fullmatch(value)):
        return value
    number = Decimal(found[1])
    return f"{number.quantize(Decimal(1).scaleb(min(number.adjusted() - 3, 0)), rounding):f}{found[2]}"


def _may_be_thousands(joined: str, values: Collection[str]) -> bool:
    return 0 < (points := joined.count(".")) < len(values) and len(_AMBIGUOUS.findall(joined)) == points


def _scales(units: set[str], *, timed: bool) -> dict[str, float] | None:
    """Beside seconds or days `m` is minutes, and beside bare numbers thousandths."""
    if units <= _SECONDS.keys() and (timed or units != {"m"}):
        return _SECONDS
    if timed:
        return None
    if units <= _AMOUNTS.keys() and not ("m" in units and units - {"", "m", "n", "u"}):
        return _AMOUNTS
    return {} if len(units) <= 1 else None


def _decimal_mark(numbers: list[str]) -> str | None:
    comma, point = any(map(_DECIMAL_COMMA.search, numbers)), any(map(_DECIMAL_POINT.search, numbers))
    if comma or point:
        return None if comma and point else "," if comma else "."
    # `1.234` may be a thousand or about one. Among its like, the order is the same either way.
    dotted = sum("." in number for number in numbers)
    return "." if dotted in (0, len(numbers)) else None
