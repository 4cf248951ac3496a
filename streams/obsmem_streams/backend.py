"""What `Memory` needs from the place where sessions live."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from typing import IO, TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from obsmem_schemas.context import Snapshot, Usage
    from obsmem_schemas.documents import Card, CardQuery
    from obsmem_schemas.events import Command, DeadLetter, Event
    from obsmem_schemas.feed import FeedPage, FeedQuery, Selection
    from obsmem_schemas.recall import Recalled, RecallQuery
    from obsmem_schemas.search import SearchQuery, SearchResults
    from obsmem_schemas.transfer import ImportRequest, Transferred

Progress = Callable[[int, int], None]
"""Is told how many sessions have been indexed, and of how many."""


class SessionReader(Protocol):
    """The part of a backend that reads sessions as they are."""

    def snapshot(self, session: str, timeout: float) -> Snapshot: ...

    def documents(self, session: str, query: CardQuery, timeout: float) -> list[Card]:
        """The card of each document's latest version, by name."""

    def usage(self, session: str, timeout: float) -> Usage: ...

    def usages(self, timeout: float) -> list[Usage]:
        """Of every session that there has been."""

    def recall(self, session: str, query: RecallQuery, timeout: float) -> Recalled: ...

    def watch(self, session: str | None) -> Generator[list[Usage], None, None]:
        """The sessions that have changed since the last item. It starts with an empty item once it is
        listening, and yields another whenever a second passes, so that its caller can stop."""

    def close(self) -> None: ...


class Backend(SessionReader, Protocol):
    """Safe to share between threads. Reads include whatever this object has sent, or raise `Timeout`."""

    def send(self, records: Sequence[Event | Command], *, use_model: bool = True) -> None:
        """Returns once the records are durable. `use_model` is for a server, whose tenant may be over its limit."""

    def search(self, query: SearchQuery, timeout: float, progress: Progress | None = None) -> SearchResults:
        """Sessions that cannot be indexed within `timeout` are left out, and the results say so."""

    def feed(self, query: FeedQuery, timeout: float) -> FeedPage:
        """One page, without what has been erased. An item may come twice."""

    def export(self, selection: Selection, timeout: float) -> Generator[bytes, None, None]:
        """The bytes of an export file. `timeout` bounds each wait, not the whole."""

    def import_(self, file: IO[bytes], request: ImportRequest, timeout: float) -> list[Transferred]:
        """The file must be seekable. Returns once its sessions can be read."""

    def dead_letters(self) -> list[DeadLetter]: ...

    def probe(self, timeout: float) -> None:
        """Raises `Unavailable` unless the storage answers now."""
