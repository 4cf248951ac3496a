"""Says once what several lines share, with what differs between them in angle brackets."""

import re
from collections.abc import Sequence
from functools import lru_cache

from obsmem_processors.digest import quantity, without_times, zeroed
from obsmem_schemas.observations import Observation
from obsmem_schemas.subjects import Varying

# It starts with a plain set of characters, which `re` finds twice as fast as alternatives.
_BETWEEN_WORDS = re.compile(r'([\s={}\[\]()|,"](?<!,(?=\d))(?:[\s={}\[\]()|"]|,(?!\d)|(?<="):)*)')
_COUNTER = re.compile(r"(?i)\b(seq|sequence|uptime|age|tick|heartbeat)\b[\"=: #]{1,3}\d\w*(?![\w:-])")
_MOMENT = re.compile(r"(?<![\w.,])1?\d?\d(?:\.\d+)? ?ms\b|(?<=ms)[\"=: ]{1,3}1?\d?\d(?:\.\d+)?(?![\w.])")
_DIGIT = re.compile(r"\d")
_LISTED = 8
_LISTED_OF_MANY = 3
_NEAR = 0.1
_REMEMBERED = 4_096
"""Each new line is compared with the same lines of the log again and again."""


@lru_cache(maxsize=_REMEMBERED)
def timeless(text: str) -> str:
    """The text without times, running counters and durations under 200 ms, which change although nothing happened."""
    return without_times(_COUNTER.sub(r"\1", _MOMENT.sub("", text) if "ms" in text else text))


def split_words(line: Observation) -> list[str]:
    """The line's latest text, split into words and the separators between them."""
    return list(_split(line.state.latest if line.state and line.state.latest else line.text))


@lru_cache(maxsize=_REMEMBERED)
def _split(text: str) -> tuple[str, ...]:
    return tuple(_BETWEEN_WORDS.split(text))


def frame_of(text: str) -> str:
    """The text with each word that has a digit masked. Only lines with the same frame are merged."""
    return _frame(zeroed(text))


@lru_cache(maxsize=_REMEMBERED)
def _frame(text: str) -> str:
    words = _BETWEEN_WORDS.split(text)
    return "".join([word if word.isalpha() or not _DIGIT.search(word) else "\0" for word in words])


def varying_in(lines: Sequence[Observation]) -> dict[int, Varying]:
    """`lines` are oldest first, and have the same frame."""
    earlier = [line.state.varying or {} if line.state else {} for line in lines]
    marked = {place for each in earlier for place in each}
    varying = {}
    for place, column in enumerate(zip(*map(split_words, lines), strict=True)):
        if place in marked or (place % 2 == 0 and len(set(column)) > 1):
            varying[place] = _joined([each.get(place, word) for each, word in zip(earlier, column, strict=True)])
    return varying


def with_values(words: Sequence[str], varying: dict[int, Varying], *, mark_last: bool) -> str:
    return "".join(_shown(varying[n], mark_last) if n in varying else word for n, word in enumerate(words))


def says_the_same(new: Observation, old: Observation) -> bool:
    """Whether `new` differs only in its times, or by a little in a number that `old` shows to be ever moving."""
    words, old_words = split_words(new), split_words(old)
    moving = (old.state and old.state.varying) or {}
    own = (new.state and new.state.varying) or {}
    if len(words) == len(old_words):
        for place, slot in moving.items():
            seen = own[place].ends or own[place].values if place in own else [words[place]]
            if slot.more and all(_is_near(each, old_words[place]) for each in seen):
                words[place], own = old_words[place], {n: each for n, each in own.items() if n != place}
    usual = timeless("".join(old_words))
    others = ([*words[:place], slot.values[0], *words[place + 1 :]] for place, slot in own.items())
    return all(timeless("".join(each)) == usual for each in (words, *others))


def _joined(column: Sequence[Varying | str]) -> Varying:
    slots = [each for each in column if isinstance(each, Varying)]
    said = [value for each in column for value in ([each] if isinstance(each, str) else each.values)]
    values = list(dict.fromkeys(reversed(said)))[::-1]
    more = len(values) > _LISTED or any(slot.more for slot in slots)
    if not more:
        return Varying(values=tuple(values))
    ends = None
    if all(slot.ends or not slot.more for slot in slots):
        numbers = [*values, *(end for slot in slots for end in slot.ends or ())]
        sizes = [(size, each) for each in numbers if (size := quantity(each)) is not None]
        ends = (min(sizes)[1], max(sizes)[1]) if len(sizes) == len(numbers) else None
    return Varying(values=tuple(values[-_LISTED_OF_MANY:]), more=True, ends=ends)


def _shown(slot: Varying, mark_last: bool) -> str:
    *earlier, last = slot.values
    if all(without_times(value) != value and ":" in value for value in slot.values):
        return "<*>"
    last = f"last {last}" if mark_last else last
    if slot.ends:
        return f"<{slot.ends[0]} to {slot.ends[1]}{f', {last}' * mark_last}>"
    return f"<{', '.join(['…'] * slot.more + earlier)}, {last}>"


def _is_near(word: str, other: str) -> bool:
    size, usual = quantity(word), quantity(other)
    return size is not None and usual is not None and abs(size - usual) <= _NEAR * abs(usual)
