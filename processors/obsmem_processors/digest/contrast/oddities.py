"""The few values of a column that are unlike the rest."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress
from operator import sub
from typing import NamedTuple

from obsmem_processors.digest.contrast.columns import Column, value_counts
from obsmem_processors.digest.text import zeroed

LEAST_PEERS = 8

_WORD = re.compile(r"[^\W\d_]{3,}(?<!\d)")
_WITH_DIGITS = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d)[0-9a-z]{4,}")
_MOST_RARE = 6
_MOST_TEXTS = 20_000
_FAR = 3
"""A gap this many times the spread of the other values sets a number apart."""


class Oddity(NamedTuple):
    values: Sequence[str]
    usual: str
    strength: float
    """From 0 to 1."""


def oddities(column: Column) -> list[Oddity]:
    if len(column.values) < LEAST_PEERS or len(column.counts) == 1:
        return []
    found = [] if column.story else list(_far_numbers(column)) if column.sizes else []
    if column.sizes and len(column.sizes) < len(column.counts):
        words = [value for value in column.counts if value not in column.sizes]
        if _are_few(sum(map(column.counts.__getitem__, words)), column):
            found += (Oddity([word], column.range_of(column.sizes), 0.7) for word in words[:_MOST_RARE])
    if found or (column.sizes and len(column.counts) > 4):
        return found
    return list(_rare_choices(column)) or list(_gaps(column)) or list(_new_words(column))


def _are_few(records: int, column: Column) -> bool:
    return records <= max(1, len(column.values) // 10)


def _far_numbers(column: Column) -> Iterator[Oddity]:
    """The numbers beyond a wide gap at either end. A narrow gap is enough next to zero, or across it."""
    ordered = sorted(column.sizes, key=column.sizes.__getitem__)
    sizes = list(map(column.sizes.__getitem__, ordered))
    if len(sizes) < 2:
        return
    widest = max(map(sub, sizes[1:], sizes))
    if widest <= (sizes[-1] - sizes[0]) / (8 if sizes[0] > 0 else 21) and widest < sizes[-1] / 2:
        return  # The usual case, told quickly.
    for is_high in (False,) if column.label.lower() == "age" else (True, False):  # What is new is news.
        end = ordered[::-1] if is_high else ordered
        opposite, beyond, cut = column.sizes[end[-1]], 0, 0
        for place in range(1, len(end)):
            beyond += column.counts[end[place - 1]]
            is_few = _are_few(beyond, column) and place <= 50
            if not is_few and not (is_high and column.is_measure and 3 * beyond <= len(column.values)):
                break
            outer, inner = column.sizes[end[place - 1]], column.sizes[end[place]]
            gap, spread = abs(outer - inner), abs(inner - opposite)
            if not is_few:  # Many may be slow, as when one of several servers is.
                cut = place if outer > _FAR * inner > 0 and gap > spread and len(column.values) >= 50 else cut
                continue
            matters = column.is_time or gap >= min(abs(outer), abs(inner)) / 2
            crosses = outer <= 0 < inner and len(column.values) >= 20 and gap > spread / 20 and (outer < 0 or inner > 1)
            if (gap > _FAR * spread and matters and (spread or not column.is_time)) or crosses:
                cut = place
        # Beside a column of zeros, many different numbers are a long tail.
        if cut and not (cut > 5 and column.sizes[end[cut]] == 0 and len(end) == cut + 1):
            outer, inner = column.sizes[end[cut - 1]], column.sizes[end[cut]]
            strength = 1.0 if column.is_measure or abs(outer - inner) > 20 * abs(inner - opposite) else 0.6
            yield Oddity(end[:cut], column.range_of(end[cut:]), strength)
            ordered = ordered[:-cut]


def highest(column: Column) -> list[str]:
    """The greatest values, if they are many times the median. This finds a long tail, which no gap sets apart."""
    if column.is_time or len(column.sizes) < LEAST_PEERS or column.label.lower() == "age":
        return []
    ordered = sorted(filter(column.sizes.__contains__, column.values), key=column.sizes.__getitem__)
    middle = column.sizes[ordered[len(ordered) // 2]]
    return [value for value in dict.fromkeys(ordered[:-4:-1]) if column.sizes[value] > 8 * middle >= 0]


def _rare_choices(column: Column) -> Iterator[Oddity]:
    """A few values that are much rarer than all the others. A long tail has none."""
    if 3 * len(column.counts) > len(column.values) + 1:
        return
    ordered = column.counts.most_common()
    for cut in range(max(1, len(ordered) - _MOST_RARE), len(ordered)):
        common, rare = ordered[:cut], ordered[cut:]
        if common[-1][1] >= 5 * rare[0][1] and _are_few(sum(count for _, count in rare), column):
            usual = value_counts(Counter(value for value, _ in common), 50)
            strength = (0.8 if cut == 1 else 0.6 if cut < 8 else 0.4) * (0.6 if column.is_id else 1)
            yield from (Oddity([value], usual, strength) for value, _ in rare)
            return


def _gaps(column: Column) -> Iterator[Oddity]:
    """The empty value, if only a few records lack this field."""
    if (absent := column.counts[""]) and 20 * absent <= len(column.values):
        yield Oddity([""], "given", 0.6)


def _new_words(column: Column) -> Iterator[Oddity]:
    """Among names or sentences that are made of the same words, those that bring their own."""
    if column.is_id or not 20 <= len(column.counts) <= _MOST_TEXTS or column.is_time:
        return
    if not _WORD.search(_WITH_DIGITS.sub("", column.values[0] + " " + column.values[-1])):
        return
    texts = zeroed("\0".join(column.values)).lower().split("\0")
    forms = Counter(texts)
    if len(forms) == 1 or len(texts) != len(column.values):
        return
    words = {form: set(_WORD.findall(_WITH_DIGITS.sub("", form))) for form in forms}
    uses = Counter(chain.from_iterable(words[form] for form, count in forms.items() for _ in range(min(count, 3))))
    new = {word for word, count in uses.items() if count <= 2}
    odd = {form for form in forms if not new.isdisjoint(words[form])}
    if len(new) < len(uses) and len(odd) <= min(2 * _MOST_RARE, len(column.values) / 20):
        yield from (Oddity([value], "", 0.62) for value in compress(column.values, map(odd.__contains__, texts)))
