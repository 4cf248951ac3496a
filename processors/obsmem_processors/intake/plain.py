"""Takes a record of someone else's topic, text or JSON, as a tool output."""

from typing import Any

from pydantic import ValidationError

from obsmem_processors.intake.parse import check_size, load_json
from obsmem_schemas.errors import InvalidEvent, explain
from obsmem_schemas.events import Event


def parse_plain(raw: bytes, key: str | None, session_field: str | None, tool: str, max_event_bytes: int) -> Event:
    check_size(raw, max_event_bytes)
    session = key if session_field is None else _field(load_json(raw), session_field)
    if session is None:
        raise InvalidEvent(f"it has no {f'field {session_field}' if session_field else 'key'} to name its session")
    try:
        return Event(session=session, role="tool", tool=tool, content=raw.decode("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise InvalidEvent(explain(error)) from None


def _field(value: Any, path: str) -> Any:
    """A dot may be part of a name, or lead into an object."""
    if not isinstance(value, dict):
        return None
    outer, dot, inner = path.partition(".")
    return _field(value.get(outer), inner) if dot and path not in value else value.get(path)
