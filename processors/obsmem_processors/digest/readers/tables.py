"""CSV, TSV and columns that are aligned with spaces or bars."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse, islice
from typing import NamedTuple

from obsmem_processors.digest.readers import aligned
from obsmem_processors.digest.readers.aligned import RULE
from obsmem_processors.digest.records import MOST_ROWS, FieldName, RecordPlace, Records, Rows
from obsmem_processors.digest.text import numbered
from obsmem_processors.scanning import finder

_TITLE_ROWS = 8
_JUDGED_ROWS = 12
_JUDGED_LINES = 50
_JUDGED_CHARS = 12_000
_NOT_A_NAME = re.compile(r"\d:\d\d|^[\d.-]{5,}$|^0x|^\d+ [-+]+$|[={}]|^\s*(?:INFO|DEBUG|WARN)\b|^.{70}|(?: \w+){3}\.$")
_has_values = finder(r"[0-9]:[0-9][0-9]|[={}]")  # However it is cut, such a line is no header.
_PLAIN_NAME = re.compile(r"[^\W\d][\w.()*]*")
_PLAIN_NUMBER = re.compile(r"-?[\d.]+")
_EMPTY = frozenset(["", "-", "<none>", "NULL", "null", "N/A"])

Cells = Iterator[tuple[int, list[str]]]


class TableLayout(NamedTuple):
    header_line: int
    delimiter: str = ""
    columns: aligned.Columns | None = None


def layout(text: str) -> TableLayout | None:
    start = len(text) - len(text.lstrip("\n"))
    head = text[start : start + _JUDGED_CHARS]
    lines = [line.rstrip() for line in head.split("\n", _JUDGED_LINES)[:_JUDGED_LINES]]
    top = "\n".join(filterfalse(_has_values, lines[: _TITLE_ROWS + 1]))
    if not all(_NOT_A_NAME.search(line, 0, 40) for line in lines[: _TITLE_ROWS + 1] if line):
        fits = [(*fit, each) for each in ",\t;|│" if each in top and (fit := _header(head, each))]
        if fits:
            return TableLayout(start + max(fits)[1], max(fits)[2])
    for number, line in enumerate(lines[:_TITLE_ROWS], 1):
        if "  " in line and (columns := aligned.columns(line, lines[number:])):
            return TableLayout(start + number, columns=columns)
    return None


def _header(text: str, delimiter: str) -> tuple[int, int] | None:
    """The number of columns and the header's line, if the first rows agree on them."""
    try:
        rows = list(islice(_delimited(text, delimiter), _TITLE_ROWS + _JUDGED_ROWS))
    except csv.Error:
        return None
    if not rows:
        return None
    width, count = Counter(len(cells) for _, cells in rows).most_common(1)[0]
    for place, (line, cells) in enumerate(rows[:_TITLE_ROWS]):
        borders = 2 * (delimiter in "|│" and cells[0] == cells[-1] == "")
        if len(cells) == width > 1 and sum(map(bool, cells)) > max(1, (width - borders) // 2):
            named = not any(map(_NOT_A_NAME.search, cells))
            terse = width > 2 or all(cell.count(" ") < 3 for cell in cells)
            below = [each for _, each in rows[place + 1 :]]
            is_steady = count >= max(3, 0.8 * (len(below) + 1)) or (not place and _is_short_answer(cells, below))
            return (width, line) if named and terse and is_steady and not _is_row(cells, below) else None
    return None


def _is_row(first: list[str], below: list[list[str]]) -> bool:
    """Whether the first line is a row like the others, in a table without a header."""
    rows = [cells for cells in below if len(cells) == len(first) and cells != first]
    if not rows or not any(_PLAIN_NUMBER.fullmatch(cell) for cell in first):
        return False
    # Numbers such as years may name columns, but not the first. No other name comes again as a value.
    is_id = all(cells[0].isdigit() for cells in (first, *rows))
    columns = zip(first, *rows, strict=True)
    return is_id or any(name in values for name, *values in columns if name and not _PLAIN_NUMBER.fullmatch(name))


def _is_short_answer(names: list[str], below: list[list[str]]) -> bool:
    """A row or two with a number in each, under plain names, as a query gives. A footer may follow."""
    rows = below[:-1] if len(below) > 1 and len(below[-1]) == 1 else below
    has_numbers = all(len(cells) == len(names) and any(map(str.isdigit, cells)) for cells in rows)
    return bool(rows) and has_numbers and all(not name or _PLAIN_NAME.fullmatch(name) for name in names)


def _delimited(text: str, delimiter: str) -> Cells:
    quote = None if delimiter in "|│" else '"'
    source = (line.replace("\r", " ") + "\n" for _, line in numbered(text))
    reader = csv.reader(source, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    line = 1
    for row in reader:
        if not RULE.fullmatch("".join(row)):
            yield line, list(map(str.strip, row))
        line = reader.line_num + 1


def _aligned(text: str, header_line: int, columns: aligned.Columns) -> Cells:
    """A blank line ends the table, unless the same names come again after it."""
    lines = islice(numbered(text), header_line - 1, None)
    header = next(lines)[1].split()
    yield header_line, columns.names
    ended = False
    for number, line in lines:
        if line.split() == header:
            ended = False
            yield number, columns.names
        elif not line.strip():
            ended = number > header_line + 1
        elif not (ended or RULE.fullmatch(line)):
            yield number, columns.cut(line)


def read(text: str, read_text: Callable[[str], Iterable[Records]]) -> Iterator[Records] | None:
    return _runs(text, found, read_text) if (found := layout(text)) else None


def _runs(text: str, found: TableLayout, read_text: Callable[[str], Iterable[Records]]) -> Iterator[Records]:
    """What stands outside the table, such as a title, an error or another table, is read by its own shape."""
    header: list[str] = []
    names: list[FieldName] = []
    rows: list[dict[FieldName, str]] = []
    numbers: list[int] = []
    taken = bytearray(text.count("\n") + 3)
    cut = _aligned(text, found.header_line, found.columns) if found.columns else _delimited(text, found.delimiter)
    with suppress(csv.Error):
        for line, cells in cut:
            if line == found.header_line:
                header, names = cells, _unique(cells)
            if len(cells) != len(names) or (cells.count("") >= len(cells) - 1 and cells != header):
                continue
            spanned = 1 + "".join(cells).count("\n")
            taken[line : line + spanned] = b"\1" * spanned
            if cells != header:
                rows.append({name: cell for name, cell in zip(names, cells, strict=True) if cell not in _EMPTY})
                numbers.append(line)
            if len(rows) == MOST_ROWS:
                yield _run(rows, numbers)
                rows, numbers = [], []
    if rows:
        yield _run(rows, numbers)
    rest = "\n".join("" if taken[number] or RULE.fullmatch(line) else line for number, line in numbered(text))
    if rest.strip():
        yield from read_text(rest)


def _run(rows: list[dict[FieldName, str]], numbers: list[int]) -> Rows:
    return Rows(rows, lambda index: RecordPlace(numbers[index]), "rows", "")


def _unique(names: list[str]) -> list[FieldName]:
    seen: Counter[str] = Counter()
    unique: list[FieldName] = []
    for name in (" ".join(name.split()) or "column" for name in names):
        seen[name] += 1
        unique.append((name if seen[name] == 1 else f"{name} {seen[name]}",))
    return unique
