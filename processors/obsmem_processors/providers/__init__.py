"""Providers' own messages as events."""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any

from obsmem_processors.providers import anthropic, chat, responses, vercel
from obsmem_processors.providers.parts import ATTACHMENTS, Json, UnreadAttachmentWarning, only, part_types

__all__ = ["ToolNames", "UnreadAttachmentWarning", "to_events"]

_READERS: dict[str, Callable[[Json], list[Json]]] = {
    "openai": chat.to_events,
    "responses": responses.to_events,
    "anthropic": anthropic.to_events,
    "vercel": vercel.to_events,
}
_EVENT_FIELDS = ("session", "time", "thread", "source", "tool", "call_id")
_CHAT_KEYS = frozenset({"tool_call_id", "tool_call_ids", "tool_calls", "function_call", "refusal", "audio", *chat.KEPT})
_RESPONSES_PARTS = frozenset({"input_text", "input_image", "input_file", "output_text"})
_ANTHROPIC_PARTS = frozenset(
    {
        "tool_use",
        "tool_result",
        "thinking",
        "redacted_thinking",
        "server_tool_use",
        "image",
        "document",
        "search_result",
    }
)
_REMEMBERED_CALLS = 10_000


def to_events(message: Any, format: str | None = None) -> list[Json]:
    """One message, item or whole response as events. An event comes back as the same object.

    Raises ValueError if it is not what its format says. Whether the events are valid is for intake to judge.
    """
    if format is not None and format not in _READERS:
        raise ValueError(f"unknown format {format!r}: use one of {', '.join(_READERS)}")
    message = _plain(message)
    if not isinstance(message, dict):
        raise ValueError(f"a message must be a JSON object, not {type(message).__name__}")
    try:
        if message.get("object") == "chat.completion":
            return to_events(message["choices"][0]["message"], "openai")
        if message.get("object") == "response":
            return [event for item in message["output"] for event in to_events(item, "responses")]
        format = format or _guess(message)
        if format is None:
            return [message]
        events = _READERS[format](message)
    except KeyError as error:
        raise ValueError(f"the {format or 'native'} message lacks {error}") from None
    except (TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"the {format or 'native'} message is malformed: {error}") from None
    except RecursionError:
        raise ValueError("the message is nested too deeply") from None
    # An id beside a `type` is the provider's, and some compatible servers give every item the same one.
    if "type" not in message and message.get("id") not in (None, ""):
        for index, event in enumerate(events):
            event["id"] = f"{message['id']}/{index}" if index else message["id"]
    return [only(message, _EVENT_FIELDS) | event for event in events]


class ToolNames:
    """Gives a result the name of its call's tool, which providers leave out and intake needs."""

    def __init__(self) -> None:
        self._names: OrderedDict[tuple[str, str], Any] = OrderedDict()

    def fill(self, session: str, event: Json) -> Json:
        calls = event.get("tool_calls")
        for call in calls if isinstance(calls, list) else ():
            if isinstance(call, dict):
                self._names[session, str(call.get("id"))] = call.get("name")
                if len(self._names) > _REMEMBERED_CALLS:
                    self._names.popitem(last=False)  # One step, since threads share this.
        name = self._names.pop((session, str(event["call_id"])), None) if "call_id" in event else None
        return event | {"tool": name} if name and not event.get("tool") else event


def _plain(message: Any) -> Any:
    """SDK objects as JSON values, also where a message holds them: {"role": ..., "content": reply.content}."""
    if hasattr(message, "model_dump"):
        return _dump(message)
    if not isinstance(message, Mapping):
        return message
    dumped = {
        key: [_dump(item) if hasattr(item, "model_dump") else item for item in items]
        for key in ("content", "tool_calls")
        if isinstance(items := message.get(key), list) and any(hasattr(item, "model_dump") for item in items)
    }
    return message if isinstance(message, dict) and not dumped else {**message, **dumped}


def _dump(model: Any) -> Any:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _guess(message: Json) -> str | None:
    """The provider whose message this is, or None for an event."""
    role, content, kind = message.get("role"), message.get("content"), message.get("type")
    if message.get("native"):
        return None
    if role is None:
        is_item = isinstance(kind, str) and (kind == "reasoning" or "content" not in message)
        return "responses" if is_item and ("id" in message or "call_id" in message) else None
    types = part_types(content)
    if types & {"tool-call", "tool-result"} or "providerOptions" in message:
        return "vercel"
    if role == "tool":
        has_text = "text" in types and all("text" in part for part in content or () if part["type"] == "text")
        return "openai" if has_text or not _CHAT_KEYS.isdisjoint(message) else None
    if types & _RESPONSES_PARTS or "phase" in message:
        return "responses"
    if types & _ANTHROPIC_PARTS or "stop_reason" in message or ("text" in types and kind):
        return "anthropic"
    if str(role) in chat.ROLES or types & {"text", "refusal", *ATTACHMENTS} or not _CHAT_KEYS.isdisjoint(message):
        return "openai"
    return None
