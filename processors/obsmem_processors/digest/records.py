"""The records that readers cut an output into, and that contrast ranks. Each knows its place in the output."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from obsmem_processors.digest.severity import Severity, judge
from obsmem_processors.prose import Paragraph

MOST_LINES = 300_000
MOST_ROWS = 50_000
"""More records than these are compared in several runs, which bounds memory."""

FieldName = tuple[str, ...]
"""The path of a field within its record. Text that has no name of its own ends in an empty one."""

KEY, PARENT, CHILDREN, VALUE, TIME = ADDED_NAMES = ("key",), ("of",), ("children",), ("value",), ("time",)
"""Fields that readers add: a record's key in a map, what it is part of, its parts' number, a bare value or time."""


class RecordPlace(NamedTuple):
    line: int
    last_line: int | None = None
    path: str | None = None
    """A JSON pointer."""
    within: "RecordPlace | None" = None
    """The place inside the string at `path`."""
    shares_line: bool = False
    """Its line holds other records too, so only the path tells where it is."""


@dataclass(slots=True, eq=False)
class Lines:
    """Records of free text: log entries, edits, samples of metrics. Those that are empty do not count."""

    texts: list[str]
    place: Callable[[int], RecordPlace]
    noun: str = "lines"
    sizes: Mapping[int, int] = field(default_factory=dict)
    """How many of `noun` a record stands for, where that is not one."""
    owners: Callable[[int], tuple[str, ...]] | None = None
    """What a record stands under, outermost first."""
    severity: Callable[[str], Severity] | None = judge
    """None if the words are not the tool's own, as in source code."""
    quoted: Collection[int] = ()
    """Records that another one quotes, such as a script or a prompt, or that a program generated."""
    layout: Literal["log", "build", "list", "edits"] = "log"
    """In a log or among edits every kind is news. In a build, what failed is; in a list, what differs."""
    leaves: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """In a tree, the nodes that have none under them, each with the lines that describe it."""


@dataclass(slots=True, eq=False)
class Rows:
    """Records of named fields: rows, JSON objects, elements, stanzas. Empty fields are left out."""

    rows: list[dict[FieldName, str]]
    place: Callable[[int], RecordPlace]
    noun: str = "records"
    joint: str = "="
    """What the source puts between a name and its value. Empty if it names a column only once."""
    owner: FieldName | None = None
    """The field that names each record, if the format tells."""
    under: FieldName = ()
    """Where the records stand in their document."""
    sources: Sequence[str] = ()
    """Each record's own line, if that is clearer than its fields."""
    place_of_part: Callable[[FieldName], RecordPlace] | None = None
    """Of a part of the first record, or else of the nearest part around it that has a place."""
    texts: Sequence[str] = ()
    """Long texts of the records, which are runs of their own."""
    are_points: bool = False
    """Each is a series' labels, perhaps a TIME, and last a reading."""
    is_judged: bool = True
    """False if the words are not the tool's own, as in source code."""


class Heading(NamedTuple):
    line: int
    text: str
    depth: int


@dataclass(slots=True, eq=False)
class Outline:
    """Lines that stand for what is under them: definitions in source code, the files of a diff."""

    headings: Iterable[Heading]
    noun: str
    place: Callable[[int], RecordPlace] = RecordPlace
    """Of a line, by its number."""


@dataclass(slots=True, eq=False)
class Prose:
    paragraphs: Iterable[Paragraph]
    noun: str = "sentences"
    place: Callable[[int], RecordPlace] = RecordPlace
    """Of a line, by its number."""


Records = Lines | Rows | Outline | Prose


class ParsedOutput(NamedTuple):
    shape: str
    runs: Iterable[Records]
