"""The records of the `feed` topic, and how a reader asks for them."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field

from obsmem_schemas.base import Record, Value
from obsmem_schemas.documents import Card
from obsmem_schemas.events import Time
from obsmem_schemas.fields import Extracted
from obsmem_schemas.observations import Observation
from obsmem_schemas.search import QUERY_CHARS
from obsmem_schemas.subjects import OpenSubject

PAGE_ITEMS = 1_000

Status = Literal["open", "closed", "dropped"]
"""A subject that is `dropped` is no longer followed: its line was struck or replaced, or there was no room for it."""


class FeedItem(Record):
    """One piece of news about a session. It is told once, and never changes."""

    id: str
    """The same if it is delivered again, and no other item's. It is also the Kafka key."""
    type: Literal["observation", "state", "card", "field", "strike", "erasure"]
    session: str
    time: Time
    """When the session learnt it. What it carries has its own time."""
    generation: int
    entries: tuple[tuple[int, int], ...]
    """The entries that it draws on, or that an erasure took, as ranges with both ends included."""
    observation: Observation | None = None
    state: OpenSubject | None = None
    status: Status | None = None
    """What has become of `state`."""
    card: Card | None = None
    field: Extracted | None = None
    struck: str | None = None
    """The id of the observation that a strike took out of the log."""
    whole_session: bool | None = None
    """Whether an erasure took the whole session."""
    quoting_observations: tuple[str, ...] | None = None
    """The ids of observations that an erasure took as well, since they quoted its entries."""
    quoting_states: tuple[int, ...] | None = None
    """The entries whose states it took for the same reason."""
    cursor: str | None = None
    """Give it as `after` to go on from here. Records on the topic have none, since their offset serves."""


class Selection(Value):
    sessions: Annotated[str, Field(min_length=1, max_length=QUERY_CHARS)] = "*"
    """A session's name, or a glob such as `prod/*`."""
    within: str = "*"
    """A tenant's glob, set by the server."""

    def covers(self, session: str) -> bool:
        is_named = session == self.sessions or fnmatchcase(session, self.sessions)
        return is_named and fnmatchcase(session, self.within)


class FeedQuery(Selection):
    after: str | None = None
    limit: int = Field(PAGE_ITEMS, ge=1, le=PAGE_ITEMS)


class FeedPage(Value):
    items: tuple[FeedItem, ...]
    cursor: str
    """Where the next page starts. It passes other sessions' items too."""
    more: bool
    """There may be more already, even if this page is empty."""
    gap: bool = False
    """Items that followed `after` have expired, though perhaps only those of other sessions."""
