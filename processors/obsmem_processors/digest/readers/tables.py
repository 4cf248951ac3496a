"""CSV, TSV and columns aligned with spaces or bars."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise

from obsmem_processors.digest.readers import logs
from obsmem_processors.digest.records import MOST_ROWS, Name, Place, Records, Rows
from obsmem_processors.digest.text import numbered

_TITLE_ROWS = 8
_JUDGED_ROWS = 12
_JUDGED_CHARS = 6_000
_ALIGNED_HEADER = re.compile(r" *[A-Z%][\w%()/:. -]*")
_COLUMN_NAME = re.compile(r"\S+(?: \S+)*")
_NOT_A_NAME = re.compile(r"\d:\d\d|^[\d.-]{5,}$|[={}]|^\s*(?:INFO|DEBUG|WARN)\b|^.{70}")
_RULE = re.compile(r"[\s|+=:-]*")
_EMPTY = frozenset(["", "-", "<none>", "NULL", "null", "N/A"])

Cells = Iterator[tuple[int, list[str]]]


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


def _delimited(text: str, delimiter: str) -> Cells:
    quote = None if delimiter == "|" else '"'
    source = (line.replace("\r", " ") + "\n" for _, line in numbered(text))
    reader = csv.reader(source, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    line = 1
    for row in reader:
        if not _RULE.fullmatch("".join(row)):
            yield line, list(map(str.strip, row))
        line = reader.line_num + 1


def _aligned(text: str, header_line: int) -> Cells:
    header = text.split("\n", header_line)[header_line - 1]
    starts = [0, *[found.start() for found in _COLUMN_NAME.finditer(header)][1:]]
    for number, line in numbered(text):
        if _RULE.fullmatch(line):
            continue
        if number >= header_line and all(line[start - 1 : start] in ("", " ") for start in starts[1:]):
            yield number, [line[start:end].strip() for start, end in pairwise([*starts, len(line)])]
        else:
            yield number, re.split(r"\s{2,}", line.strip())


def read(text: str) -> Iterator[Records] | None:
    return _runs(text, found) if (found := layout(text)) else None


def _runs(text: str, found: Layout) -> Iterator[Records]:
    """Lines outside the table, such as a title, a total or an error, are read as a log."""
    names: list[Name] = []
    rows: list[dict[Name, str]] = []
    numbers: list[int] = []
    taken = bytearray(text.count("\n") + 3)
    with suppress(csv.Error):
        for line, cells in _delimited(text, found.delimiter) if found.delimiter else _aligned(text, found.header_line):
            if line == found.header_line:
                header, names, taken[line] = cells, _unique(cells), True
            elif len(cells) == len(names) and cells.count("") < len(cells) - 1:
                if cells != header:
                    rows.append({name: cell for name, cell in zip(names, cells, strict=True) if cell not in _EMPTY})
                    numbers.append(line)
                spanned = 1 + "".join(cells).count("\n")
                taken[line : line + spanned] = b"\1" * spanned
            if len(rows) == MOST_ROWS:
                yield _run(rows, numbers)
                rows, numbers = [], []
    if rows:
        yield _run(rows, numbers)
    yield from logs.read(
        "\n".join("" if taken[number] or _RULE.fullmatch(line) else line for number, line in numbered(text))
    )


def _run(rows: list[dict[Name, str]], numbers: list[int]) -> Rows:
    return Rows(rows, lambda index: Place(numbers[index]), "rows", "")


def _unique(names: list[str]) -> list[Name]:
    seen: Counter[str] = Counter()
    unique: list[Name] = []
    for name in (" ".join(name.split()) or "column" for name in names):
        seen[name] += 1
        unique.append((name if seen[name] == 1 else f"{name} {seen[name]}",))
    return unique
