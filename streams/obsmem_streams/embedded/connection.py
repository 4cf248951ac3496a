"""The connection to the SQLite file: shared by threads, closed across a fork, and able to read on a full disk."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from obsmem_schemas.errors import Unavailable
from obsmem_streams.forks import disconnect_at_forks

FILE_NAME = "obsmem.sqlite"
FORMAT_VERSION = 1
LOCK_SECONDS = 60
_NO_ROOM = (sqlite3.SQLITE_IOERR_SHMOPEN, sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_FULL)


def is_out_of_room(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", None) in _NO_ROOM


class Connection:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._is_closed = False
        disconnect_at_forks(self)

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self.held() as db:
            return db.execute(sql, values).fetchall()

    @contextmanager
    def held(self) -> Iterator[sqlite3.Connection]:
        """Locks the connection for this thread; calls may nest.

        A failure of SQLite or of the disk becomes `Unavailable`.
        """
        with self._lock:
            is_exclusive = False
            try:
                if self._db is None:
                    self._db, is_exclusive = self._open()
                yield self._db
            except (sqlite3.Error, OSError) as error:
                raise Unavailable(f"cannot use {self._path}: {error}") from error
            finally:
                if is_exclusive:
                    self._disconnect()

    @contextmanager
    def disconnected(self) -> Iterator[None]:
        with self._lock:
            self._disconnect()
            yield

    def close(self) -> None:
        with self.disconnected():
            self._is_closed = True

    def _open(self) -> tuple[sqlite3.Connection, bool]:
        """Processes share the file by way of another, of 32 KiB. With no room for that, they take turns."""
        if self._is_closed:
            raise sqlite3.ProgrammingError("the memory is closed")
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            return self._connect("NORMAL"), False
        except sqlite3.OperationalError as error:
            if not is_out_of_room(error):
                raise
        return self._connect("EXCLUSIVE"), True

    def _connect(self, locking: str) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            for pragma in (f"locking_mode = {locking}", "synchronous = FULL", "secure_delete = ON", "user_version"):
                db.execute(f"PRAGMA {pragma}").fetchall()
        except BaseException:
            db.close()
            raise
        return db

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None
