"""The one form in which every format gives its headings and tables."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

_VALUE = re.compile(r"[-+(]?[$€£¥]? ?\d[\d\s.,:/'-]*[%)€]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_MOST_HEADER_ROWS = 3
_ROWS_JUDGED = 20


def flat(text: str) -> str:
    return " ".join(text.split())


def join_blocks(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block.strip())


def heading(text: str, level: int = 1) -> str:
    return f"{'#' * min(level, 6)} {flat(text)}" if text.strip() else ""


def table(rows: Iterable[Sequence[str]], *, has_header: bool = False) -> str:
    """Without empty rows and columns. Titles above it become paragraphs, and a rule follows a header."""
    filled = [cells for row in rows if any(cells := [flat(cell) for cell in row])]
    titles = 0
    while titles < len(filled) and sum(map(bool, filled[titles])) == 1 and not has_header:
        titles += 1
    above, body = ["".join(row) for row in filled[:titles]], filled[titles:]
    used = sorted({column for row in body for column, cell in enumerate(row) if cell})
    body = [[row[column] for column in used if column < len(row)] for row in body]
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in body]
    if header_rows := _header_rows(body) or int(has_header and len(body) > 1):
        lines.insert(header_rows, "|" + "---|" * len(used))
    return join_blocks([*above, "\n".join(lines)])


def _header_rows(rows: list[list[str]]) -> int:
    """Rows of labels above a column of values. A row with gaps or repeats heads groups of the next row's labels."""
    count = 0
    while count < min(_MOST_HEADER_ROWS, len(rows) - 1) and all(map(_is_label, rows[count])):
        count += 1
        if len({"", *rows[count - 1][1:]}) >= len(rows[count]):
            break
    below = rows[count : count + _ROWS_JUDGED]
    if not count or len(below) == _ROWS_JUDGED:
        return count
    # Two columns may as well be names with their values, so they need more rows.
    least = 1 if len(rows[0]) > 2 else 4
    columns = ([cell for cell in cells if cell.strip("-–—")] for cells in zip_longest(*below, fillvalue=""))
    return count if any(len(cells) >= least and all(map(_VALUE.fullmatch, cells)) for cells in columns) else 0


def _is_label(cell: str) -> bool:
    return not _VALUE.fullmatch(cell) or _YEAR.fullmatch(cell) is not None
