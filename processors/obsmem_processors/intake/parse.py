"""Validates what a producer sent."""

import json
import re
from typing import Any

from pydantic import ValidationError

from obsmem_processors.json_data import is_deeper
from obsmem_schemas.errors import EventTooLarge, InvalidEvent, explain
from obsmem_schemas.events import Event
from obsmem_schemas.limits import CONTENT_BYTES, NESTING_LEVELS

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING = re.compile(rb'"(?>[^"\\]++|\\.)*+"?', re.DOTALL)
_MOST_CONTAINERS = 1_000_000
_BYTES_PER_CONTAINER = 10
_TOO_DEEP = f"the event is nested more than {NESTING_LEVELS} levels deep"


def parse_event(raw: bytes, max_event_bytes: int) -> Event:
    check_size(raw, max_event_bytes)
    fields = load_json(raw)
    if not isinstance(fields, dict):
        raise InvalidEvent("an event must be a JSON object")
    if fields.get("content") is None and ("content" in fields or fields.get("tool_calls")):
        fields["content"] = ""
    try:
        event = Event.model_validate(fields)
    except ValidationError as error:
        raise InvalidEvent(explain(error)) from None
    if event.role == "system" and len(event.to_json()) > CONTENT_BYTES:
        raise EventTooLarge(f"a system message is kept verbatim, so it may take at most {CONTENT_BYTES:,} bytes")
    if sum(len(call.id.encode()) for call in event.tool_calls or ()) > CONTENT_BYTES // 2:
        raise EventTooLarge(f"the ids of an event's calls may take at most {CONTENT_BYTES // 2:,} bytes")
    return event


def check_size(raw: bytes, max_event_bytes: int) -> None:
    if len(raw) > max_event_bytes:
        raise EventTooLarge(f"the event is too large: {len(raw):,} bytes, and max_event_bytes is {max_event_bytes:,}")


def _check_containers(raw: bytes) -> None:
    """Refuses JSON with very many objects and lists, since each takes some 70 bytes once it is decoded."""
    most = max(_MOST_CONTAINERS, len(raw) // _BYTES_PER_CONTAINER)
    if len(raw) > most and (count := raw.count(b"{") + raw.count(b"[")) > most:
        quoted = sum(raw.count(mark, *each.span()) for each in _STRING.finditer(raw) for mark in (b"{", b"["))
        if count - quoted > most:
            raise EventTooLarge(f"it has over {most:,} objects and arrays, too many for its size; send it as text")


def load_json(raw: bytes) -> Any:
    """A value that can be stored as strict JSON: bad bytes and lone surrogates become U+FFFD, and NaN a string."""
    _check_containers(raw)
    text = raw.decode("utf-8-sig", errors="replace")
    try:
        value = json.loads(text, parse_constant=str, strict=False)
    except RecursionError:
        raise InvalidEvent(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise InvalidEvent(f"not valid JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}") from None
    except ValueError:
        raise InvalidEvent("not valid JSON: a number is too long") from None
    if is_deeper(value, NESTING_LEVELS):
        raise InvalidEvent(_TOO_DEEP)
    if _SURROGATE_ESCAPE.search(text):
        return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value
