"""Reads quantities: a number, and what its unit may make of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

DAY_SECONDS = 86_400
LETTER = "a-zà-ÿа-яё"
CALENDAR_UNITS = {
    "day": "days?|tag(?:e|en)?|jours?|d[ií]as?|giorn[oi]|день|дн(?:я|ей)|天|日|일",
    "week": "weeks?|wochen?|semaines?|semanas?|settiman[ae]|недел[а-я]+|个?星期|周|週間?|주",
    "month": "months?|monat(?:e|en|s)?|mois|m[eê]s(?:es|e|i)?|месяц[а-я]*|[个個ヶかカ]月|개월|달",
    "year": "years?|yrs?|jahr(?:e|en|es)?|ans|années?|años?|anos?|ann[oi]|год[а-я]*|лет|年|岁|歳|년|살",
}
_UNITS: tuple[tuple[str | None, float, str], ...] = (
    ("time", 1e-9, "ns|nanoseconds?"),
    ("time", 1e-6, "[uµμ]s|microseconds?"),
    ("time", 1e-3, f"ms|msecs?|milli?se[ckg][{LETTER}]+|мс|毫秒|ミリ秒"),
    ("time", 1, "s|secs?|se[ckg][ou]nd(?:s|en?|es|os?|[oi])?|сек[а-я]*|秒|초"),
    ("time", 60, f"m|mins?|minut[{LETTER}]*|мин[а-я]*|分钟?|분"),
    ("time", 3_600, "h|hrs?|hours?|stunden?|std|heures?|horas?|or[ae]|час[а-я]*|个?小时|時間|시간"),
    ("time", DAY_SECONDS, f"d|{CALENDAR_UNITS['day']}"),
    ("time", 7 * DAY_SECONDS, CALENDAR_UNITS["week"]),
    ("time", 365 / 12 * DAY_SECONDS, CALENDAR_UNITS["month"]),
    ("time", 365 * DAY_SECONDS, CALENDAR_UNITS["year"]),
    ("share", 0.01, "[%％]|percent|prozent|pour ?cent|por ?ci?ento|процент[а-я]*"),
    ("bytes", 1, "b|bytes?"),
    # People write MB for MiB and the reverse, so each may be either.
    *(
        ("bytes", base**power, f"{name[0]}(?:i?b|i)?|{name}bytes?|{russian}б")
        for power, (name, russian) in enumerate(zip(("kilo", "mega", "giga", "tera"), "кмгт", strict=True), 1)
        for base in (1_000, 1_024)
    ),
    ("length", 1, "m|met(?:er|re)s?|米"),
    ("length", 1_000, "km|kilomet(?:er|re)[sn]?|км|公里"),
    ("length", 1_609.344, "miles?"),
    ("mass", 1e-3, "mg|milligrams?"),
    ("mass", 1, "g|gramm?s?|克"),
    ("mass", 1_000, "kg|kilos?|kilogramm?s?|кг|公斤"),
    ("$", 1, r"\$|usd|d[oó]ll?ar(?:s|es|i)?|bucks|美元|ドル"),
    ("€", 1, "€|eur|euros?|евро|欧元"),
    ("£", 1, "£|gbp"),
    ("¥", 1, "[¥元円块]|yen|yuan"),
    (None, 1e-3, "m|millicores?"),
    (None, 1e3, "k"),
    (None, 1e6, "m"),
    (None, 1e9, "b"),
)
_BEFORE_MONEY = "(?= ?(?:[$€£]|eur|dollar|usd))"
_SCALES = {
    1e3: f"k{_BEFORE_MONEY}|thousand|tausend|тыс[а-я]*|千|천",
    1e4: "万|만",
    1e6: f"m{_BEFORE_MONEY}|mill?i[oó]n[{LETTER}]*|mill[oó]n(?:es)?|milh[õã][a-z]+|mio|млн|миллион[а-я]*",
    1e8: "[亿億억]",
    1e9: "billions?|bn|milliard[a-z]*|mrd|млрд",
}
NUMBER = r"\d{1,3}(?:[ \u00a0\u202f']\d{3})+(?![\d.:])(?:,\d+)?|\d++(?>[.,]\d++)*+"
_QUANTITY = re.compile(
    rf"(?:(?P<currency>[$€£¥]) ?|(?<![a-z0-9_])(?<!\d\.)x?)(?P<number>{NUMBER})"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES.values())})(?![{LETTER}])\.?)?(?=[ \u00a0-]?(?P<rest>[^\d\n]{{0,14}}))"
)
_COMPOUND_DURATION = re.compile(r"(?<=\d[dhm])(?=\d+(?:\.\d+)?[hms](?![a-z]))")
_MOST_DIGITS = 30

Amount = tuple[str | None, float]
"""A dimension, and a value in its base unit."""


@dataclass(frozen=True)
class Quantity:
    numbers: frozenset[float]
    """Without the unit. `1.250` has two, since its dot may part thousands."""
    readings: frozenset[Amount]
    """Empty if it has no unit."""
    precision: float
    """One step of its last digit, as a share of it."""
    is_scaled: bool
    start: int
    end: int


def quantities(text: str) -> Iterator[Quantity]:
    """The quantities in lower-case text. Pass it through `spaced_durations` first, to split such as `1h30m`."""
    for found in _QUANTITY.finditer(text):
        scale = (
            next((size for size, names in _SCALES.items() if re.match(names, text[found.start("scale") :][:20])), 1)
            if found["scale"]
            else 1
        )
        digits = re.sub(r"\D", "", found["number"])
        if len(digits) > _MOST_DIGITS:
            continue
        numbers = frozenset(value * scale for value in _values(found["number"]))
        units = _units(found["rest"])
        if currency := found["currency"]:
            units = tuple((currency, size) for kind, size in units if kind is None and size > 1) or ((currency, 1),)
        if numbers:
            readings = frozenset((kind, number * size) for kind, size in units for number in numbers)
            yield Quantity(numbers, readings, 1 / max(int(digits), 1), scale > 1, *found.span())


def spaced_durations(text: str) -> str:
    return _COMPOUND_DURATION.sub(" ", text)


def _values(number: str) -> list[float]:
    """None for a version or an address."""
    values = []
    for thousands, point in (",", "."), (".", ","):
        if re.fullmatch(rf"(?:[1-9]\d{{0,2}}(?:[{thousands}\s']\d{{3}})+|\d+)(?:[{point}]\d+)?", number):
            values.append(float(re.sub(rf"[{thousands}\s']", "", number).replace(point, ".")))
    # `1,250` is seldom a fraction, and to read it as one would pass $1.25.
    return values[:1] if "," in number else values


@lru_cache(maxsize=4_096)
def _units(rest: str) -> tuple[Amount, ...]:
    return tuple((kind, size) for kind, size, names in _UNITS if re.match(f"(?:{names})(?![{LETTER}])", rest))
