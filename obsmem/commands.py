"""Commands to a session, such as flush and forget. Each returns once it has taken effect."""

import re
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from obsmem_schemas.context import Usage
from obsmem_schemas.errors import InvalidRequest, NotFound, Timeout, explain
from obsmem_schemas.events import Command, Event, Note
from obsmem_streams.backend import Backend

READ_SECONDS = 30.0
JOB_SECONDS = 900.0
_POLL_SECONDS = 0.02
_GLANCE_SECONDS = 0.5
_NOTE_CHARS = 2_000
_MOST_CHOICES = 10
_ENTRY = re.compile(r"#?([0-9]{1,15})")
_DURATION = re.compile(r"([0-9]{1,5}(?:\.[0-9]+)?) ?([smhdw])(?:ec|econd|in|inute|our|ay|eek)?s?")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_Request = TypeVar("_Request", bound=BaseModel)


def checked(request: type[_Request], **fields: Any) -> _Request:
    try:
        return request(**fields)
    except ValidationError as error:
        raise InvalidRequest(explain(error)) from None


def session_name(session: str) -> str:
    """Raises if no session can have this name."""
    return checked(Command, session=session, action="flush").session


def flush(backend: Backend, sessions: str | Iterable[str], timeout: float = JOB_SECONDS) -> None:
    """Sends every session its command before it waits for any, so that they work in parallel."""
    deadline = time.monotonic() + timeout
    names = sessions if isinstance(sessions, Iterable) and not isinstance(sessions, str | bytes) else [sessions]
    flushes = [checked(Command, session=name, action="flush") for name in names]
    backend.send(flushes)
    for each in flushes:
        settle(backend, each.session, min(timeout, max(deadline - time.monotonic(), _GLANCE_SECONDS)))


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


def remember(
    backend: Backend,
    session: str,
    text: str,
    replaces: str | None = None,
    until: datetime | str | None = None,
    by: Literal["user", "assistant"] = "user",
) -> None:
    """An agent's note travels as a tool's output, so that it has no authority in the tail either."""
    if by not in ("user", "assistant"):
        raise InvalidRequest(f'by must be "user" or "assistant", not {by!r}')
    if not isinstance(text, str) or not 0 < len(text.strip()) <= _NOTE_CHARS:
        raise InvalidRequest(f"a note is text of 1 to {_NOTE_CHARS:,} characters")
    note = checked(
        Note, replaces=_replaced(backend, session, str(replaces), by) if replaces else None, until=_end(until)
    )
    if note.until and note.until <= datetime.now(UTC):
        raise InvalidRequest(f"until is in the past: {note.until.isoformat()}")
    speaker = {"role": "user"} if by == "user" else {"role": "tool", "tool": "remember"}
    content = text.strip().encode(errors="replace").decode()
    backend.send([checked(Event, session=session, content=content, remember=note, **speaker)])


def settle(backend: Backend, session: str, timeout: float, progress: Callable[[Usage], None] | None = None) -> Usage:
    """Waits for the jobs that are out. If others keep writing, it ends once the log has passed this moment."""
    deadline = time.monotonic() + timeout
    usage = first = backend.usage(session, timeout)
    while usage.pending_jobs and usage.observed_through <= first.last_seq:
        if time.monotonic() > deadline:
            raise Timeout(f"{usage.pending_jobs} jobs are still out after {timeout:g} s; is a jobs worker running?")
        if progress:
            progress(usage)
        time.sleep(_POLL_SECONDS)
        usage = backend.usage(session, READ_SECONDS)
    return usage


def _replaced(backend: Backend, session: str, name: str, by: str) -> str:
    """The log shows no ids, so `#12` also names a line: the one that came from that entry."""
    lines = [line for block in backend.snapshot(session, READ_SECONDS).log.blocks for line in block.observations]
    entry = int(number[1]) if (number := _ENTRY.fullmatch(name)) else None
    found = [line for line in lines if line.id == name or entry in line.sources]
    if not found:
        raise NotFound(
            f"the log has no observation {name!r}; it may be in the tail, or a reflection may have dropped it"
        )
    if len(found) > 1:
        choices = "; ".join(f"{line.id} ({line.text[:60]})" for line in found[:_MOST_CHOICES])
        raise InvalidRequest(f"{name} names {len(found)} observations, so give an id: {choices}")
    if by != "user" and found[0].actor == "user":
        raise InvalidRequest("an agent's note cannot replace what a user said")
    return found[0].id


def _end(until: datetime | str | None) -> datetime | str | None:
    if isinstance(until, str) and (duration := _DURATION.fullmatch(until.strip().lower())):
        return datetime.now(UTC) + timedelta(**{_UNITS[duration[2]]: float(duration[1])})
    return until or None
