"""Reads sessions from the SQLite file. It loads nothing that only writing needs, so that commands start quickly."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from functools import partial
from typing import Any

from obsmem_processors.documents.cards import matching
from obsmem_processors.session.rows import Row
from obsmem_processors.session.view import SessionReplica
from obsmem_schemas.context import Snapshot, Usage
from obsmem_schemas.documents import Card, CardQuery
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.recall import Recalled, RecallQuery
from obsmem_streams import originals
from obsmem_streams.archive import Archive
from obsmem_streams.backend import SessionReader
from obsmem_streams.embedded.connection import FILE_NAME, FORMAT_VERSION, Connection
from obsmem_streams.settings import Settings

CACHED_VIEWS = 256
_WATCH_SECONDS = 0.05


class Reader:
    def __init__(self, query: Callable[..., list[Any]], archive: Archive) -> None:
        self._query = query
        self._archive = archive
        self._views: dict[str, tuple[int, SessionReplica]] = {}
        self._viewing = threading.Lock()

    def snapshot(self, session: str, timeout: float) -> Snapshot:
        self._catch_up(session)
        with self._viewing:
            snapshot = self._view(session).snapshot()
        assert snapshot, "a transaction writes a whole context"
        return originals.with_natives(self._archive, snapshot)

    def documents(self, session: str, query: CardQuery, timeout: float) -> list[Card]:
        self._catch_up(session)
        with self._viewing:
            return matching(self._view(session).cards() or [], query)

    def usage(self, session: str, timeout: float) -> Usage:
        self._catch_up(session)
        found = self._usages("session = ?", session)
        return found[0][1] if found else Usage(session=session)

    def usages(self, timeout: float) -> list[Usage]:
        return [usage for _, usage in self._usages("session IN (SELECT name FROM sessions)")]

    def recall(self, session: str, query: RecallQuery, timeout: float) -> Recalled:
        cards = partial(self.documents, session, CardQuery(), timeout)
        return originals.recall(self._archive, self.snapshot(session, timeout), query, cards)

    def watch(self, session: str | None) -> Generator[list[Usage], None, None]:
        seen = self._query("SELECT coalesce(max(id), 0) FROM context")[0][0]
        yield []
        while True:
            for _ in range(round(1 / _WATCH_SECONDS)):
                if changed := self._usages("id > ? AND session = coalesce(?, session)", seen, session):
                    seen = changed[-1][0]
                    break
                time.sleep(_WATCH_SECONDS)
            yield [usage for _, usage in changed]

    def _view(self, session: str) -> SessionReplica:
        seen, view = self._views.pop(session) if session in self._views else (0, SessionReplica(session))
        first_generation = view.usage.first_generation
        # The log comes first, since after an import it may cover fewer entries than the one before.
        sql = "SELECT id, kind, number, value FROM context WHERE session = ? AND id > ?"
        rows = sorted(self._query(sql, session, seen), key=lambda row: (row[1] != "memory", row[0]))
        for _, *row in rows:
            view.apply(Row(*row))
        if seen and view.usage.first_generation != first_generation:
            return self._view(session)  # It was not told of the rows that forgetting deleted.
        seen = max((row[0] for row in rows), default=seen)
        self._views[session] = seen, view
        if len(self._views) > CACHED_VIEWS:
            del self._views[next(iter(self._views))]
        return view

    def _usages(self, condition: str, *values: object) -> list[tuple[int, Usage]]:
        rows = self._query(f"SELECT id, value FROM context WHERE kind = 'usage' AND {condition}", *values)
        return [(row_id, Usage.model_validate_json(value)) for row_id, value in sorted(rows)]

    def _catch_up(self, session: str) -> None:
        """Does what a worker would have done while no process was running."""
        raise NotImplementedError


class BriefReader(Reader):
    """For one command. It opens a whole backend only for a session that has work due."""

    def __init__(self, settings: Settings, open_backend: Callable[[], SessionReader]) -> None:
        self._connection = Connection(settings.data_dir.expanduser() / FILE_NAME)
        self._open_backend = open_backend
        super().__init__(self._connection.query, Archive(settings, "embedded"))

    def knows_format(self) -> bool:
        return self._query("PRAGMA user_version") == [(FORMAT_VERSION,)]

    def close(self) -> None:
        self._connection.close()

    def _catch_up(self, session: str) -> None:
        due = "SELECT 1 FROM sessions WHERE name = ?1 AND next_tick <= ?2 UNION SELECT 1 FROM jobs WHERE session = ?1"
        if self._query(due, session, time.time()):
            with suppress(Unavailable), closing(self._open_backend()) as backend:
                backend.usage(session, 0)
