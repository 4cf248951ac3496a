"""The lines of an export file, and what carries one of its sessions into a deployment."""

from typing import Annotated, Literal

from pydantic import Field

from obsmem_schemas.base import Record, Value
from obsmem_schemas.context import Log, Usage
from obsmem_schemas.documents import Card, Filing
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Event, Time
from obsmem_schemas.journal import Arrival
from obsmem_schemas.observations import Block


class ExportStart(Record):
    """The first line. Its `v` is the version of the whole file."""

    type: Literal["obsmem-export"] = "obsmem-export"
    time: Time


class ExportedSession(Record):
    """The lines up to the next of these belong to it."""

    type: Literal["session"] = "session"
    log: Log
    usage: Usage


class ExportedOriginal(Record):
    """The whole of an event that its entry holds only in part. It stands before that entry."""

    type: Literal["original"] = "original"
    entry: int
    event: Event


class ExportedEntries(Record):
    """A run of entries that have been observed."""

    type: Literal["entries"] = "entries"
    entries: Annotated[tuple[Entry, ...], Field(min_length=1)]


class ExportedTail(Record):
    """An entry that the agent still sees raw."""

    type: Literal["tail"] = "tail"
    entry: Entry


class ExportedGeneration(Record):
    """A log that a reflection replaced."""

    type: Literal["generation"] = "generation"
    number: int
    blocks: Annotated[tuple[Block, ...], Field(min_length=1)]


class ExportEnd(Record):
    """The last line, without which the file is not whole."""

    type: Literal["end"] = "end"
    lines: int
    """How many come before it."""


SessionPart = ExportedOriginal | ExportedEntries | ExportedTail | ExportedGeneration | Card
ExportLine = Annotated[ExportStart | ExportedSession | SessionPart | ExportEnd, Field(discriminator="type")]


class ImportRequest(Value):
    replace: bool = False
    """Erase the sessions that have the names of the file's. Otherwise these make the import fail."""
    within: str = "*"
    """A tenant's glob, set by the server."""


class Transferred(Value):
    """One session of an export file."""

    session: str
    entries: int
    observations: int
    documents: int
    missing_originals: int
    """Entries that cannot be recalled, since the archive no longer had them when the file was made."""


class Restoration(Record):
    """What a session needs to go on where an exported one stood. It waits in the archive, since it has no bound."""

    log: Log
    usage: Usage
    tail: tuple[Entry, ...]
    cards: tuple[Card, ...]
    filings: tuple[Filing, ...]
    event_ids: tuple[str, ...]
    """The latest, so that an event which is sent again is still a repeat."""


class Restoring(Arrival):
    """The arrival of a `restore` command, with what the archive held for it. It is never stored."""

    restoration: Restoration
