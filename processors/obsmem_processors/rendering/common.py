"""What the providers' formats share."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from pydantic_core import from_json

from obsmem_processors.providers.holes import Filler, filled
from obsmem_processors.providers.parts import Json, restore
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.thinking import is_signed_thinking
from obsmem_processors.rendering.view import View
from obsmem_schemas.events import ToolCall

T = TypeVar("T")

_MARKED_BLOCKS = 2
_ID_CHARS = {"openai": 40}
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")
_NAME_CHARS = 64

__all__ = [
    "arguments_object",
    "is_signed_thinking",
    "item_of",
    "natively",
    "parts_of",
    "safe_name",
    "shown_id",
    "system_role",
    "to_mark",
]


def natively(render: Callable[[Message], T], message: Message) -> T:
    """Renders a message with its provider's envelope or, if that is malformed, without. Producers may send any."""
    try:
        return render(message)
    except (KeyError, TypeError, AttributeError, IndexError, ValueError):
        return render(replace(message, native=None))


def parts_of(message: Message, hollow: Any) -> list[Json]:
    return restore(hollow, message.own_text, shortened=message.shortened)


def item_of(message: Message, hollow: Json) -> Json:
    filler = Filler(message.own_text, shortened=message.shortened)
    return dict(filled(hollow, filler))


def system_role(message: Message) -> str:
    """The role of a system message in OpenAI's formats: `developer` if it came as one."""
    envelope = message.envelope("openai") or message.envelope("responses")
    return "developer" if envelope.get("role") == "developer" else "system"


def to_mark(view: View, system: Sequence[T], memory: Sequence[T], end: Sequence[T]) -> list[T]:
    """The parts that get a cache marker: as many as the request has left, where they save the most."""
    places = [*(() if view.beside.end_marker else end[-1:]), *reversed(memory[1:][-_MARKED_BLOCKS:]), *system[-1:]]
    return places[: view.beside.markers]


def shown_id(call: ToolCall, format: str) -> str:
    """A call's id: unchanged in the format that it came in, and otherwise one that every provider accepts."""
    return call.id if call.issuer == format else _safe_id(call.id, format)


@lru_cache(maxsize=4096)
def _safe_id(call_id: str, format: str) -> str:
    if len(call_id) <= _ID_CHARS.get(format, _NAME_CHARS) and not _UNSAFE.search(call_id):
        return call_id
    return f"call_{hashlib.sha256(call_id.encode()).hexdigest()[:24]}"


@lru_cache(maxsize=1024)
def safe_name(tool: str) -> str:
    return _UNSAFE.sub("_", tool)[:_NAME_CHARS]


def arguments_object(arguments: str) -> Json:
    """For formats that take only an object, whatever the model wrote."""
    try:
        value = from_json(arguments or "{}", allow_inf_nan=False)
    except ValueError:
        value = arguments
    return value if isinstance(value, dict) else {"input": value}
