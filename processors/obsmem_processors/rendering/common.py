"""What the providers' formats share."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from pydantic_core import from_json

from obsmem_processors.providers.parts import Json, restore
from obsmem_processors.rendering.conversation import Message

T = TypeVar("T")

MARKED_BLOCKS = 2
"""With the system message and the end of the tail, these take the four cache markers of a request."""

_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")
_NAME_CHARS = 64


def natively(render: Callable[[Message], T], message: Message) -> T:
    """Producers may send any `native`. One that is not as `to_events` makes it gives way to the plain view."""
    try:
        return render(message)
    except (KeyError, TypeError, AttributeError, IndexError, ValueError):
        return render(replace(message, native=None))


def parts_of(message: Message, hollow: Any) -> list[Json]:
    return restore(hollow, message.text, digested=message.digested)


def is_signed_thinking(part: Json) -> bool:
    """Claude's thinking, as Anthropic, LangChain and the AI SDK spell it."""
    if part["type"] == "reasoning":
        return "signature" in part.get("extras", ()) or "anthropic" in part.get("providerOptions", ())
    return part["type"] in ("thinking", "redacted_thinking")


@lru_cache(maxsize=4096)
def safe_id(call_id: str, max_chars: int) -> str:
    if len(call_id) <= max_chars and not _UNSAFE.search(call_id):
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
