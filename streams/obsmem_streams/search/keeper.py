"""Knows which sessions the index is behind on, and catches up with them."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Protocol

from obsmem_schemas.context import Snapshot, Usage
from obsmem_schemas.errors import Unavailable
from obsmem_streams.archive import Archive
from obsmem_streams.logger import logger
from obsmem_streams.originals import kept_entries
from obsmem_streams.search.index import Checkpoint, Index, Update
from obsmem_streams.search.indexer import Replaced, Unindexed, is_current, removals

OUT_OF_TIME = "the index is still being built; search again"
_READ_SECONDS = 30.0
_LOCKS = 64


class _Unfinished(Exception):
    pass


class Sessions(Protocol):
    """What the index is a view of."""

    def snapshot(self, session: str, timeout: float) -> Snapshot: ...

    def usage(self, session: str, timeout: float) -> Usage: ...

    def changes(self, after: int, timeout: float) -> tuple[int, list[Usage]]:
        """The sessions that have changed since `after`, or all for 0, and the number to give next time."""


class Keeper:
    def __init__(self, sessions: Sessions, archive: Archive, index: Index, *, may_lag: bool, is_guest: bool) -> None:
        """If the sessions `may_lag`, another process may have seen further. A guest has a worker to rely on."""
        self._sessions, self._archive, self._index = sessions, archive, index
        self._may_lag, self._is_guest = may_lag, is_guest
        self._surveying = threading.Lock()
        self._updating = [threading.Lock() for _ in range(_LOCKS)]
        self._surveyed: tuple[str, datetime | None] | None = None
        self.cursor = 0
        self._behind: dict[str, object] = {}
        self._names: dict[str, None] = {}

    def survey(self, *, afresh: bool = False) -> tuple[list[str], list[str]]:
        """The names of the sessions that hold something, and of those that the index may be behind on."""
        with self._surveying:
            state = self._index.open(), self._archive.expired_at()
            if afresh or state != self._surveyed:
                stored = self._index.checkpoints()
                self.cursor, usages = self._sessions.changes(0, _READ_SECONDS)
                self._names = {usage.session: None for usage in usages if usage.events}
                usages = [each for each in usages if not is_current(stored.pop(each.session, None), each, state[1])]
                self._behind = {name: object() for name in stored}  # There are no such sessions.
                self._surveyed = state
            else:
                self.cursor, usages = self._sessions.changes(self.cursor, _READ_SECONDS)
            for usage in usages:
                self._behind[usage.session] = object()
                self._names.pop(usage.session, None)
                if usage.events:
                    self._names[usage.session] = None
            return [*self._names], [*self._behind]

    def catch_up(
        self, sessions: Iterable[str], deadline: float, report: Callable[[int], None] = lambda done: None
    ) -> dict[str, str]:
        """Returns the sessions that it did not finish, with the cause. `deadline` is by `time.monotonic`."""
        unfinished = {}
        for done, session in enumerate(sessions):
            mark = self._behind.get(session)
            report(done)
            if done and time.monotonic() > deadline:
                unfinished[session] = OUT_OF_TIME
                continue
            try:
                with self._updating[hash(session) % _LOCKS]:
                    self._update(session, deadline)
            except _Unfinished as cause:
                unfinished[session] = str(cause)
            with self._surveying:
                newest = self._behind.pop(session, None)
                if newest and (session in unfinished or newest is not mark):
                    self._behind[session] = newest  # Last, so that it holds up no other.
        return unfinished

    def _update(self, session: str, deadline: float) -> None:
        while True:
            # In this order, so that the session is never older than its checkpoint unless this reader lags.
            expired_at, stored = self._archive.expired_at(), self._index.checkpoint(session)
            usage = self._sessions.usage(session, _READ_SECONDS)
            if is_current(stored, usage, expired_at) or self._is_ahead(stored, usage):
                return
            snapshot = self._sessions.snapshot(session, _READ_SECONDS)
            if self._is_guest and not self._has_originals(snapshot):
                raise _Unfinished("no index worker has caught up, and this process's archive lacks the originals")
            try:
                is_applied = self._apply(Unindexed(self._archive, snapshot, stored, expired_at), deadline)
            except Replaced:
                first = kept_entries(snapshot.usage).start
                self._index.remove(session, first if stored and stored.through < first else None)
                continue
            # After an erasure or a strike meanwhile, these writes may have brought back what another had removed.
            usage = self._sessions.usage(session, _READ_SECONDS)
            if usage.erased_entries != snapshot.usage.erased_entries:
                self._index.remove(session)
                continue
            if self._has_lost_something(snapshot, usage):
                continue
            if is_applied:
                return
            if time.monotonic() > deadline:
                raise _Unfinished(OUT_OF_TIME)

    def _apply(self, backlog: Unindexed, deadline: float) -> bool:
        has_advanced = False
        for update in _read(backlog):
            if (has_advanced and time.monotonic() > deadline) or not self._index.apply(update):
                return False
            has_advanced = update.before is not None and update.after != update.before
        return True

    def _is_ahead(self, stored: Checkpoint | None, usage: Usage) -> bool:
        if not self._may_lag or stored is None or stored.first_generation < usage.first_generation:
            return False
        return stored.version > usage.version or stored.through > usage.last_seq

    def _has_lost_something(self, snapshot: Snapshot, usage: Usage) -> bool:
        if usage.generation == snapshot.usage.generation:
            return False
        return removals(self._sessions.snapshot(usage.session, _READ_SECONDS)) != removals(snapshot)

    def _has_originals(self, snapshot: Snapshot) -> bool:
        """A client that was given the wrong archive must not record a session as indexed for all others."""
        session = snapshot.log.session
        if snapshot.log.blocks and not self._archive.ranges(session):
            return False
        needed = {entry.body for entry in snapshot.tail if entry.body}
        return not needed or needed <= self._archive.bodies(session)


def _read(backlog: Unindexed) -> Iterator[Update]:
    """A session that cannot be read must not keep all others from being searched."""
    try:
        yield from backlog.updates()
    except Replaced:
        raise
    except Unavailable as error:
        raise _Unfinished(error) from None
    except Exception as error:
        logger().error("session not indexed", exc_info=error)
        raise _Unfinished(f"indexing failed with {type(error).__name__}") from None
