"""Unified diffs: every file with its counts, then the changed lines, shared fairly between files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from obsmem_processors.digest.code import DEFINITION
from obsmem_processors.digest.lines import line_count, numbered
from obsmem_processors.digest.pieces import NOTABLE, ORDINARY, Extract, Piece, excerpt

_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_GENERATED = re.compile(r"(?:[.-]lock(?:\.\w+)?|\.sum|\.min\.\w+|\.snap|\.map|\.svg|\.pb\.go)$|(?:^|/)(?:vendor|dist)/")
_FILE_NOTE = re.compile(r"new file|deleted file|rename from|Binary files|new mode")
_PLUMBING = ("index ", "--- ", "similarity ", "rename to", "old mode", "\\", "===")
_LINES_PER_FILE = 2_000
_LINE_CHARS = 200


@dataclass
class _File:
    name: str
    line: int
    added: int = 0
    removed: int = 0
    notes: list[str] = field(default_factory=list)
    changes: list[Piece] = field(default_factory=list)

    def add(self, number: int, line: str) -> None:
        self.added += line[0] == "+"
        self.removed += line[0] == "-"
        if line[1:].strip() and len(self.changes) < _LINES_PER_FILE:
            rank = ORDINARY + 0.2 / (1 + len(self.changes) / 10) + (0.09 if DEFINITION.match(line[1:]) else 0)
            text = excerpt(f"{line[0]}{line[1:].strip()}" if line[0] != "@" else line, _LINE_CHARS)
            rank = rank / 5 if _GENERATED.search(self.name) else rank
            self.changes.append(Piece(text, rank, number, alone=f"{self.name}: {text}"))

    def pieces(self) -> Iterator[Piece]:
        if self.name:
            yield Piece(
                " ".join([f"{self.name}: +{self.added} -{self.removed}", *self.notes]), NOTABLE + 0.1, self.line
            )
        yield from self.changes


def extract(text: str) -> Extract:
    return Extract(f"diff, {line_count(text):,} lines, without the unchanged ones", _pieces(text))


def _pieces(text: str) -> Iterator[Piece]:
    file = _File("", 1)
    hunk_lines = 0  # Counting them tells a removed "-- comment" from the next file's header.
    for number, line in numbered(text):
        if hunk_lines > 0 and line[:1] in ("+", "-", " ", ""):
            hunk_lines -= 1 if line[:1] in ("+", "-") else 2
            if line[:1] in ("+", "-"):
                file.add(number, line)
        elif hunk := _HUNK.match(line):
            hunk_lines = int(hunk[1] or 1) + int(hunk[2] or 1)
            file.add(number, line)
        elif line.startswith("diff ") or (line.startswith("+++ ") and (file.changes or not file.name)):
            yield from file.pieces()
            name = line.partition("\t")[0].rpartition(" b/" if " b/" in line else " ")[2]
            file, hunk_lines = _File(excerpt(name, _LINE_CHARS), number), 0
        elif _FILE_NOTE.match(line):
            file.notes[3:] = [f"({excerpt(line, _LINE_CHARS)})"]
        elif line.strip() and not line.startswith((*_PLUMBING, "+++ ")) and len(file.changes) < _LINES_PER_FILE:
            file.changes.append(Piece(excerpt(line.strip(), _LINE_CHARS), NOTABLE + 0.02, number))
    yield from file.pieces()
