"""Columns that are aligned with spaces, to the left or the right, under a line of names."""

import re
from dataclasses import dataclass
from itertools import pairwise

from obsmem_processors.digest.times import time_in

RULE = re.compile(r"[\s|+=:─│┼┌┐└┘├┤┬┴-]*")

_JUDGED_ROWS = 40
_LINE_CHARS = 400
_NUMBER = re.compile(r"[-+]?\d[\d.,:]*[%A-Za-z]{0,3}|-")
_NOT_A_NAME = re.compile(r"(?:^| )\d+(?: |$)|[={}\"]|[.:,]$|: .*: |\b(?:INFO|DEBUG|WARN)\b")
_WIDE_GAP = re.compile(r"\s{2,}")
_WRITTEN = re.compile(r"x+")


@dataclass(frozen=True)
class Columns:
    names: list[str]
    starts: list[int]
    """Empty if each row's words are its cells, the last taking all that is left."""
    has_phrases: bool = False

    def cut(self, line: str) -> list[str]:
        if not self.starts:
            return line.split(None, len(self.names) - 1)
        if len(spaced := _WIDE_GAP.split(line.strip())) == len(self.names):
            return spaced
        if all(line[start - 1 : start] in ("", " ") for start in self.starts[1:]):
            cells = [line[start:end].strip() for start, end in pairwise([*self.starts, len(line)])]
            if not any("  " in cell for cell in cells[:-1]):
                return cells
        return [line] if self.has_phrases else line.split()  # A wide value has pushed the rest aside.


def columns(header: str, below: list[str]) -> Columns | None:
    """None unless `header` names the columns of the lines below it."""
    words = header.split()
    if len(words) < 2 or len(header) > _LINE_CHARS or time_in(header) or _NOT_A_NAME.search(header):
        return None
    rows = [row for row in below[: [*below, "", ""].index("", 1)] if not RULE.fullmatch(row)][:_JUDGED_ROWS]
    found = len(rows) >= 2 and (_by_words(words, rows) or _by_gaps(header, rows))
    if not found or len(found.names) < (2 if header.isupper() else 3):
        return None
    cells = [cut for row in rows if len(cut := found.cut(row)) == len(found.names)]
    has_numbers = any(all(map(_NUMBER.fullmatch, column)) for column in zip(*cells, strict=True))
    is_ruled = bool(below[0]) and RULE.fullmatch(below[0]) is not None
    is_titled = all(not name[0].islower() for name in found.names) and "  " in header.strip()
    return (
        found if len(cells) >= 0.8 * len(rows) and (is_titled or is_ruled or (has_numbers and "  " in header)) else None
    )


def _by_words(names: list[str], rows: list[str]) -> Columns | None:
    """Finds columns by splitting at spaces, as `ps` needs. Each must hold only numbers, or none."""
    cut = [row.split(None, len(names) - 1) for row in rows]
    if any(len(cells) < len(names) for cells in cut):
        return None
    numeric = [{bool(_NUMBER.fullmatch(cell)) for cell in column} for column in zip(*cut, strict=True)][:-1]
    is_steady = sum(len(each) > 1 for each in numeric) <= len(names) // 8
    return Columns(names, []) if is_steady and numeric.count({True}) >= max(2, len(names) / 3) else None


def _by_gaps(header: str, rows: list[str]) -> Columns | None:
    """Cuts where the names and nearly all rows have a space."""
    width = min(max(map(len, [header, *rows])), _LINE_CHARS)
    padded = [row[:width].ljust(width) for row in rows]
    spare = len(rows) // 10
    used = (
        name != " " or len(rows) - column.count(" ") > spare
        for name, column in zip(header.ljust(width), zip(*padded, strict=True), strict=True)
    )
    starts: list[int] = []
    for stretch in _WRITTEN.finditer("".join("x" if each else " " for each in used)):
        start, end = stretch.span()
        # One name may have a space in it, and so may the values under one name.
        goes_on = header[start - 2 : start - 1].strip() and not any(row[start:end].strip() for row in rows)
        if header[start:end].strip() and not (starts and goes_on):
            starts.append(start if starts else 0)
    names = [header[start:end].strip() for start, end in pairwise([*starts, len(header)])]
    has_phrases = 2 * sum(len(row.split()) != len(names) for row in rows) > len(rows)
    return Columns(names, starts, has_phrases) if names and max(map(len, names)) < 40 else None
