"""A PDF has only words in places. This finds its paragraphs, headings and table rows from their sizes and gaps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from obsmem_streams.files.markdown import heading, joined, table

BREAK_IN_WORD = "\ufffe"

# Distances are in heights of a line's letters.
_CELL_GAP = 1.0
_LARGER = 1.15
_PARAGRAPH_GAP = 1.25
_HEADING_CHARS = 150
_LEAST_COLUMN = 10
_NEAR_LINES = 4
_ITEM = re.compile(
    r"(?:[-–•●◦▪■*]|\(\w{1,4}\)|\w{1,2}\)|\d{1,2}(?:\.\d+)*\.|\d{1,2}(?:\.\d+)+)\s+(?![a-z]+\b[^;]*$)|[•●◦▪■]"
)
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_BROKEN_WORD = re.compile(rf"(\w*){BREAK_IN_WORD}(\w*)")


class Word(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    size: float


class Line:
    def __init__(self, words: Sequence[Word]) -> None:
        self.text = " ".join(word.text for word in words)
        self.size = median(word.size for word in words)
        self.bottom = median(word.bottom for word in words)
        self.left = min(min(word.left, word.right) for word in words)
        self.right = max(max(word.left, word.right) for word in words)
        self.opening = abs(words[0].right - words[0].left) if self.text[0].isascii() else self.size
        """The room that its first word would have needed on the line before."""
        self.cells = [words[0].text]
        gaps = [max(after.left - before.right, before.left - after.right) for before, after in pairwise(words)]
        # Justified text may have wide gaps too, but then all are alike.
        is_justified = len(gaps) > 2 and max(gaps) < min(1.2 * min(gaps), 2 * self.size)
        are_figures = 2 * sum(word.text[-1].isdigit() for word in words) > max(len(words), 4)
        for gap, word in zip(gaps, words[1:], strict=True):
            if (gap > _CELL_GAP * self.size and not is_justified) or (are_figures and gap > self.size / 3):
                self.cells.append(word.text)
            else:
                self.cells[-1] += f" {word.text}"
        if len(self.cells) == 2 and _ITEM.match(f"{self.cells[0]} X"):
            self.cells = [self.text]


def usual_size(pages: Sequence[Sequence[Line]]) -> float:
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[round(line.size, 1)] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def laid_out(pages: Sequence[Sequence[Line]], size: float) -> Iterator[str]:
    """The text of each page, with a paragraph on each line."""
    spellings = set(re.findall(r"\w+(?:-\w+)?", " ".join(line.text for lines in pages for line in lines).lower()))

    def mended(word: re.Match[str]) -> str:
        """A hyphen at a line's end stays if the document has the word so elsewhere, or it joins names or numbers."""
        start, end = word[1], word[2]
        stays = f"{start}-{end}".lower() in spellings or not (start[-1:].islower() and end[:1].islower())
        return f"{start}-{end}" if stays else start + end

    for lines in pages:
        text = joined(_blocks(lines, size))
        yield _BROKEN_WORD.sub(mended, text) if BREAK_IN_WORD in text else text


def _blocks(lines: Sequence[Line], size: float) -> Iterator[str]:
    for is_table, run in groupby(range(len(lines)), lambda place: _is_row(lines, place)):
        own = [lines[place] for place in run]
        if is_table:
            # An empty cell leaves no trace, so only rows of one length are known to share their columns.
            is_regular = len({len(line.cells) for line in own}) == 1
            yield table([line.cells for line in own]) if is_regular else "\n".join(table([e.cells]) for e in own)
            continue
        for paragraph in _paragraphs(own):
            text = paragraph[0].text + "".join(_joint(a.text, b.text) + b.text for a, b in pairwise(paragraph))
            is_heading = paragraph[0].size > _LARGER * size and len(text) <= _HEADING_CHARS and text[-1] not in ".,;。"
            yield heading(text) if is_heading and any(map(str.isalpha, text)) else text


def _is_row(lines: Sequence[Line], place: int) -> bool:
    cells = len(lines[place].cells)
    return cells > 1 and any(
        len(each.cells) > 1 for each in (*lines[max(place - 1, 0) : place], *lines[place + 1 : place + 2])
    )


def _paragraphs(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    steps = sorted(step for a, b in pairwise(lines) if b.size and (step := (a.bottom - b.bottom) / b.size) > 0.5)
    spacing = min(steps[len(steps) // 4], 2.2) if len(steps) > 3 else 1.3
    start = 0
    for place in range(1, len(lines)):
        if not _runs_on(lines, place, spacing):
            yield lines[start:place]
            start = place
    yield lines[start:]


def _runs_on(lines: Sequence[Line], place: int, spacing: float) -> bool:
    """Whether the line before was ended only by the margin."""
    before, line = lines[place - 1], lines[place]
    if before.text.endswith(BREAK_IN_WORD):
        return True
    if not line.size or not 1 / _LARGER < before.size / line.size < _LARGER or _ITEM.match(line.text):
        return False
    step = (before.bottom - line.bottom) / line.size
    is_unfinished = before.text[-1] not in ".!?:。" and line.text[0].islower()
    if step > _PARAGRAPH_GAP * spacing or step < -0.5:
        return is_unfinished and (step < 0 or step < 2 * spacing)
    near = lines[max(place - _NEAR_LINES, 0) : place + _NEAR_LINES]
    margin = max(each.right for each in [before, *near] if abs(each.left - before.left) < 4 * line.size)
    is_full = before.right + line.opening + 1.5 * line.size > margin > before.left + _LEAST_COLUMN * line.size
    return is_unfinished or step < 0.5 or (is_full and not (_is_labelled(line) and _is_labelled(before)))


def _is_labelled(line: Line) -> bool:
    return ": " in line.text[:30]


def _joint(before: str, after: str) -> str:
    is_unspaced = _UNSPACED.match(before[-1]) and _UNSPACED.match(after)
    return "" if is_unspaced or before.endswith(BREAK_IN_WORD) or re.search(r"\w-$", before[-2:]) else " "
