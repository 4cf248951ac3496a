"""An accepted event: redacted, counted and numbered."""

from obsmem_schemas.base import Record
from obsmem_schemas.documents import Document
from obsmem_schemas.events import Native, Note, Role, Saw, Tags, Time, ToolCall
from obsmem_schemas.findings import Finding


class Entry(Record):
    seq: int = 0
    """Its number within the session, from 1, in order of arrival."""
    time: Time
    role: Role
    content: str
    """What the agent sees: the redacted text or, if `digested`, its digest."""
    tokens: int
    """What it costs in a context: the content, the calls and their framing."""
    raw_tokens: int
    """What the original would have cost."""
    id: str | None = None
    thread: str | None = None
    tool: str | None = None
    call_id: str | None = None
    tool_calls: tuple[ToolCall, ...] | None = None
    source: str | None = None
    native: Native | None = None
    saw: Saw | None = None
    attachments: int | None = None
    """How many images and files the envelope holds."""
    attached_bytes: int | None = None
    remember: Note | None = None
    """Set if it is a note, to be kept in its own words."""
    tags: Tags | None = None
    document: Document | None = None
    digested: bool = False
    findings: tuple[Finding, ...] | None = None
    """If it is `digested`, the best of what was found in the whole original, for the Observer."""
    body: str | None = None
    """The name of the original in the archive, if this entry does not hold all of it."""
    native_archived: bool = False
    """The native envelope was too large for a record; readers fetch it from `body`."""
    erased: bool | None = None
    """True if it is a blank: it holds only the place of an erased entry."""
    size: int = 0
    """About how many bytes it takes as JSON."""


class ArchivedEntries(Record):
    """The entries of one observer job, as the archive keeps them."""

    entries: tuple[Entry, ...]
