"""What a fork does to obsmem: the child has the parent's connections and locks, and none of its threads."""

import os
import threading
from contextlib import AbstractContextManager, ExitStack
from typing import Protocol
from weakref import WeakSet

from obsmem_schemas.errors import ObsmemError


class SqliteUser(Protocol):
    def disconnected(self) -> AbstractContextManager[None]:
        """Waits until its connection is idle, closes it, and lets no thread open it again until the end."""


_users: WeakSet[SqliteUser] = WeakSet()
_lock = threading.RLock()
_paused = ExitStack()


def disconnect_at_forks(user: SqliteUser) -> None:
    """SQLite notes a process's file locks in its memory, and a child inherits the notes but not the locks.

    Even on a new connection, the child would write unprotected, to a log that the parent deletes as it closes.
    """
    with _lock:
        _users.add(user)


def cannot_work_after_fork(what: str) -> ObsmemError:
    return ObsmemError(
        f"{what} cannot be used in a process that was forked from one that had used it: open the first Memory after "
        "the fork, or start processes with multiprocessing's 'spawn' method"
    )


def _pause() -> None:
    _lock.acquire()
    for user in list(_users):
        _paused.enter_context(user.disconnected())


def _resume() -> None:
    _paused.close()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_resume)
