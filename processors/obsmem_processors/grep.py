"""Finds text whatever its letter case and spacing, in time that grows only with the length of the two.

A pattern with optional spaces between its letters would take the product of the lengths, and hold the GIL throughout.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_WINDOW_CHARS = 1 << 16
_SPACES = re.compile(r"\s*+")
# The letters that `lower` would make two, or would leave apart from another form of themselves.
_VARIANTS = (("İ", "i"), ("ı", "i"), ("ſ", "s"), ("µ", "μ"), ("Σ", "σ"), ("ς", "σ"))


class Extent(NamedTuple):
    start: int
    end: int


class Grep:
    def __init__(self, text: str, wanted: str) -> None:
        self._text = text
        self._letters = _letters(text, 0, len(text))
        self._wanted = _letters(wanted, 0, len(wanted))
        self._position = self._letters_before = 0

    def __iter__(self) -> Iterator[Extent]:
        position = 0
        while hit := self.next_hit(position):
            yield hit
            position = hit.end

    def next_hit(self, position: int) -> Extent | None:
        """The first hit that starts at `position` or later. `position` must lie after the start of the last hit."""
        self._letters_before += len(_letters(self._text, self._position, position))
        self._position = position
        if not self._wanted or (found := self._letters.find(self._wanted, self._letters_before)) < 0:
            return None
        start = self._after_spaces(self._after_letters(position, found - self._letters_before))
        self._position, self._letters_before = start, found
        return Extent(start, self._after_letters(start, len(self._wanted)))

    def _after_letters(self, position: int, count: int) -> int:
        while count:
            start = self._after_spaces(position)
            position = start + min(count, _WINDOW_CHARS)
            count -= sum(map(len, self._text[start:position].split()))
        return position

    def _after_spaces(self, position: int) -> int:
        spaces = _SPACES.match(self._text, position)
        return spaces.end() if spaces else position


def _letters(text: str, start: int, end: int) -> str:
    """One lower-case character for each that is not a space."""
    parts = []
    for first in range(start, end, _WINDOW_CHARS):
        part = "".join(text[first : min(first + _WINDOW_CHARS, end)].split())
        for variant, plain in () if part.isascii() else _VARIANTS:
            part = part.replace(variant, plain)
        parts.append(part.lower())
    return "".join(parts)
