"""The one form in which every format gives its headings and tables."""

import re
from collections.abc import Iterable, Sequence

_VALUE = re.compile(r"[-+(]?[$€£¥]? ?\d[\d\s.,:/'-]*[%)€]?")
_YEAR_OR_DATE = re.compile(r"(?:19|20)\d\d(?:-\d\d-\d\d)?")
_ROWS_JUDGED = 20


def flat(text: str) -> str:
    return " ".join(text.split())


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block.strip())


def heading(text: str, level: int = 1) -> str:
    return f"{'#' * min(level, 6)} {flat(text)}" if text.strip() else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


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
    if len(body) > 1 and (has_header or _starts_with_header(body)):
        lines.insert(1, "|" + "---|" * len(used))
    return joined([*above, "\n".join(lines)])


def _starts_with_header(rows: list[list[str]]) -> bool:
    """Labels, above a column of values. Two columns may as well be names with their values, so they need more rows."""
    first, below = rows[0], rows[1 : _ROWS_JUDGED + 1]
    if any(_VALUE.fullmatch(cell) and not _YEAR_OR_DATE.fullmatch(cell) for cell in first):
        return False
    if len(below) == _ROWS_JUDGED:
        return True
    columns = ([row[column] for row in below if column < len(row) and row[column]] for column in range(len(first)))
    return any(len(cells) >= (1 if len(first) > 2 else 4) and all(map(_VALUE.fullmatch, cells)) for cells in columns)
