"""Adds files to a session."""

import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from obsmem_schemas.context import Usage
from obsmem_schemas.errors import EventTooLarge, InvalidEvent, UnreadableFile, explain
from obsmem_schemas.events import Event
from obsmem_streams.backend import Backend

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO
TagsArgument = Mapping[str, object] | Sequence[str]
"""A mapping, or texts such as `customer=acme` and `urgent`."""

_ENVELOPE_BYTES = 4_096


def file_event(
    session: str,
    source: Source,
    name: str | None,
    tags: TagsArgument | None,
    encoding: str | None,
    max_event_bytes: int,
) -> Event:
    """The event for a file. By default a file keeps its own name, and bytes are named by their hash."""
    most = max(max_event_bytes - _ENVELOPE_BYTES, 0) * 3 // 4
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    name = name or (Path(path).name if isinstance(path, str | os.PathLike) else None)
    data = _bytes_of(source, most + 1)
    name = (name or f"file-{sha256(data).hexdigest()[:8]}").encode(errors="replace").decode()
    if len(data) > most:
        raise EventTooLarge(f"{name} is too large: max_event_bytes is {max_event_bytes:,}, which allows {most:,} bytes")
    file = {"data": b64encode(data).decode(), "encoding": encoding}
    given = dict(tags) if isinstance(tags, Mapping) else tags
    try:
        return Event.model_validate({"session": session, "source": name, "tags": given or None, "file": file})
    except ValidationError as error:
        raise InvalidEvent(f"{name[:100]}: {explain(error).replace('source:', 'its name:')}") from None


def add_and_wait(backend: Backend, event: Event, timeout: float) -> None:
    """Raises `UnreadableFile` on Kafka too, where a worker reads the file."""
    before = backend.usage(event.session, timeout)
    backend.send([event])
    for reason in refusals(backend, before, backend.usage(event.session, timeout)):
        if reason.startswith(f"{event.source} "):  # Another is some other sender's.
            raise UnreadableFile(reason)


def refusals(backend: Backend, before: Usage, after: Usage) -> list[str]:
    """The reasons of the dead letters that a session has gained."""
    if (count := after.dead_letters - before.dead_letters) <= 0:
        return []
    letters = sorted((each for each in backend.dead_letters() if each.session == after.session), key=lambda e: e.time)
    return [each.reason for each in letters[-count:]]


def _bytes_of(source: Source, most: int) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        if not isinstance(data := source.read(most) if hasattr(source, "read") else None, bytes):
            raise InvalidEvent("a document is a path, bytes, or a file opened in binary mode")
        return data
    try:
        with Path(source).expanduser().open("rb") as file:
            return file.read(most)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UnreadableFile(f"{os.fspath(source)[:300]} cannot be read: {cause}") from None
