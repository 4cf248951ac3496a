"""Chooses the observations that bear on a job's entries, for a model to read beside them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import Block, Observation

_MOST_CHARS = 10_000
_LINE_CHARS = 60
"""What an observation takes besides its text."""
_NEWEST = 5
_SEARCHED = 2_000
_ENTRY_CHARS = 2_000
_KEY = re.compile(r"(?=([\u3040-\u9fff]{2}))|(\w*\d[\w-]*|\w{4,6})\w*")
"""Two characters of Chinese or Japanese, an identifier, or the start of a word."""


def related_observations(blocks: Sequence[Block], entries: Iterable[Entry]) -> tuple[Observation, ...]:
    """The newest few, then those that share the rarest words with the entries. The most relevant come first."""
    log = [each for block in blocks[-_SEARCHED:] for each in block.observations][-_SEARCHED:]
    if len(log) <= _NEWEST:
        return tuple(log)
    said = _keys("\n".join(entry.content[:_ENTRY_CHARS] for entry in entries))
    holders: dict[str, list[int]] = defaultdict(list)
    for number, each in enumerate(log):
        for key in _keys_once(each.text) & said:
            holders[key].append(number)
    # Whole numbers, whose sum does not depend on a set's order: a replay must make the same job.
    scores = [0] * len(log)
    for numbers in holders.values():
        for number in numbers:
            scores[number] += len(log) // len(numbers)
    older = sorted((n for n in range(len(log) - _NEWEST) if scores[n]), key=lambda n: (scores[n], n), reverse=True)
    chosen, room = [], _MOST_CHARS
    for number in [*range(len(log))[-_NEWEST:], *older]:
        if (chars := len(log[number].text) + _LINE_CHARS) <= room:
            chosen.append(number)
            room -= chars
    return tuple(log[number] for number in chosen)


def _keys(text: str) -> frozenset[str]:
    distinct = " ".join(set(text.lower().split()))  # A log has few words, many times each.
    return frozenset(pair or word for pair, word in _KEY.findall(distinct))


_keys_once = lru_cache(maxsize=4 * _SEARCHED)(_keys)
