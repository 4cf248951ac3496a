"""Orders to a session, each of which returns once it has taken effect."""

import time
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from obsmem_schemas.context import Usage
from obsmem_schemas.errors import InvalidRequest, NotFound, Timeout, explain
from obsmem_schemas.events import Command
from obsmem_streams.backend import Backend

READ_SECONDS = 30.0
JOB_SECONDS = 900.0
_POLL_SECONDS = 0.02
_Request = TypeVar("_Request", bound=BaseModel)


def checked(request: type[_Request], **fields: Any) -> _Request:
    try:
        return request(**fields)
    except ValidationError as error:
        raise InvalidRequest(explain(error)) from None


def session_name(session: str) -> str:
    """Raises if no session can have this name."""
    return checked(Command, session=session, action="flush").session


def flush(backend: Backend, session: str, timeout: float = JOB_SECONDS) -> Usage:
    backend.send([checked(Command, session=session, action="flush")])
    return settle(backend, session, timeout)


def forget(backend: Backend, session: str, timeout: float = JOB_SECONDS) -> None:
    backend.send([checked(Command, session=session, action="forget")])
    settle(backend, session, timeout)


def edit(backend: Backend, session: str, action: Literal["strike", "pin", "unpin"], observation: str) -> None:
    command = checked(Command, session=session, action=action, observation=observation)
    blocks = backend.snapshot(session, READ_SECONDS).log.blocks
    if not any(each.id == observation for block in blocks for each in block.observations):
        raise NotFound(f"the log has no observation {observation!r}; a reflection may have replaced it")
    backend.send([command])
    log = backend.snapshot(session, READ_SECONDS).log
    if action == "pin" and observation not in log.pinned:
        raise InvalidRequest("not pinned: pins may fill only a quarter of reflect_tokens")


def settle(backend: Backend, session: str, timeout: float, progress: Callable[[Usage], None] | None = None) -> Usage:
    """Waits for the jobs that are out. If others keep writing, it ends once the log has passed this moment."""
    deadline = time.monotonic() + timeout
    usage = first = backend.usage(session, min(timeout, READ_SECONDS))
    while usage.pending_jobs and usage.observed_through <= first.last_seq:
        if time.monotonic() > deadline:
            raise Timeout(f"{usage.pending_jobs} jobs are still out after {timeout:g} s; is a jobs worker running?")
        if progress:
            progress(usage)
        time.sleep(_POLL_SECONDS)
        usage = backend.usage(session, READ_SECONDS)
    return usage
