"""The SQLite file. One transaction does what the journal, the table and the topics do on Kafka."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from obsmem_processors.session.fold import fold
from obsmem_processors.session.rows import Row, floors, session_from_rows
from obsmem_processors.session.state import Session
from obsmem_processors.session.step import next_tick
from obsmem_schemas.errors import ObsmemError, Unavailable
from obsmem_schemas.journal import JournalRecord
from obsmem_streams.embedded.connection import FORMAT_VERSION, LOCK_SECONDS, Connection
from obsmem_streams.embedded.feed import FeedTable

CACHED_SESSIONS = 256
_TABLES = (
    "sessions (name TEXT PRIMARY KEY, version INTEGER, next_tick REAL)",
    "state (session TEXT, kind TEXT, number INTEGER, value BLOB, UNIQUE (session, kind, number))",
    # AUTOINCREMENT never reuses an id, so readers can use it as Kafka's readers use an offset.
    "context (id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, kind TEXT, number INTEGER, value BLOB,"
    " UNIQUE (session, kind, number))",
    "jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, type TEXT, value BLOB, leased_until REAL DEFAULT 0)",
)
_MODEL_SESSIONS = "model_sessions (name TEXT PRIMARY KEY)"
"""Those last written by a process with a model. An older release ignores the table, so the format is the same."""
_INDEXES = ("due ON sessions (next_tick)", "news ON context (session, id)")


class Store:
    def __init__(self, path: Path) -> None:
        self._connection = Connection(path)
        self._sessions: dict[str, Session] = {}
        self.feed = FeedTable(self.query)
        if (version := self.query("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise ObsmemError(f"{path} has format {version}, which needs a newer obsmem")
        self._is_current = True
        if not version:
            self._create()
        if not (self._has_model_sessions() and self.feed.exists()):
            self._is_current = False
            with suppress(Unavailable), self.transaction():  # On a full disk, an older file can still be read.
                pass

    def query(self, sql: str, *values: Any) -> list[Any]:
        return self._connection.query(sql, *values)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._connection.held() as db:
            db.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._connection.held() as db:
            db.execute("BEGIN IMMEDIATE")
            try:
                if not self._is_current:
                    self._upgrade()
                yield
                db.execute("COMMIT")
                self._is_current = True
            except BaseException:
                self._sessions.clear()
                db.rollback()
                raise

    def session(self, name: str) -> Session:
        """Call it in a transaction. The cached state is used unless another process has moved on."""
        stored = self.query("SELECT version FROM sessions WHERE name = ?", name)
        cached = self._sessions.get(name)
        if cached and stored == [(cached.usage.version,)]:
            return cached
        rows: dict[str, dict[int, bytes]] = defaultdict(dict)
        for kind, number, value in self.query("SELECT kind, number, value FROM state WHERE session = ?", name):
            rows[kind][number] = value
        return session_from_rows(name, rows)

    def apply(self, before: Session, records: Sequence[JournalRecord]) -> None:
        """Call it in the transaction that read `before`."""
        folded = fold(before, enumerate(records, before.usage.version + 1))
        name, head = before.name, folded.session.head
        self._write("state", name, folded.table)
        self.execute_many(
            "DELETE FROM state WHERE session = ? AND kind = ? AND number < ?",
            [(name, kind, floor) for kind, floor in floors(head).items()],
        )
        self._write("context", name, folded.context)
        self.feed.write(folded)
        if head.erasure != before.head.erasure:
            self.query("DELETE FROM jobs WHERE session = ?", name)  # They hold erased entries.
        elif folded.session.log.erased != before.log.erased:
            self.query("DELETE FROM jobs WHERE session = ? AND type = 'reflect'", name)  # It holds the old log.
        self.execute_many(
            "INSERT INTO jobs (session, type, value) VALUES (?, ?, ?)",
            [(name, job.type, job.to_json()) for job in folded.jobs],
        )
        due = next_tick(head)
        self.query("REPLACE INTO sessions VALUES (?, ?, ?)", name, head.usage.version, due and due.timestamp())
        self._sessions.pop(name, None)
        self._sessions[name] = folded.session
        if len(self._sessions) > CACHED_SESSIONS:
            del self._sessions[next(iter(self._sessions))]

    def note_writer(self, name: str, has_model: bool) -> None:
        sql = (
            "INSERT OR IGNORE INTO model_sessions VALUES (?)"
            if has_model
            else "DELETE FROM model_sessions WHERE name = ?"
        )
        self.query(sql, name)

    def close(self) -> None:
        self._connection.close()

    def _write(self, table: str, session: str, rows: list[Row]) -> None:
        self.execute_many(
            f"REPLACE INTO {table} (session, kind, number, value) VALUES (?, ?, ?, ?)",
            [(session, *row) for row in rows if row.value is not None],
        )
        self.execute_many(
            f"DELETE FROM {table} WHERE session = ? AND kind = ? AND number = ?",
            [(session, row.kind, row.number) for row in rows if row.value is None],
        )

    def _create(self) -> None:
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                self.query("PRAGMA journal_mode = WAL")
                break
            except Unavailable as error:
                # SQLite does not wait for this lock, which another process that starts now may hold.
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        with self.transaction():
            for table in _TABLES:
                self.query(f"CREATE TABLE IF NOT EXISTS {table}")
            for index in _INDEXES:
                self.query(f"CREATE INDEX IF NOT EXISTS {index}")
            self.query(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _has_model_sessions(self) -> bool:
        return bool(self.query("SELECT 1 FROM sqlite_master WHERE name = 'model_sessions'"))

    def _upgrade(self) -> None:
        """Extractive jobs end within the call that cuts them, so a job that waits in an older file is a model's."""
        if not self._has_model_sessions():
            self.query(f"CREATE TABLE {_MODEL_SESSIONS}")
            self.query("INSERT OR IGNORE INTO model_sessions SELECT session FROM jobs WHERE type != 'sweep'")
        if not self.feed.exists():
            self.feed.create()
