"""One field across many records, and true ways to say in brief what it holds."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import filterfalse, islice, takewhile

from obsmem_processors.digest import times
from obsmem_processors.digest.contrast import numbers
from obsmem_processors.digest.text import BREAK, excerpt, short_ids, zeroed
from obsmem_processors.scanning import finder

ABSENT = "(none)"

_is_id_label = finder(
    r"(?:^|[^a-z])(?i:[ptugn]?id|port|seq|line|thread|version|no|index|key|hash)\W*$|[a-z](?:I[dD]|Port|Version)\W*$"
)
_is_measure_label = finder(
    r"(?i)time|took|laten|durat|elaps|\brt\b|\bin\b|after|_m?s\b|mem|heap|rss|size|lag|depth|us(?:ed|age)|free|queue"
    r"|load|cpu|temp|rate|pct|percent|amount|price|cost|value|conn|restart|bytes"
)
_TIME_LABEL = re.compile(r"(?i:stamp|date|^time$|^ts?$|(?:start|end|event)_?time|created|updated|_at$)|[a-z]At$")
_JOINT = re.compile(r"([/:])")
_NOT_JOINTS = bytes(set(range(256)) - set(b"/:\n"))
_WHOLE = re.compile(r"\d+/\d+|.*\d\d:\d\d.*|.*::.*|\d{4}/\d\d/\d\d")
_ID_PART = re.compile(
    r"(?<![A-Za-z0-9])(?:[0-9a-f]+(?:-[0-9a-f]+){2,}|0x[0-9a-f]+|(?=[a-z]*\d+[a-z])[0-9a-z]{5,}(?![A-Za-z0-9]))|(?<=_)-\d+|\d+"
)
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"[-+]?[\d.,]+\D{0,3}")
_WORDY = re.compile(r"[^\W\d]{2}")
_IDS = re.compile(r"\*(?:[-_.:]*\*)+|(?<= ) +\*")
_INNER_BRACKETS = str.maketrans("<>", "‹›")
_FEW = 4
_MOST_PIECES = 12
_MOST_SHAPED = 3_000


class Column:
    def __init__(self, label: str, values: list[str], *, is_id: bool = False) -> None:
        self.label = label
        self.values = values
        """One for each record, and empty where it has none."""
        self.counts = Counter(values)
        self.is_id = is_id or _is_id_label(label)
        self.story = ""
        """How it changed in time, once that is found."""

    @cached_property
    def sizes(self) -> dict[str, float]:
        """Empty unless it holds numbers or dates that can be put in order."""
        values = [] if self.is_id else list(filter(None, self.counts))
        if not values or not any(char.isdigit() for char in values[0][:3] + values[-1][:3]):
            return {}
        if self.is_time:
            return {value: at for value in values if (at := times.seconds(value)) is not None}
        return numbers.sizes(values)

    @cached_property
    def is_time(self) -> bool:
        example = next(filter(None, self.counts), "")
        if len(example) < 8:
            return False
        if times.EPOCH.fullmatch(example):  # It may as well be a number of bytes.
            return bool(_TIME_LABEL.search(self.label))
        return bool(times.DAY.fullmatch(example) or times.TIME.fullmatch(example))

    @cached_property
    def is_measure(self) -> bool:
        """A number that says how much, by its unit or its name."""
        example = next(iter(self.sizes), "")
        return bool(example) and not self.is_time and (example[-1].isalpha() or _is_measure_label(self.label))

    def range_of(self, values: Iterable[str]) -> str:
        known = self.sizes if values is self.counts else list(filter(self.sizes.__contains__, values))
        if not known:
            return "no number"
        low, high = min(known, key=self.sizes.__getitem__), max(known, key=self.sizes.__getitem__)
        if self.is_time:
            return str(times.TimeRange(low, high, is_ordered=True)).removeprefix("at ")
        return numbers.spelled_range(low, high)

    def pieces(self) -> "list[str | Column]":
        """Paths, addresses and `name:value` are compared part by part, if all have the same parts."""
        example = self.values[0]
        if len(self.counts) == 1:
            return [example]
        if not 0 < example.count("/") + example.count(":") <= _MOST_PIECES or _WHOLE.fullmatch(example):
            return [self]
        joints = "\n".join(self.counts).encode(errors="replace").translate(None, _NOT_JOINTS).split(b"\n")
        if len(joints) != len(self.counts) or joints.count(joints[0]) != len(joints):
            return [self]
        layout = _JOINT.split(example)
        flat, width = ":".join(self.values).replace("/", ":").split(":"), len(layout) // 2 + 1
        pieces: list[str | Column] = []
        label = self.label
        for place, part in enumerate(layout):
            if place % 2 or (values := flat[place // 2 :: width]).count(part) == len(values):
                pieces.append(part)
                label = part if part[:1].isalpha() else label
            else:
                follows_name = place > 1 and ("." in layout[place - 2] or layout[place - 1] == "/")
                pieces.append(Column(label, values, is_id=follows_name and part.isdigit()))
        return pieces

    def summary(self, room: int, *, names: bool = False) -> str:
        """In about `room` characters. Values that hardly repeat are listed only if they are wanted as `names`."""
        counts = self.counts
        if len(counts) == 1:
            return spelled(self.values[0], 400)
        if self.story:
            return f"<{self.story}>"
        is_wordy = len(counts) <= max(4 * _FEW, room // 8) and not _DIGIT.search("".join(counts))
        uses = max(counts.values())
        if not room and not is_wordy:
            if 4 * uses > len(self.values) > 20 and not self.sizes and _WORDY.search(counts.most_common(1)[0][0]):
                return f"<{value_counts(counts, 1)}>"
            return "<*>" if _NUMBER.fullmatch(self.values[0]) else self._shapes(room) or self._start()
        if self.sizes:
            return self._numbers(names=names)
        repeats = uses >= max(2, len(self.values) / 8)
        if len(counts) > 4 * _FEW and not (is_wordy or names) and (shapes := self._shapes(room)):
            return shapes
        if is_wordy or names or ((len(counts) <= _FEW or repeats) and not self.is_filler):
            folder = _shared_start(counts).rpartition("/")[0] if self.values[0].count("/") > 2 else ""
            if len(folder) > 16:
                counts = Counter({value[len(folder) + 1 :]: count for value, count in counts.items()})
                return f"{folder}/<{value_counts(counts, max(room, 80))}>"
            return f"<{value_counts(counts, max(room, 60 * _FEW * (is_wordy or len(counts) <= _FEW)))}>"
        if room and 20 * uses >= len(self.values) > 2 * len(counts):
            return f"<{value_counts(counts, room)}>"
        return self._shapes(room) or self._start()

    @property
    def is_filler(self) -> bool:
        """Ids that differ in every record."""
        return self.is_id and len(self.counts) == len(self.values) > 2

    def _numbers(self, *, names: bool) -> str:
        counts = self.counts
        if len(counts) <= (2 * _FEW if names else 2) and max(map(len, counts)) < 12:
            return f"<{value_counts(counts, 200)}>"
        others = Counter({value: counts[value] for value in filterfalse(self.sizes.__contains__, counts)})
        spread = self.range_of(counts)
        return f"<{spread}, and {value_counts(others, 60)}>" if others else f"<{spread}>"

    def _shapes(self, room: int) -> str:
        """The few forms that many different values have, with their ids as stars. Empty if there are many."""
        if len(self.counts) > _MOST_SHAPED or not _WORDY.search(_ID_PART.sub("*", " ".join(islice(self.counts, 3)))):
            return ""
        rough = Counter(zeroed("\0".join(self.values)).split("\0"))
        if rough.total() != len(self.values) or "*" in self.values[0]:
            return ""
        shaped = _IDS.sub("*", _ID_PART.sub("*", "\0".join(rough))).split("\0")
        shapes: Counter[str] = Counter()
        for shape, count in zip(shaped, rough.values(), strict=True):
            shapes[shape] += count
        if len(shapes) == 1:
            return f"<{spelled(shaped[0], 200).translate(_INNER_BRACKETS)}>"
        repeated = Counter({shape: count for shape, count in shapes.items() if count > 1})
        if len(shapes) > _FEW * (1 + bool(room)) or not all(map(_WORDY.search, repeated)):
            return ""
        once = {text for text, shape in zip(rough, shaped, strict=True) if shape not in repeated}
        alone = Counter(value for value in (self.counts if once else ()) if zeroed(value) in once)
        return f"<{value_counts(repeated + alone, 60 * _FEW)}>"

    def _start(self) -> str:
        start = re.sub(r"[^/:_ -]*$", "", _shared_start(self.counts))
        return f"<{start.translate(_INNER_BRACKETS)}*>"


Part = str | Column
"""Of a counted line: what all its records have, or what varies."""


def _shared_start(values: Collection[str]) -> str:
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(min(values)[:200], max(values), strict=False))
    return "".join(char for char, _ in alike)


def value_counts(counts: Counter[str], room: int) -> str:
    """The commonest values with their counts, and how many others there are."""
    ordered = counts.most_common()
    shown: list[str] = []
    for value, count in ordered:
        text = spelled(value, 120).translate(_INNER_BRACKETS) + (f" ×{count}" if count > 1 else "")
        if (room := room - len(text) - 2) < 0 and shown and len(shown) < len(ordered) - 1:
            break
        shown.append(text)
    if rest := ordered[len(shown) :]:
        each = f" ×{rest[0][1]} each" if rest[0][1] == rest[-1][1] > 1 else ""
        shown.append(f"{len(rest):,} others{each}")
    return ", ".join(shown)


def spelled(value: str, max_chars: int) -> str:
    return excerpt(short_ids(value[: 4 * max_chars]).replace("\n", BREAK), max_chars) if value else ABSENT


def say(parts: Sequence[Part], room: int, *, names: bool = False) -> str:
    return "".join(
        part if isinstance(part, str) else part.summary(room, names=names and not part.is_filler) for part in parts
    )
