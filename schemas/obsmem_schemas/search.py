"""Asking what memory holds, in plain words."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from obsmem_schemas.base import Value
from obsmem_schemas.events import GivenTags, Name, OptionalName, Role, Time
from obsmem_schemas.findings import Span

QUERY_CHARS = 4_000
RESULT_TOKENS = 2_000
MOST_RESULT_TOKENS = 100_000

HitKind = Literal["message", "passage", "call", "line", "observation"]
"""A `passage` is part of a long message or a document. A `line` is of machine output, and may stand for many."""


class SearchQuery(Value):
    query: Annotated[str, Field(max_length=QUERY_CHARS)] = ""
    """Plain words, with double quotes around a phrase. With none, what passes the filters is listed."""
    sessions: Annotated[str, Field(min_length=1, max_length=QUERY_CHARS)] = "*"
    """A session's name, or a glob such as `prod/*`."""
    within: str | None = None
    """A tenant's glob, set by the server. Sessions outside it count for nothing, as if they did not exist."""
    max_tokens: int = Field(RESULT_TOKENS, ge=1, le=MOST_RESULT_TOKENS)
    since: Time | None = None
    until: Time | None = None
    tool: OptionalName = None
    thread: OptionalName = None
    source: OptionalName = None
    tags: GivenTags | None = None
    """All must match. One without a value matches any."""

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        filters = (self.since, self.until, self.tool, self.thread, self.source, self.tags)
        if not self.query.strip() and not any(filters) and self.sessions == "*":
            raise ValueError("give words to search for, or a filter")
        if self.since and self.until and self.since > self.until:
            raise ValueError("since is later than until")
        return self


class Excerpt(Value):
    """Some words of a session, with who said them, when and where."""

    session: Name
    kind: HitKind
    time: Time
    role: Role
    text: str
    span: Span
    """What `recall` opens."""
    count: int = 1
    tool: str | None = None
    arguments: str | None = None
    """The start of those of the call that this is, or that it answers."""
    thread: str | None = None
    source: str | None = None


class Hit(Excerpt):
    score: float = 0
    """Comparable only within one search."""
    superseded_by: Excerpt | None = None
    """The latest word on it, if the log has a later one."""
    valid_until: Time | None = None
    """When it ends or ended, if it is an order or a note with an end."""
    ending: tuple[Excerpt, ...] = ()
    """How its episode ended: the last conclusion, what was changed, and whether that helped."""
    also_in: tuple[str, ...] = ()
    """Other sessions in which nearly the same was found. There may be more."""


class SearchResults(Value):
    text: str
    """The hits as an agent reads them, in at most `max_tokens`."""
    hits: tuple[Hit, ...] = ()
    """Best first. A listing starts at `since`, or else goes back from the newest."""
    more: int = 0
    """How many hits were left out, apart from near-duplicates of those shown."""
    more_is_exact: bool = True
    """False if counting stopped early, so that `more` is a lower bound."""
    warnings: tuple[str, ...] = ()
    """What kept the search from being complete. `text` says it too."""

    def __str__(self) -> str:
        return self.text
