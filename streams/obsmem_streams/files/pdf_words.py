"""Gets a page's words from PDFium, line by line, each with its place."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from math import pi
from typing import NamedTuple

from pypdfium2 import raw

BREAK_IN_WORD = "\ufffe"

_HYPHENS = "\x02\ufffe"  # What PDFium gives for a hyphen that ends a line.
_PIECE = re.compile(rf"[^\s{_HYPHENS}]+[{_HYPHENS}]?|\n")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066a-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PLAIN = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\xad": "-", "\uf0b7": "•", "\x02": BREAK_IN_WORD}
)


class Word(NamedTuple):
    """Its place is given as if the page were turned, and for Arabic or Hebrew mirrored, to read from left to right."""

    text: str
    left: float = 0
    right: float = 0
    bottom: float = 0
    size: float = 0
    turns: int = 0


def words_by_line(page: object) -> Iterator[list[Word]]:
    letters = "".join(chr(raw.FPDFText_GetUnicode(page, index)) for index in range(raw.FPDFText_CountChars(page)))
    line: list[Word] = []
    for piece in _PIECE.finditer(letters + "\n"):
        if piece[0] != "\n":
            line += _words(page, piece[0], piece.start())
        if line and piece[0][-1] in "\n" + _HYPHENS:
            yield _from_the_right(line) if 2 * sum(map(_reads_leftwards, line)) > len(line) else line
            line = []


def _words(page: object, text: str, start: int) -> list[Word]:
    """PDFium may put no space between two cells. Such a word is wider than its letters can be."""
    word = _word(page, text, start)
    if len(text) < 2 or word.right - word.left <= word.size * (len(text) * (0.7 if text.isdigit() else 1) + 0.5):
        return [word]
    boxes = [_box(page, start + offset, word.turns) for offset in range(len(text))]
    cuts = [0, *(n for n in range(1, len(text)) if boxes[n][0] - boxes[n - 1][1] > word.size), len(text)]
    return [_word(page, text[first:last], start + first) for first, last in pairwise(cuts)]


def _word(page: object, text: str, start: int) -> Word:
    turns = round(raw.FPDFText_GetCharAngle(page, start) / (pi / 2)) % 4
    if is_leftwards := _RIGHT_TO_LEFT.search(text):
        boxes = [_box(page, start + offset, turns) for offset in range(len(text))]
    else:
        boxes = [_box(page, start, turns), _box(page, start + len(text) - 1, turns)]
    if is_leftwards and not any(map(str.isdigit, text)):  # PDFium gives such letters in either order.
        text = "".join(text[offset] for offset in sorted(range(len(text)), key=lambda each: -boxes[each][0]))
    # A letter beyond the first 65,536 comes as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_PLAIN)
    _, _, bottom, top = boxes[0]
    return Word(text, min(box[0] for box in boxes), max(box[1] for box in boxes), bottom, top - bottom, turns)


def _box(page: object, index: int, turns: int) -> tuple[float, float, float, float]:
    raw.FPDFText_GetLooseCharBox(page, index, box := raw.FS_RECTF())
    left, right, bottom, top = box.left, box.right, box.bottom, box.top
    for _ in range(turns):
        left, right, bottom, top = -top, -bottom, left, right
    return left, right, bottom, top


def _reads_leftwards(word: Word) -> bool:
    return _RIGHT_TO_LEFT.search(word.text) is not None


def _from_the_right(line: list[Word]) -> list[Word]:
    """Orders a line's words from right to left. A run of Latin words keeps its own order."""
    mirrored = sorted((word._replace(left=-word.right, right=-word.left) for word in line), key=lambda each: each.left)
    ordered: list[Word] = []
    for is_latin, run in groupby(mirrored, lambda word: word.text[0].isascii() and word.text[0].isalpha()):
        words = list(run)
        ordered += (
            [words[0]._replace(text=" ".join(e.text for e in words[::-1]), right=words[-1].right)]
            if is_latin
            else words
        )
    return ordered
