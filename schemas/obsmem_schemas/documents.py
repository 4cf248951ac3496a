"""Documents: files that have been read, and the lasting card of each."""

from typing import Annotated, Literal

from pydantic import Field

from obsmem_schemas.base import Record, Value
from obsmem_schemas.events import GivenTags, Tags, Time
from obsmem_schemas.fields import Extracted
from obsmem_schemas.findings import Finding

FileFormat = Literal["pdf", "docx", "spreadsheet", "pptx", "mail", "html", "text", "image"]


class Place(Value):
    """Where a page, a sheet, a slide or an attachment begins in a document's text."""

    line: int
    name: str
    """Such as `page 12`, or `attachment terms.pdf, page 2`."""


class About(Value):
    """What intake learns of a file."""

    format: FileFormat
    bytes: int
    sha256: str
    extent: str | None = None
    """Such as `12 pages`."""
    title: str | None = None
    findings: tuple[Finding, ...] = ()
    """Its main sentences or rows, each whole, best first."""
    unread: tuple[str, ...] = ()
    """The parts that could not be read, each with its cause."""
    version: int = 1
    replaces: int | None = None
    """The entry of the version before."""


class Document(About):
    """Marks an entry as a file's text. The entry's `source` is its name."""

    places: tuple[Place, ...] = ()
    replaced_by: int | None = None
    """Set only by recall, which meets the later version first."""
    attached: bool = False
    """It came inside a message, so the entry shows only its card."""
    is_output: bool = False
    """It is a log, JSON or source code, and is read as a tool's output is."""

    @property
    def reads_as_output(self) -> bool:
        """If large, it is digested. Any other document is read whole."""
        return self.is_output or self.format == "spreadsheet"


class Card(Record, About):
    """One version of a document. It is kept outside the log, so no reflection loses it."""

    type: Literal["card"] = "card"
    session: str
    name: str
    entry: int
    """The entry that holds its text, for `recall`."""
    time: Time
    tokens: int
    """What its whole text would take in a context."""
    tags: Tags = Field(default_factory=dict)
    fields: tuple[Extracted, ...] = ()
    """What the extractors found in this document alone."""
    finished: bool = True
    """False until it has been observed. Only then does it gain its fields, and only then is it stored."""


class CardQuery(Value):
    name: Annotated[str, Field(min_length=1, max_length=4_000)] = "*"
    """A document's name, or a glob."""
    tags: GivenTags | None = None


class Filing(Record):
    """One line of a session's register of documents. It holds hashes, and none of a document's words."""

    name: str
    entry: int
    version: int = 0
    """Zero if the document was erased."""
    content: str = ""
    tags: str = ""
