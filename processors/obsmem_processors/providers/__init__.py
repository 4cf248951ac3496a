"""Providers' own messages as events."""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel

from obsmem_processors.providers import anthropic, chat, responses, vercel
from obsmem_processors.providers.attachments import UnreadAttachmentWarning
from obsmem_processors.providers.files import with_files
from obsmem_processors.providers.guess import guess_format
from obsmem_processors.providers.parts import REQUIRED_NULLS, Json, only

__all__ = ["ToolNames", "UnreadAttachmentWarning", "to_events"]

_READERS: dict[str, Callable[[Json], list[Json]]] = {
    "openai": chat.to_events,
    "responses": responses.to_events,
    "anthropic": anthropic.to_events,
    "vercel": vercel.to_events,
}
_FILE_FIELDS = ("session", "time", "thread", "tags", "metadata")
_EVENT_FIELDS = (*_FILE_FIELDS, "source", "tool", "call_id", "saw")
_REMEMBERED_CALLS = 10_000


def to_events(message: Any, format: str | None = None) -> list[Json]:
    """One message, item or whole response as events. An event comes back as the same object.

    Raises ValueError if it is not what its format says. Whether the events are valid is for intake to judge.
    """
    if format is not None and format not in _READERS:
        raise ValueError(f"unknown format {format!r}: use one of {', '.join(_READERS)}")
    message, is_guess = _plain(message), format is None
    if not isinstance(message, dict):
        raise ValueError(f"a message must be a JSON object, not {type(message).__name__}")
    try:
        if message.get("object") == "chat.completion":
            return to_events(message["choices"][0]["message"], "openai")
        if message.get("object") == "response":
            return [event for item in message["output"] for event in to_events(item, "responses")]
        format = format or guess_format(message)
        if format is None:
            return [message]
        events = _READERS[format](message)
    except KeyError as error:
        raise ValueError(f"the {format or 'native'} message lacks {error}") from None
    except (TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"the {format or 'native'} message is malformed: {error}") from None
    except RecursionError:
        raise ValueError("the message is nested too deeply") from None
    if is_guess and events and events[0].get("native", {}).get("value") == {"role": "system"}:
        del events[0]["native"]  # Nothing ties it to a provider.
    # An id beside a `type` is the provider's, and some compatible servers give every item the same one.
    if "type" not in message and message.get("id") not in (None, ""):
        for index, event in enumerate(events):
            event["id"] = f"{message['id']}/{index}" if index else message["id"]
    return [only(message, _FILE_FIELDS if "file" in event else _EVENT_FIELDS) | event for event in with_files(events)]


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
    return _with_required_nulls(model, model.model_dump(mode="json", by_alias=True, exclude_none=True))


def _with_required_nulls(value: Any, dumped: Any) -> Any:
    if isinstance(value, list):
        return list(map(_with_required_nulls, value, dumped))
    if isinstance(value, BaseModel) and isinstance(dumped, dict):
        for name, each in value:
            if name in dumped or name in REQUIRED_NULLS:
                dumped[name] = _with_required_nulls(each, dumped.get(name))
    return dumped
