"""The SQLite file of an index. Whenever it is missing, damaged or of another edition, an empty one takes its place."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from pydantic import ValidationError

from obsmem_processors.search.terms import edition
from obsmem_processors.search.units import Unit
from obsmem_schemas.errors import Unavailable
from obsmem_streams.embedded.connection import is_out_of_room
from obsmem_streams.forks import disconnect_at_forks
from obsmem_streams.search.index import FORMAT_VERSION, DiskFull, IndexLost

_LOCK_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = (
    "CREATE TABLE about (id TEXT, edition TEXT, holds_removed INTEGER)",
    "CREATE TABLE sessions (id INTEGER PRIMARY KEY, name TEXT UNIQUE, units INTEGER DEFAULT 0, checkpoint BLOB)",
    # The id grows as units are added, so the highest are the newest.
    "CREATE TABLE units (id INTEGER PRIMARY KEY, key INTEGER UNIQUE, session INTEGER, entry INTEGER, part INTEGER,"
    " time REAL, tool TEXT, thread TEXT, source TEXT, likeness INTEGER, value BLOB)",
    "CREATE INDEX places ON units (session, part, entry)",
    "CREATE INDEX sources ON units (source) WHERE source IS NOT NULL",
    "CREATE INDEX times ON units (time) WHERE part = 1",
    "CREATE TABLE vectors (key INTEGER PRIMARY KEY, model TEXT, value BLOB)",
    "CREATE VIRTUAL TABLE terms USING fts5 (words, content='', columnsize=0, tokenize=ascii)",
)
# What units have in common, which each is too short to learn for itself. A change needs a new FORMAT_VERSION.
_USUAL = (
    b'"kind":"message","role":"user","place":1,"kind":"passage","heading":"","kind":"call","role":"assistant",'
    b'"thread":"","source":"","is_listed":true,"kind":"observation","is_quote":true,"observation":{"id":"1-","text":"",'
    b'"kind":"error","kind":"output","actor":"tool","priority":"high","priority":"medium","sources":[1],"subject":"",'
    b'"state":{"open":true,"entry":1,"pattern":""},ERROR WARN INFO DEBUG failed request connection '
    b'{"session":"","kind":"line","time":"2026-01-01T00:00:00Z","role":"tool","text":"<*> to <*>  [","span":{"entry":1,'
    b'"line":1,"last_line":1,"path":"/"},"count":1,"tool":"","arguments":"{\\"name\\": \\"\\"}","key":-1,"rank":0.'
)


def packed(unit: Unit) -> bytes:
    packer = zlib.compressobj(wbits=-12, memLevel=4, zdict=_USUAL)
    return packer.compress(unit.model_dump_json(exclude_defaults=True).encode()) + packer.flush()


def unpacked(value: bytes) -> Unit:
    return Unit.model_validate_json(zlib.decompressobj(wbits=-12, zdict=_USUAL).decompress(value))


class Database:
    def __init__(self, path: Path | None) -> None:
        """Without a path it is in memory."""
        self._path = path
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._file: int | None = None
        if path:
            disconnect_at_forks(self)

    def exists(self) -> bool:
        return any(map(Path.exists, self._files())) if self._path else self._db is not None

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if self._db is None or self._file != self._file_number():
                    self.close()
                    self._connect()
                assert self._db
                yield self._db
            except (sqlite3.Error, OSError, ValidationError, zlib.error) as error:
                if not _is_damage(error):
                    self.close()
                    failure = DiskFull if is_out_of_room(error) else Unavailable
                    raise failure(f"cannot use the search index {self._path or ''}: {error}") from error
                self._discard()
                raise IndexLost(f"the search index {self._path} was damaged, and will be built again") from None

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self.connected() as db, db:
            db.execute(f"BEGIN {mode}")
            yield db

    @contextmanager
    def disconnected(self) -> Iterator[None]:
        with self._lock:
            self.close()
            yield

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    def _connect(self) -> None:
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        db = sqlite3.connect(self._path or ":memory:", _LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        self._db, self._file = db, self._file_number()
        _use_write_ahead_log(db)
        db.execute("PRAGMA synchronous = NORMAL")  # What a power cut loses is indexed again.
        db.execute("PRAGMA secure_delete = ON")
        db.execute("PRAGMA temp_store = MEMORY")
        db.execute("PRAGMA cache_size = -65536")
        own = f"{FORMAT_VERSION}-{edition()}"
        with db:
            db.execute("BEGIN IMMEDIATE")
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _SCHEMA:
                    db.execute(statement)
                db.execute("INSERT INTO about VALUES (?, ?, 0)", (uuid4().hex, own))
        if db.execute("SELECT edition FROM about").fetchall() != [(own,)]:
            self._discard()
            self._connect()

    def _discard(self) -> None:
        self.close()
        for file in self._files():
            with suppress(OSError):
                file.unlink()

    def _files(self) -> list[Path]:
        return [Path(f"{self._path}{suffix}") for suffix in ("-wal", "-shm", "")] if self._path else []

    def _file_number(self) -> int | None:
        """The file's inode, which shows if it was deleted. An open connection would go on using the old one."""
        with suppress(FileNotFoundError):
            return self._path.stat().st_ino if self._path else None
        return None


def _is_damage(error: Exception) -> bool:
    if isinstance(error, ValidationError | zlib.error) or str(error).startswith(
        ("no such table", "no such column", "Could not dec")
    ):
        return True
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # SQLite does not wait for this lock, which another process that starts now may hold.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
