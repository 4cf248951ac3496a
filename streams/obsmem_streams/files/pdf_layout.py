"""A PDF has only words in places. This finds its paragraphs, headings and table rows from their sizes and gaps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median

from obsmem_streams.files.markdown import heading, join_blocks, table
from obsmem_streams.files.pdf_words import BREAK_IN_WORD, Word

# Distances are in heights of a line's letters.
_CELL_GAP = 1.0
_LARGER = 1.15
_PARAGRAPH_GAP = 1.25
_LEAST_COLUMN = 10
_NEAR_LINES = 4
_HEADING_CHARS = 150
_BULLETS = "•●◦▪■"
_ITEM = re.compile(rf"(?:[-–*]|\(\w{{1,4}}\)|\w{{1,2}}[.)]|\d{{1,2}}(?:\.\d+)+\.?)\s|[{_BULLETS}]")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_BROKEN_WORD = re.compile(rf"(\w{{0,40}}){BREAK_IN_WORD}(\w*)")


class PageLine:
    def __init__(self, words: Sequence[Word]) -> None:
        self.text = " ".join(word.text for word in words)
        self.size = median(word.size for word in words)
        self.bottom = median(word.bottom for word in words)
        self.left, self.right = min(word.left for word in words), max(word.right for word in words)
        self.turns = words[0].turns
        self.opening = self.size if _UNSPACED.match(self.text) else words[0].right - words[0].left
        """The room that its first word would have needed on the line before."""
        self.cells = _cells(words, self.size)


def laid_out(pages: Sequence[Sequence[PageLine]]) -> Iterator[str]:
    """The text of each page, with a paragraph on each line."""
    every = [line for lines in pages for line in lines]
    spellings = set(re.findall(r"\w+(?:-\w+)?", " ".join(line.text for line in every).lower()))
    sizes: Counter[float] = Counter()
    for line in every:
        sizes[round(line.size, 1)] += len(line.text) * (1 if line.cells[1:] else 10)  # Tables are often set smaller.
    usual_size = max(sizes, key=sizes.__getitem__, default=0)

    def mended(word: re.Match[str]) -> str:
        """Joins a word that was broken at a line's end.

        The hyphen stays in a name, a number, or a word spelt so elsewhere.
        """
        start, end = word[1], word[2]
        stays = f"{start}-{end}".lower() in spellings or not (start[-1:].islower() and end[:1].islower())
        return f"{start}-{end}" if stays else start + end

    for lines in pages:
        text = join_blocks(_blocks(lines, usual_size))
        yield _BROKEN_WORD.sub(mended, text) if BREAK_IN_WORD in text else text


def _cells(words: Sequence[Word], size: float) -> list[Word]:
    gaps = [max(after.left - before.right, before.left - after.right) for before, after in pairwise(words)]
    # Justified text may have wide gaps too, but then all are alike.
    is_justified = len(gaps) > 2 and max(gaps) < min(1.2 * min(gaps), 2 * size)
    are_figures = 2 * sum(word.text[-1].isdigit() for word in words) > max(len(words), 4)
    cells = [words[0]]
    for gap, word in zip(gaps, words[1:], strict=True):
        is_apart = (gap > _CELL_GAP * size and not is_justified) or (are_figures and gap > size / 3)
        if is_apart and not (
            word is words[1] and _ITEM.fullmatch(f"{words[0].text} ") and max(gaps[1:], default=0) < size
        ):
            cells.append(word)
        else:
            cells[-1] = cells[-1]._replace(text=f"{cells[-1].text} {word.text}", right=word.right)
    return [words[0]._replace(text=" ".join(each.text for each in cells))] if words[0].text in _BULLETS else cells


def _blocks(lines: Sequence[PageLine], usual_size: float) -> Iterator[str]:
    has_cells = [False, *(len(line.cells) > 1 for line in lines), False]
    for is_table, run in groupby(range(len(lines)), lambda n: has_cells[n + 1] and (has_cells[n] or has_cells[n + 2])):
        own = [lines[place] for place in run]
        if is_table:
            yield _table(own)
            continue
        for paragraph in _paragraphs(own):
            text = paragraph[0].text + "".join(_joint(a.text, b.text) + b.text for a, b in pairwise(paragraph))
            is_large = paragraph[0].size > _LARGER * usual_size and any(map(str.isalpha, text))
            yield heading(text) if is_large and len(text) <= _HEADING_CHARS and text[-1] not in ".,;。" else text


def _table(lines: Sequence[PageLine]) -> str:
    """An empty cell leaves no trace, so a short row's cells are put in the columns that they stand in."""
    width = max(len(line.cells) for line in lines)
    full = zip(*(line.cells for line in lines if len(line.cells) == width), strict=True)
    columns = [(min(cell.left for cell in cells), max(cell.right for cell in cells)) for cells in full]
    rows = []
    for line in lines:
        placed = {_column(cell, columns): cell.text for cell in line.cells}
        if len(line.cells) == width:
            placed = dict(enumerate(cell.text for cell in line.cells))
        elif len(placed) < len(line.cells):  # With no rule and no empty cells, nothing claims that rows share columns.
            return "\n".join(table([[cell.text for cell in each.cells]]) for each in lines)
        rows.append([placed.get(column, "") for column in range(width)])
    return table(rows)


def _column(cell: Word, columns: Sequence[tuple[float, float]]) -> int:
    overlaps = [min(right, cell.right) - max(left, cell.left) for left, right in columns]
    return overlaps.index(max(overlaps))


def _paragraphs(lines: Sequence[PageLine]) -> Iterator[Sequence[PageLine]]:
    steps = sorted(step for a, b in pairwise(lines) if b.size and (step := (a.bottom - b.bottom) / b.size) > 0.5)
    spacing = min(steps[len(steps) // 4], 2.2) if len(steps) > 3 else 1.3
    start = 0
    for place in range(1, len(lines)):
        if not _runs_on(lines, place, spacing):
            yield lines[start:place]
            start = place
    yield lines[start:]


def _runs_on(lines: Sequence[PageLine], place: int, spacing: float) -> bool:
    """Whether the line before was ended only by the margin."""
    before, line = lines[place - 1], lines[place]
    if not line.size or before.turns != line.turns or line.text[0] in _BULLETS:
        return False
    if not 1 / _LARGER < before.size / line.size < _LARGER:
        return False
    if before.text.endswith(BREAK_IN_WORD):
        return True
    near = lines[max(place - _NEAR_LINES, 0) : place + _NEAR_LINES]
    margin = max(each.right for each in near if abs(each.left - before.left) < 4 * line.size)
    is_full = before.right + line.opening + 1.5 * line.size > margin > before.left + _LEAST_COLUMN * line.size
    step, is_closed = (before.bottom - line.bottom) / line.size, before.text[-1] in ".!?:;。"
    if _ITEM.match(line.text):  # Unless it is a reference, as in "see clause 4.2 and".
        is_mid_sentence = is_full and not is_closed and not before.text.endswith((" and", " or"))
        return is_mid_sentence and 0 < step < _PARAGRAPH_GAP * spacing and not _ITEM.match(before.text)
    if not is_closed and line.text[0].islower():
        return step < 2 * spacing
    is_field = ": " in line.text[:30] and ": " in before.text[:30]
    return abs(step) < 0.5 or (0 < step < _PARAGRAPH_GAP * spacing and is_full and not is_field)


def _joint(before: str, after: str) -> str:
    is_unspaced = _UNSPACED.match(before[-1]) and _UNSPACED.match(after)
    return "" if is_unspaced or before.endswith(BREAK_IN_WORD) or re.fullmatch(r"\w-", before[-2:]) else " "
