"""Items that name a hosted call: its result, and the calls that it made. A provider refuses them without it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from obsmem_processors.rendering.conversation import Message


def tied_places(messages: list[Message]) -> set[int]:
    """The places where a cut would part a hosted call from an item that names it."""
    called_at: dict[str, int] = {}
    places: set[int] = set()
    for index, message in enumerate(messages):
        if message.native:
            for call_id in filter(called_at.__contains__, _named_calls(message)):
                places.update(range(called_at[call_id] + 1, index + 1))
            called_at |= {call.id: index for call in message.hosted_calls()}
    return places


def untied(messages: list[Message]) -> list[Message]:
    """A result whose hosted call has gone becomes text, and any other item just stops naming it."""
    shown: set[str] = set()
    result = []
    for message in messages:
        if native := message.native:
            shown.update(call.id for call in message.hosted_calls())
            # The first release did not mark hosted calls.
            shown.update(str(item["id"]) for item in _items(message) if "id" in item and not message.hosted)
            if message.hosted and message.hosted.id not in shown:
                message = replace(message, native=None)
            elif not shown.issuperset(_named_calls(message)):
                message = replace(message, native=native.model_copy(update={"value": _unnamed(native.value, shown)}))
        result.append(message)
    return result


def _named_calls(message: Message) -> Iterator[str]:
    if message.hosted:
        yield message.hosted.id
    for item in _items(message):
        yield from filter(None, (_named(key, item.get(key)) for key in ("caller", "approval_request_id")))


def _items(message: Message) -> list[dict[str, Any]]:
    envelope = message.native.value if message.native else None
    if not isinstance(envelope, dict):
        return []
    blocks = envelope.get("content")
    items = (envelope, envelope.get("block"), *(blocks if isinstance(blocks, list) else ()))
    return [item for item in items if isinstance(item, dict)]


def _named(key: str, value: Any) -> str | None:
    if key == "caller" and isinstance(value, dict):
        return str(value.get("tool_id") or value.get("caller_id") or "") or None
    return value if key == "approval_request_id" and isinstance(value, str) else None


def _unnamed(value: Any, shown: set[str]) -> Any:
    if isinstance(value, list):
        return [_unnamed(each, shown) for each in value]
    if not isinstance(value, dict):
        return value
    return {key: _unnamed(each, shown) for key, each in value.items() if _named(key, each) in (None, *shown)}
