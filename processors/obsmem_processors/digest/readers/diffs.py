"""Unified and plain diffs, and the plans of deployment tools. A record is one edit, under its file or resource."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from obsmem_processors.digest.readers import logs
from obsmem_processors.digest.records import MOST_LINES, Heading, Lines, Outline, RecordPlace, Records
from obsmem_processors.digest.text import excerpt, numbered

_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_PLAIN_HUNK = re.compile(r"\d+(?:,\d+)?[acd]\d+(?:,\d+)?")
_HAS_HUNK = re.compile(r"^(?:@@ -\d|diff --git |\d+(?:,\d+)?[acd]\d+(?:,\d+)?\n[<>])", re.MULTILINE)
_STARTS_AS_DIFF = re.compile(
    r"\s*(?:diff |--- |Index: |commit [0-9a-f]{7}|From [0-9a-f]{40}|@@ |Only in |\d[\d,]*[acd]\d)"
)
_MARKED = re.compile(r"( *)(?:([-+~])|-/\+|\+/-|<=) +(?=\S)")
_INDENTED_MARK = re.compile(r"^ +(?:[~+]|-/\+) +\S|^  - resource ", re.MULTILINE)
_GENERATED = re.compile(r"(?:[.-]lock(?:\.\w+)?|\.sum|\.min\.\w+|\.snap|\.map|\.svg|\.pb\.go)$|(?:^|/)(?:vendor|dist)/")
_FILE_NOTE = re.compile(r"new file|deleted file|rename from|Binary files|new mode")
_PLUMBING = ("index ", "---", "similarity ", "rename to", "old mode", "\\", "===")
_SECTION = re.compile(r"(?:- )?\"?([\w./-]+)\"?(?::| *[:=]? *[{\[])|(\[[\w. -]+\])")
_CODE_WORDS = ("else", "try", "finally", "do", "default", "return")
_KEY = re.compile(r"[\s\"'-]*([\w./-]+)")
_RESOURCE = re.compile(r"(?:# )?(.+?)(?: will be | must be | has (?:been|changed)|$)")
_LINE_CHARS = 240
_PAIRED_WITHIN = 12
_LEADING_FILES = 40


def recognises(sample: str) -> bool:
    if _STARTS_AS_DIFF.match(sample) and _HAS_HUNK.search(sample):
        return True
    # A plan marks lines that stand among indented ones. Markdown and YAML have only dashes.
    lines = sample.split("\n")
    marks = [found[2] for line in lines if (found := _MARKED.match(line))]
    indented = sum(line.startswith((" ", "+ ", "- ", "~ ")) for line in lines)
    changed = sum(mark != "-" for mark in marks)
    return changed >= max(3, len(lines) / 60) and indented >= 0.7 * len(lines) and "\n  " in sample


def read(text: str) -> Iterator[Records]:
    reader = _Reader(has_hunks=bool(_HAS_HUNK.search(text)), indents_marks=bool(_INDENTED_MARK.search(text)))
    for number, line in numbered(text):
        reader.take(number, line.rstrip())
        if len(reader.edits.texts) >= MOST_LINES:
            yield reader.edits.as_lines()
            reader.edits = _Edits()
    reader.end_run()
    largest = sorted(reader.files, key=lambda each: (not each.notes, each.is_generated, -each.added - each.removed))
    alike = Counter((each.added, each.removed, *each.notes) for each in reader.files)
    headings = []
    for place, each in enumerate(largest):
        is_routine = place >= _LEADING_FILES or alike[each.added, each.removed, *each.notes] >= _LEADING_FILES / 2
        headings.append(Heading(each.line, str(each), 15 if is_routine else 2 * each.is_generated))
    yield Outline(headings, "files")
    yield reader.edits.as_lines()
    yield from logs.read("\n".join(reader.others))


@dataclass
class _File:
    name: str
    line: int
    added: int = 0
    removed: int = 0
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return " ".join([f"{self.name}: +{self.added} -{self.removed}", *self.notes])

    @property
    def is_generated(self) -> bool:
        return bool(_GENERATED.search(self.name))


@dataclass(slots=True)
class _Change:
    line: int
    text: str
    owners: tuple[str, ...]


class _Edits:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self.owners: list[tuple[str, ...]] = []
        self.lines: list[int] = []
        self.last_lines: dict[int, int] = {}
        self.generated: set[int] = set()

    def add(self, text: str, first: _Change, second: _Change | None = None) -> None:
        if second:
            self.last_lines[len(self.texts)] = second.line
        self.texts.append(text)
        self.owners.append(first.owners)
        self.lines.append(first.line)

    def as_lines(self) -> Lines:
        return Lines(
            self.texts,
            lambda index: RecordPlace(self.lines[index], self.last_lines.get(index)),
            "changed lines",
            dict.fromkeys(self.last_lines, 2),
            self.owners.__getitem__,
            severity=None,
            quoted=self.generated,
            layout="edits",
        )


class _Reader:
    def __init__(self, *, has_hunks: bool, indents_marks: bool) -> None:
        self.files: list[_File] = []
        self.edits = _Edits()
        self.others: list[str] = []
        """Every line that is no part of a hunk or a resource, and a blank for each that is."""
        self._has_hunks = has_hunks
        self._indents_marks = indents_marks  # Otherwise an indented dash is an item of a list.
        self._hunk_lines = 0  # Counting them tells a removed "-- comment" from the next file's header.
        self._is_plain = self._is_generated = False
        self._owners: tuple[str, ...] = ()
        self._sections: list[tuple[int, tuple[str, ...]]] = []
        self._removed: list[_Change] = []
        self._added: list[_Change] = []

    def take(self, number: int, line: str) -> None:
        is_own = self._take_diff(number, line) if self._has_hunks else self._take_plan(number, line)
        self.others.append("" if is_own else line)

    def _take_diff(self, number: int, line: str) -> bool:
        mark = line[:1]
        if self._hunk_lines > 0 and mark in ("+", "-", " ", ""):
            self._hunk_lines -= 1 if mark in ("+", "-") else 2
            self._body(number, mark.strip(), line[1:])
        elif self._is_plain and mark in ("<", ">"):
            self._body(number, "-" if mark == "<" else "+", line[2:])
        elif (hunk := _HUNK.match(line)) or _PLAIN_HUNK.fullmatch(line):
            self.end_run()
            self._hunk_lines, self._is_plain = int(hunk[1] or 1) + int(hunk[2] or 1) if hunk else 0, not hunk
            self._sections = []
        elif line.startswith("diff ") or (line.startswith("+++ ") and not self._is_named()):
            self.end_run()
            name = line.partition("\t")[0].rpartition(" b/" if " b/" in line else " ")[2]
            self.files.append(_File(excerpt(name, _LINE_CHARS), number))
            self._owners, self._hunk_lines, self._is_generated = (self.files[-1].name,), 0, self.files[-1].is_generated
        elif _FILE_NOTE.match(line) and self.files:
            self.files[-1].notes[3:] = [f"({excerpt(line, _LINE_CHARS)})"]
        else:
            return line.startswith((*_PLUMBING, "+++ "))
        return True

    def _is_named(self) -> bool:
        return bool(self.files) and not (self.files[-1].added or self.files[-1].removed)

    def _take_plan(self, number: int, line: str) -> bool:
        content = line.lstrip()
        if (marked := _MARKED.match(line)) and (self._indents_marks or not marked[1]):
            self._body(number, marked[2] or "~", " " * marked.end() + line[marked.end() :])
            return True
        is_heading = len(line) - len(content) <= 2 and content.startswith("# ") and " be " in content
        if content and (is_heading or content == line):
            self.end_run()
            named = _RESOURCE.match(content)
            self._owners, self._sections = (excerpt(named[1] if named else content, _LINE_CHARS // 2),), []
            return False
        self._body(number, "", line)
        return not content.startswith(("Error", "│", "# ("))

    def _body(self, number: int, mark: str, line: str) -> None:
        content = line.lstrip()
        if mark not in ("+", "-") or (mark == "-" and self._added):
            self.end_run()
        if self.files:
            self.files[-1].added += mark == "+"
            self.files[-1].removed += mark == "-"
        indent = len(line) - len(content)
        while content and self._sections and self._sections[-1][0] >= indent:
            self._sections.pop()
        owners = self._sections[-1][1] if self._sections else self._owners
        if (section := _SECTION.fullmatch(content)) and section[1] not in _CODE_WORDS:
            self._sections.append((indent if section[1] else -1, (*self._owners, section[1] or section[2])))
        if not mark or (not self._has_hunks and (content.endswith(("{", "[", ":")) or content in ("}", "]", "},"))):
            return
        change = _Change(number, excerpt(content, _LINE_CHARS), owners)
        if mark == "~":
            self.edits.add(f"~ {change.text}", change)
        else:
            (self._added if mark == "+" else self._removed).append(change)

    def end_run(self) -> None:
        """Records the pending lines as edits. A removed and an added line that start with the same word are one."""
        if not (self._removed or self._added):
            return
        start, added = len(self.edits.texts), self._added[::-1]
        for old in self._removed:
            key = _key(old.text)
            near = range(len(added) - 1, max(len(added) - _PAIRED_WITHIN, 0) - 1, -1)
            if key and (place := next((at for at in near if _key(added[at].text) == key), None)) is not None:
                new = added.pop(place)
                self.edits.add(f"{old.text} -> {new.text}", old, new)
            else:
                self.edits.add(f"-{old.text}", old)
        for new in reversed(added):
            self.edits.add(f"+{new.text}", new)
        if self._is_generated:
            self.edits.generated.update(range(start, len(self.edits.texts)))
        self._removed, self._added = [], []


def _key(text: str) -> str:
    found = _KEY.match(text)
    return found[1] if found else ""
