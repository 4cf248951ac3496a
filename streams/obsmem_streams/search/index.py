"""What search needs of an index. It stores units and finds candidates, and leaves ranking to the processors."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Protocol

from obsmem_processors.search.question import ParsedQuery
from obsmem_processors.search.units import Unit
from obsmem_schemas.base import Record
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.events import Time
from obsmem_schemas.search import SearchQuery

FORMAT_VERSION = 1
UNITS_OF_A_KIND = 8
"""Candidates hold no more near-duplicates than this, or a line that every session has would crowd out all others."""


class IndexLost(Unavailable):
    """The index was damaged or deleted, and is empty from now on."""


class DiskFull(Unavailable):
    """The index's file cannot be brought up to date."""


class Checkpoint(Record):
    """How far the index has got with one session."""

    version: int = -1
    active_at: Time | None = None
    """Both as in the session's usage, once all of that is indexed."""
    expired_at: Time | None = None
    """The archive's last expiry that the index has followed."""
    first: int
    """The first entry that is not erased."""
    first_generation: int = 0
    """As in the session's usage. It tells an imported session from the forgotten one whose numbers it uses."""
    through: int
    fingerprint: int = 0
    """Of entry `through`. It differs if the session was replaced, as by a restored backup."""
    places: int = 0
    calls: dict[str, tuple[str, str]] = {}  # noqa: RUF012 - pydantic copies it.
    generation: int = 0
    observed_through: int = 0
    oldest_generation: int | None = None
    """Of those that were indexed."""
    strikes: int = 0
    """A hash of those that were followed."""
    erased_entries: int = 0
    """As in the session's usage. One entry's words may stand in the units of others, so an erasure starts it afresh."""

    def predates(self, expired_at: datetime | None) -> bool:
        return expired_at is not None and (self.expired_at is None or self.expired_at < expired_at)


@dataclass
class Update:
    """Removals come first."""

    session: str
    before: Checkpoint | None
    after: Checkpoint
    units: Collection[Unit] = ()
    drops_observations: bool = False
    expired_before: int = 0
    expired: list[int] = field(default_factory=list)
    """These entries, and those before `expired_before`, lose all their units but observations."""


class Scope(NamedTuple):
    sessions: Sequence[str] | None
    """None for all."""
    filters: SearchQuery


class Candidates(NamedTuple):
    units: list[Unit]
    is_complete: bool
    searched: int = 0
    """About how many units the sessions have."""
    frequencies: Mapping[str, int] = {}
    """About how many of those have each term."""


class Index(Protocol):
    """Safe to share between threads and processes. Its methods raise `Unavailable`, or `IndexLost`."""

    def exists(self) -> bool: ...

    def open(self) -> str:
        """Creates it if need be. Returns an id that changes whenever it starts afresh."""

    def checkpoints(self) -> dict[str, Checkpoint]: ...

    def checkpoint(self, session: str) -> Checkpoint | None: ...

    def apply(self, update: Update) -> bool:
        """Does nothing, and returns False, if the session's checkpoint is no longer `update.before`."""

    def remove(self, session: str, before: int | None = None) -> None:
        """Removes a session's checkpoint and units.

        Those from entry `before` on may stay: another writer may be at work.
        """

    def settle(self) -> None:
        """Makes what was applied visible, and what was removed unreadable as far as the engine can."""

    def candidates(self, question: ParsedQuery, scope: Scope, limit: int) -> Candidates: ...

    def listing(self, scope: Scope, limit: int) -> Candidates:
        """One unit for each entry in the scope: oldest first if `since` is given, or else newest first."""

    def units(self, keys: Collection[int]) -> list[Unit]: ...

    def observations(self, session: str, entries: range) -> list[Unit]:
        """The observations whose span is in these entries."""

    def vectors(self, model: str, keys: Collection[int]) -> dict[int, bytes]: ...

    def keep_vectors(self, model: str, vectors: Mapping[int, bytes]) -> None:
        """Stores the embeddings of units. Each is deleted with its unit."""

    def close(self) -> None: ...
