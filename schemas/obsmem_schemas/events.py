"""What producers send to the `events` topic."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, model_validator

from obsmem_schemas.base import Record, Value
from obsmem_schemas.limits import CALLS_PER_EVENT, NAME_CHARS

Role = Literal["user", "assistant", "system", "tool"]
NativeFormat = Literal["openai", "responses", "anthropic", "langchain", "vercel"]


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


def _lower_case(role: object) -> object:
    return role.strip().lower() if isinstance(role, str) else role


def _none_if_blank(value: object) -> object:
    return None if value == "" else value


Name = Annotated[str, Field(min_length=1, max_length=NAME_CHARS, coerce_numbers_to_str=True)]
OptionalName = Annotated[Name | None, BeforeValidator(_none_if_blank)]
Time = Annotated[datetime, AfterValidator(_in_utc)]


class ToolCall(Value):
    id: Name
    name: Name
    arguments: str = "{}"
    """JSON text. Any other JSON value is written as text."""

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, call: Any) -> Any:
        """Takes OpenAI's spelling too, which nests the name and arguments under `function`."""
        if not isinstance(call, dict):
            return call
        if isinstance(call.get("function"), dict):
            call = call | call["function"]
        if not isinstance(call.get("arguments", ""), str):
            call = call | {"arguments": json.dumps(call["arguments"], ensure_ascii=False)}
        return call


class Native(Value):
    """A provider's own envelope, kept so that signatures and unknown items come back unchanged."""

    format: NativeFormat
    value: Any = None  # Records leave null out, so without a default one that held it could not be read back.


class Note(Value):
    """Marks an event as one to keep in its own words. Only with the role `user` has it a user's authority."""

    replaces: Name | None = None
    """The id of the observation that it makes out of date."""
    until: Time | None = None


class Event(Record):
    """A message or tool output, as a producer sends it."""

    session: Name
    role: Annotated[Role, BeforeValidator(_lower_case)]
    content: Any
    """Text, or any JSON value."""
    id: OptionalName = None
    """An id seen among the session's last 10,000 events is dropped as a repeat."""
    time: Annotated[Time | None, BeforeValidator(_none_if_blank)] = None
    """When it was said: UTC if it names no zone, and the time of arrival if absent."""
    thread: OptionalName = None
    tool: OptionalName = None
    call_id: OptionalName = Field(None, validation_alias=AliasChoices("call_id", "tool_call_id"))
    tool_calls: Annotated[tuple[ToolCall, ...], Field(max_length=CALLS_PER_EVENT)] | None = None
    source: OptionalName = None
    """Where it came from, such as a document's name. Its observations repeat this."""
    native: Native | None = None
    remember: Note | None = None


class Command(Record):
    """An order to a session. It travels with the events, so that it follows those sent before it."""

    session: Name
    action: Literal["flush", "forget", "strike", "pin", "unpin"]
    observation: Name | None = None
    """The id of the observation to strike, pin or unpin."""


class Staged(Record):
    """Stands in for an event too large for a Kafka record, which waits redacted in the archive."""

    session: Name
    name: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class DeadLetter(Record):
    """A record that could not be taken, and why."""

    time: Time
    position: str
    """Where it stood: `topic:partition:offset`."""
    reason: str
    session: str | None = None
    record: str
    """The record, redacted."""
    whole: bool = True
    """False if `record` is only the start of it."""
