"""CSV, TSV and columns aligned with spaces or bars."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from obsmem_processors.digest import records
from obsmem_processors.digest.lines import numbered
from obsmem_processors.digest.pieces import Extract, Piece, stray

MAX_CHARS = 2_000_000
_TITLE_ROWS = 4
_JUDGED_ROWS = 12
_JUDGED_CHARS = 6_000
_ALIGNED_HEADER = re.compile(r" *[A-Z%][\w%()/:. -]*")
_COLUMN_NAME = re.compile(r"\S+(?: \S+)*")
_NOT_A_NAME = re.compile(r"\d:\d\d|^[\d.-]{5,}$|[={}]|^\s*(?:INFO|DEBUG|WARN)\b|^.{70}")
_RULE = re.compile(r"[\s|+=:-]*")
_EMPTY = ("", "-", "<none>", "NULL", "null", "N/A")

Rows = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    """Empty for aligned columns."""
    header_line: int


def layout(text: str) -> Layout | None:
    head = text[:_JUDGED_CHARS]
    lines = head.split("\n", 40)[:40]
    top = "\n".join(lines[: _TITLE_ROWS + 1])
    for number, line in enumerate(lines[:_TITLE_ROWS], 1):
        if _is_aligned_header(line, lines[number:]):
            return Layout("", number)
    if all(_NOT_A_NAME.search(line, 0, 40) for line in lines[: _TITLE_ROWS + 1] if line):
        return None
    found = [(*fit, delimiter) for delimiter in ",\t;|" if delimiter in top and (fit := _header(head, delimiter))]
    return Layout(max(found)[2], max(found)[1]) if found else None


def _is_aligned_header(line: str, below: list[str]) -> bool:
    if "  " not in line.strip() or not _ALIGNED_HEADER.fullmatch(line) or _NOT_A_NAME.search(line[:60]):
        return False
    starts = [found.start() for found in _COLUMN_NAME.finditer(line)][1:]
    rows = [row for row in below[:_JUDGED_ROWS] if not _RULE.fullmatch(row)]
    fitting = sum(all(row[start - 1 : start] in ("", " ") for start in starts) and len(row) > starts[0] for row in rows)
    return len(rows) >= 2 and len(starts) >= (1 if line.isupper() else 2) and fitting >= 0.8 * len(rows)


def _header(text: str, delimiter: str) -> tuple[int, int] | None:
    """The number of columns and the header's line, if the first rows agree on them."""
    try:
        rows = list(islice(_delimited(text, delimiter), _JUDGED_ROWS))
    except csv.Error:
        return None
    if len(rows) < 3:
        return None
    width, count = Counter(len(cells) for _, cells in rows).most_common(1)[0]
    for place, (line, cells) in enumerate(rows[:_TITLE_ROWS]):
        if len(cells) == width > 1 and sum(map(bool, cells)) > max(1, width // 2):
            named = not any(_NOT_A_NAME.search(cell) or (cell.endswith(".") and cell.count(" ") > 2) for cell in cells)
            terse = width > 2 or all(cell.count(" ") < 3 for cell in cells)
            return (width, line) if named and terse and count >= max(3, 0.8 * (len(rows) - place)) else None
    return None


def _delimited(text: str, delimiter: str) -> Rows:
    quote = None if delimiter == "|" else '"'
    source = io.StringIO(text.replace("\r", " "))
    reader = csv.reader(source, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    line = 1
    for row in reader:
        if not _RULE.fullmatch("".join(row)):
            yield line, [" ".join(cell.split()) for cell in row]
        line = reader.line_num + 1


def _aligned(text: str, header_line: int) -> Rows:
    header = text.split("\n", header_line)[header_line - 1]
    starts = [0, *[found.start() for found in _COLUMN_NAME.finditer(header)][1:]]
    for number, line in numbered(text):
        if _RULE.fullmatch(line):
            continue
        if number >= header_line and all(line[start - 1 : start] in ("", " ") for start in starts[1:]):
            yield number, [line[start:end].strip() for start, end in pairwise([*starts, len(line)])]
        else:
            yield number, re.split(r"\s{2,}", line.strip())


def extract(text: str) -> Extract | None:
    """None if it is malformed or longer than MAX_CHARS."""
    if len(text) > MAX_CHARS or not (found := layout(text)):
        return None
    names: list[str] = []
    rows: list[records.Record] = []
    strays: list[Piece] = []
    try:
        for line, cells in _delimited(text, found.delimiter) if found.delimiter else _aligned(text, found.header_line):
            if line == found.header_line:
                names = _unique(cells)
            elif len(cells) == len(names) and sum(map(bool, cells)) > 1:
                fields = {name: cell for name, cell in zip(names, cells, strict=True) if cell not in _EMPTY}
                rows.append(records.Record(line, fields))
            else:
                strays.append(stray(line, " ".join(cells).strip()))
    except csv.Error:
        return None
    if len(rows) <= max(1, len(strays)) or any(len(cell) > 20_000 for row in rows for cell in row.fields.values()):
        return None
    titles = [piece for piece in strays if piece.line < found.header_line]
    return Extract(f"table, {len(names)} columns", chain(titles, records.pieces(rows, ""), strays[len(titles) :]))


def _unique(names: list[str]) -> list[str]:
    """Dots are dropped because a dot marks nesting in a field's name."""
    seen: Counter[str] = Counter()
    unique = []
    for name in (name.replace(".", " ").strip() or "column" for name in names):
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return unique
