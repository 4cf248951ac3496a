"""What producers send to the `events` topic."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, model_validator

from obsmem_schemas.base import Record, Value
from obsmem_schemas.limits import CALL_ID_CHARS, CALLS_PER_EVENT, LARGEST_NUMBER, NAME_CHARS

Role = Literal["user", "assistant", "system", "tool"]
NativeFormat = Literal["openai", "responses", "anthropic", "langchain", "pydantic_ai", "vercel"]
_MOST_TAGS = 64


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


def _lower_case(role: object) -> object:
    return role.strip().lower() if isinstance(role, str) else role


def _none_if_blank(value: object) -> object:
    return None if value == "" else value


def _as_tags(tags: Any) -> Any:
    """Takes a list too, of `key=value` or of bare words. A value that is not text is written as JSON."""
    if isinstance(tags, str):
        tags = [tags] if tags.strip() else []
    if isinstance(tags, list | tuple):
        tags = dict(str(each).partition("=")[::2] for each in tags)
    if not isinstance(tags, dict):
        return tags
    return {
        str(key).strip(): value.strip() if isinstance(value, str) else json.dumps(value, default=str)
        for key, value in tags.items()
    }


Name = Annotated[str, Field(min_length=1, max_length=NAME_CHARS, coerce_numbers_to_str=True)]
GivenTags = Annotated[
    dict[Name, Annotated[str, Field(max_length=NAME_CHARS)]], Field(max_length=_MOST_TAGS), BeforeValidator(_as_tags)
]
CallId = Annotated[str, Field(min_length=1, max_length=CALL_ID_CHARS, coerce_numbers_to_str=True)]
OptionalName = Annotated[Name | None, BeforeValidator(_none_if_blank)]
Tags = dict[str, str]
Time = Annotated[datetime, AfterValidator(_in_utc)]


class ToolCall(Value):
    id: CallId
    name: Name
    arguments: str = "{}"
    """JSON text. Any other JSON value is written as text."""
    hosted: bool | None = None
    """The provider runs the tool, so the agent owes no result, and one may come some turns later."""
    issuer: NativeFormat | None = None
    """The format in which the id must come back unchanged, although another provider would refuse it."""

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


class Saw(Value):
    """The context that a reply answers, as `Context.saw` gives it. Empty if the reply was not made from one."""

    through: int | None = None
    """The newest entry at that time."""
    prefix: Name | None = None
    """A fingerprint of the request."""


class Note(Value):
    """Marks an event as one to keep in its own words. Only with the role `user` has it a user's authority."""

    replaces: Name | None = None
    """The id of the observation that it makes out of date."""
    until: Time | None = None


class File(Value):
    """A file for intake to read. Its text becomes the event's content, and its bytes are not kept."""

    data: str = Field(repr=False)
    """Its bytes, in base64."""
    encoding: OptionalName = None
    """Of plain text, if that is not UTF-8 and has no byte order mark."""
    attached: bool = False
    """A message beside it shows the file itself, so the tail gets only its card."""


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
    call_id: Annotated[CallId | None, BeforeValidator(_none_if_blank)] = Field(
        None, validation_alias=AliasChoices("call_id", "tool_call_id")
    )
    tool_calls: Annotated[tuple[ToolCall, ...], Field(max_length=CALLS_PER_EVENT)] | None = None
    source: OptionalName = None
    """Where it came from, such as a document's name. Its observations repeat this."""
    native: Native | None = None
    saw: Saw | None = None
    """On a reply's first event. Its signed thinking is sent back only while that context still stands before it."""
    remember: Note | None = None
    tags: GivenTags | None = None
    """Labels that search and recall can filter by. An object under `metadata` is taken as tags too."""
    file: File | None = None
    """Makes the event a document, whose name is `source`. Its `role` and `content` may then be left out."""

    @model_validator(mode="before")
    @classmethod
    def _metadata_as_tags(cls, event: Any) -> Any:
        """As much of it as fits the limits on tags: metadata never gets an event refused."""
        if not isinstance(event, dict) or not isinstance(event.get("metadata"), dict):
            return event
        if not isinstance(tags := _as_tags(event.get("tags") or {}), dict):
            return event
        for key, value in _as_tags(event["metadata"]).items():
            if len(tags) < _MOST_TAGS and 0 < len(key) <= NAME_CHARS and len(value) <= NAME_CHARS:
                tags.setdefault(key, value)
        return event | {"tags": tags or None}

    @model_validator(mode="before")
    @classmethod
    def _complete_document(cls, event: Any) -> Any:
        if not isinstance(event, dict) or event.get("file") is None:
            return event
        if not isinstance(event["file"], File) and not (isinstance(event["file"], dict) and "data" in event["file"]):
            return event | {"file": None}  # A producer's own field, such as a log's path.
        if not event.get("source"):
            raise ValueError("a file needs a name, as `source`")
        if event.get("content"):
            raise ValueError("an event has either a file or content")
        return event | {"role": "tool", "content": ""}


class Reservation(Value):
    """What an import asks of one session. The numbers are those that its file has for it."""

    id: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    replace: bool = False
    last_seq: int = Field(ge=0, lt=LARGEST_NUMBER)
    generation: int = Field(ge=0, lt=LARGEST_NUMBER)
    version: int = Field(ge=0, lt=LARGEST_NUMBER)


class Command(Record):
    """An order to a session. It travels with the events, so that it follows those sent before it."""

    session: Name
    action: Literal["flush", "forget", "strike", "pin", "unpin", "erase", "reserve", "restore"]
    observation: Name | None = None
    """The id of the observation to strike, pin or unpin."""
    entry: int | None = Field(None, ge=1, lt=2**63)
    document: Name | None = None
    """What to erase: one of these two."""
    reservation: Reservation | None = None
    """For the two steps of an import, `reserve` and `restore`."""

    @model_validator(mode="after")
    def _names_what_to_erase(self) -> Self:
        if self.action == "erase" and (self.entry is None) == (self.document is None):
            raise ValueError("give either a document or an entry to erase")
        return self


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
