"""Asking for originals."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from obsmem_schemas.base import Value
from obsmem_schemas.events import GivenTags, OptionalName, Time


class RecallQuery(Value):
    entry: int | None = Field(None, ge=1)
    """The `seq` of an entry. With `grep`, only that entry is searched."""
    lines: Annotated[str, Field(pattern=r"^([0-9]{1,9}|[0-9]{0,9}:[0-9]{0,9})$")] | None = None
    """`A:B`, from 1 and both included. Either end may be left out."""
    path: Annotated[str, Field(max_length=10_000)] | None = None
    """A JSON pointer into the entry, such as `/items/3`. If it names a string, lines are counted within that."""
    grep: Annotated[str, Field(max_length=1000, pattern=r"\S")] | None = None
    """Text to look for, ignoring case and spacing."""
    summary: bool = False
    """With `grep`: count all the hits and digest them, instead of listing them."""
    since: Time | None = None
    until: Time | None = None
    tool: str | None = None
    thread: str | None = None
    source: OptionalName = None
    """A document's name. With neither `entry` nor `grep`, its latest version is opened."""
    tags: GivenTags | None = None
    page: int | None = Field(None, ge=1)
    """Without a page, the whole text is returned."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.entry is None and self.grep is None and self.source is None:
            raise ValueError("give an entry, or text to search for, or a source")
        if self.lines is not None and self.grep is not None:
            raise ValueError("lines go with an entry, not with a search")
        if self.summary and self.grep is None:
            raise ValueError("a summary goes with text to search for")
        if self.path is not None and self.entry is None:
            raise ValueError("a path goes with an entry")
        if self.path and not self.path.startswith("/"):
            raise ValueError("a path starts with a slash, as in /items/3")
        return self


class Recalled(Value):
    text: str
    page: int = 1
    pages: int = 1
    """The texts of all the pages, end to end, are the whole."""
    is_cut: bool = False
    """There are more hits than the pages list. A summary counts them all."""
    about: str | None = None
    """The entry's number, speaker or tool, time and source. The hits of `grep` name theirs in the text."""
    expired: int = 0
    """How many entries `grep` could not read in full, because their originals have expired."""

    def __str__(self) -> str:
        return self.text


class OccurrenceQuery(RecallQuery):
    """A `grep` that is answered with `Occurrences`, for the inspector. It does not travel over HTTP."""


class Occurrence(Value):
    """One place where the text stands, with what is around it on its line."""

    entry: int
    about: str
    number: int
    """Which of its entry's occurrences it is, from 0."""
    line: int
    before: str
    text: str
    after: str


class Occurrences(Recalled):
    found: tuple[Occurrence, ...]
