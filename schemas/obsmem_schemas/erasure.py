"""Erasing single entries: one job traces their words, and a second scrubs the archive."""

from typing import Literal

from obsmem_schemas.base import Record, Value
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Time
from obsmem_schemas.observations import Block, Observation
from obsmem_schemas.subjects import Subjects

Ranges = tuple[tuple[int, int], ...]
"""Entries, in order, with both ends included."""


class EraseRequest(Value):
    entries: tuple[int, ...] = ()
    document: str | None = None
    """Every entry that has this `source` goes too."""
    through: int
    marks: dict[str, int]
    """Where the session stood when it was asked. What came later is not its business."""


class Erasing(Value):
    """What a session has been asked to erase, and how far it has got."""

    requests: tuple[EraseRequest, ...] = ()
    """Those whose entries are still in the context."""
    stage: Literal["waiting", "tracing", "scrubbing"] = "waiting"
    job: str | None = None
    taken: int = 0
    """How many requests the job serves."""
    found: int = 0
    """How many entries are being scrubbed."""


class TraceJob(Record):
    """Finds all that holds the words of some entries. It changes nothing, so it may be run again."""

    type: Literal["trace"] = "trace"
    session: str
    time: Time
    id: str
    generation: int
    requests: tuple[EraseRequest, ...]
    first: int
    observed_through: int
    """The archive holds the entries from `first` to here."""
    unsent: tuple[Entry, ...] = ()
    held: tuple[int, ...] = ()
    blocks: tuple[Block, ...] = ()
    subjects: Subjects = Subjects()
    struck: Ranges = ()
    erased: Ranges = ()


class Remade(Value):
    line: Observation
    stands_for: tuple[str, ...]
    """The ids of the erased lines whose place it takes."""


class Traced(Record):
    """It holds none of the erased words."""

    type: Literal["traced"] = "traced"
    session: str
    time: Time
    job: str
    generation: int
    entries: Ranges = ()
    blanks: tuple[Entry, ...] = ()
    """What stands for those of them that are in the tail."""
    bodies: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    """The ids of the log's observations that must go."""
    quoting: tuple[str, ...] = ()
    """The ids of observations, of any generation, that hold the words without citing the entries."""
    states: tuple[int, ...] = ()
    """Entries that stay, but whose states held the words: as a call's arguments, or an alert's labels."""
    remade: tuple[Remade, ...] = ()
    subjects: Subjects = Subjects()
    failed: bool = False


class ScrubJob(Record):
    """Takes out of the archive what a trace has found."""

    type: Literal["scrub"] = "scrub"
    session: str
    time: Time
    id: str
    generation: int
    """The first that is clean."""
    entries: Ranges = ()
    bodies: tuple[str, ...] = ()
    quoting: tuple[str, ...] = ()


class Scrubbed(Record):
    type: Literal["scrubbed"] = "scrubbed"
    session: str
    time: Time
    job: str
    generation: int
