"""What one field holds across many lines or records: a few values, or a range, and the odd ones out."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from obsmem_processors.digest.pieces import excerpt, listing

_SCALES = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "m": 1e-3, "min": 60.0, "h": 3600.0}
_SCALES |= {unit + end: 1024.0**power for power, unit in enumerate("KMGT", 1) for end in ("", "i", "B", "iB")}
_QUANTITY = re.compile(
    r"^([^\w\n-]?(-?\d{1,15}(?:,\d{3}){0,4}(?:[.,]\d+)?(?:[eE][-+]?\d\d?)?)"
    r" ?([a-zµ%€]{0,3}|[KMGT]i?B?)[^\w\n]{0,3})$",
    re.MULTILINE,
)
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_LABEL_OF_ID = re.compile(r"(?:^|[^a-z])(?i:[ptug]?id|port|seq|line|thread|version)\W*$|[a-z]I[dD]\W*$")
_BRACKETED = re.compile(r"\w ?[(\[{]|[)\]}] ?\w")
_MAX_CHOICES = 6
_LEAST_FOR_OUTLIERS = 8
_FAR = 5


@dataclass(frozen=True, slots=True)
class Outlier:
    place: int
    usual: str
    extreme: bool
    """A number far above the others, rather than a rare choice."""


def quantities(values: Sequence[str]) -> list[tuple[float, str]]:
    """The values that are numbers, each with its size in one unit. Empty unless nearly all of them are."""
    if not any(map(_QUANTITY.fullmatch, values[:3])):
        return []
    joined = "\n".join(values)
    if not joined.strip("0123456789.\n") and max(map(len, values)) < 20:
        with suppress(ValueError):
            return list(zip(map(float, values), values, strict=True))
    found = _QUANTITY.findall(joined)
    if len(found) < 0.9 * len(values):
        return []
    return [(_number(digits) * _SCALES.get(unit, 1.0), text) for text, digits, unit in found]


def _number(digits: str) -> float:
    return float(_THOUSANDS.sub("", digits).replace(",", ".") if "," in digits else digits)


class Values:
    """Takes a field's values in batches, and keeps a bounded summary."""

    def __init__(self, label: str) -> None:
        self.label = label
        self._counts: Counter[str] = Counter()
        self._partial = False
        self._ends: list[tuple[float, str]] = []

    def add(self, values: Sequence[str]) -> list[Outlier]:
        """Returns those of this batch that stand out."""
        counts = Counter(values)
        if not self._counts:
            self._counts = counts
        elif len(self._counts) < 1_000:
            self._counts.update(counts)
        else:
            self._partial = True
        if _LABEL_OF_ID.search(self.label):
            return []
        if not (ordered := sorted(quantities(list(counts)))):
            return _rare_choices(counts, values)
        self._ends = [min([*self._ends, ordered[0]]), max([*self._ends, ordered[-1]])]
        far = _far_above(ordered, counts, values) if len(values) >= _LEAST_FOR_OUTLIERS else []
        if len(ordered) < len(counts):
            words = sorted(counts.keys() - {text for _, text in ordered})
            far += [Outlier(values.index(word), "a number", extreme=False) for word in words[:2]]
        return far or _rare_choices(counts, values)

    def summary(self, max_chars: int = 120, *, names: bool = False) -> str:
        """A range, or the commonest values. Empty if they hardly repeat, as ids don't, unless they are `names`."""
        distinct = len(self._counts)
        if self._ends and (distinct > 3 or self._partial):
            return f"{_bare(self._ends[0][1])} to {_bare(self._ends[1][1])}"
        commonest = self._counts.most_common(200 if names else 8)
        if not names and distinct > _MAX_CHOICES and (self._partial or commonest[0][1] < max(3, self.total / 8)):
            return ""
        counted = (
            excerpt(_bare(value), 120) + (f" ×{count}" if count > 1 and not self._partial else "")
            for value, count in commonest
        )
        return listing(counted, distinct, max_chars) + (", among others" if self._partial else "")

    @property
    def total(self) -> int:
        return self._counts.total()

    @property
    def distinct(self) -> int:
        return len(self._counts)

    def sample(self) -> list[str]:
        return list(islice(self._counts, 10))


def _bare(value: str) -> str:
    return value.strip("\"':" if _BRACKETED.search(value) else "\"':()[]{}") or value


def _far_above(ordered: list[tuple[float, str]], counts: Counter[str], values: Sequence[str]) -> list[Outlier]:
    """The few numbers above the highest wide gap."""
    above = 0
    for place in range(len(ordered) - 1, 0, -1):
        above += counts[ordered[place][1]]
        if above > max(1, len(values) // 10):
            break
        below, below_text = ordered[place - 1]
        if ordered[place][0] > _FAR * max(below, 0 if below > 0 else 1):
            usual = _bare(below_text) if place == 1 else f"{_bare(ordered[0][1])} to {_bare(below_text)}"
            return [Outlier(values.index(text), usual, extreme=True) for _, text in ordered[: place - 1 : -1][:3]]
    return []


def _rare_choices(counts: Counter[str], values: Sequence[str]) -> list[Outlier]:
    if len(counts) > _MAX_CHOICES or len(values) < (20 if len(counts) == 2 else 50):
        return []
    rare = [value for value, count in counts.items() if count <= max(1, len(values) // 100)]
    if len(rare) > 2:
        return []
    usual = ", ".join(excerpt(_bare(value), 40) for value, _ in counts.most_common(3) if value not in rare)
    return [Outlier(values.index(value), usual, extreme=False) for value in rare]
