"""Reads a history, in a provider's or the AI SDK's JSON, as messages that can be recognised when they come again.

Clients do not send a message back as they got it. They move cache markers, drop reasoning, write arguments anew and
split or join text. A message's identity leaves all that out.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from obsmem.integrations.history import Said, having_seen
from obsmem_processors.providers import to_events
from obsmem_processors.providers.parts import TEXT_TYPES, Json, without
from obsmem_schemas.errors import InvalidEvent

_MALFORMED = (KeyError, TypeError, AttributeError, IndexError, RecursionError)


def read_history(messages: Sequence[Any], format: str) -> list[Said]:
    """All that the assistant says in a row is one message, and each tool's result is one."""
    history: list[Said] = []
    try:
        for is_reply, run in groupby(messages, _is_reply):
            if is_reply:
                reply = list(run)
                history.append(Said("assistant", reply_identity(reply), partial(_brought, reply, format)))
                continue
            for message in run:
                for role, identity, piece in _pieces(message):
                    history.append(Said(role, identity, partial(events_of, [piece], format)))
    except _MALFORMED as error:
        raise _malformed(error) from None
    return history


def read_vercel(messages: Sequence[Any]) -> list[Said]:
    """The AI SDK's prompt messages. Record them with `spell_as_javascript`."""
    try:
        pieces = [
            piece
            for each in messages
            for piece in ([each | {"content": [p]} for p in each["content"]] if each["role"] == "tool" else [each])
        ]
        return [
            Said(each["role"], _vercel_identity(each["content"]), partial(events_of, [each], "vercel"))
            for each in pieces
        ]
    except _MALFORMED as error:
        raise _malformed(error) from None


spell_as_javascript: Callable[[list[Any]], str] = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))
"""As `JSON.stringify` does, with which the first client for the AI SDK made the ids that sessions hold."""


def reply_identity(messages: Iterable[Json]) -> list[str]:
    """What identifies a reply: the ids of its calls or, if it has none, its words."""
    calls, words = [], []
    for message in messages:
        if message.get("call_id"):
            calls.append(f"{message['call_id']}")
        calls += [f"{call['id']}" for call in message.get("tool_calls") or ()]
        if "role" not in message or not (message.get("content") or message.get("refusal")):
            continue
        for part in _parts(message.get("content") or message.get("refusal")):
            if part["type"] == "tool_use":
                calls.append(f"{part['id']}")
            words.append(part.get("text") or part.get("refusal") or "")
    return calls or ["".join("".join(words).split())]


def events_of(messages: Iterable[Json], format: str) -> list[Json]:
    try:
        return [event for message in messages for event in to_events(message, format)]
    except ValueError as error:
        raise InvalidEvent(str(error)) from None


def _brought(reply: list[Json], format: str) -> list[Json]:
    """A reply that reaches the memory only in a history was not made from its context, so its thinking is void."""
    events = [event for event in events_of(reply, format) if event != {"role": "assistant", "content": ""}]
    return having_seen(events, {})


def _is_reply(message: Json) -> bool:
    if "role" in message:
        return bool(message["role"] == "assistant")
    return not message.get("type", "").endswith(("_output", "_response"))


def _pieces(message: Json) -> Iterator[tuple[str, list[str], Json]]:
    """The role, the identity and the message of each thing that a message other than the assistant's says."""
    role, content = message.get("role"), message.get("content")
    if role == "tool":
        yield "tool", [f"{message['tool_call_id']}", *_content_identity(content)], message
    elif role is None or content is None:
        call_id = message.get("call_id")
        identity = [f"{call_id}", *_content_identity(message.get("output"))] if call_id else [_canonical(message)]
        yield "tool" if call_id else "user", identity, message
    elif isinstance(content, str):
        yield "user" if role == "user" else "system", [content.strip()], message
    else:
        rest = [part for part in content if part["type"] != "tool_result"]
        for part in content:
            if part["type"] == "tool_result":
                identity = [f"{part['tool_use_id']}", *_content_identity(part.get("content"))]
                yield "tool", identity, message | {"content": [part]}
        if rest or not content:
            yield "user" if role == "user" else "system", _content_identity(rest), message | {"content": rest}


def _content_identity(content: Any) -> list[str]:
    if isinstance(content, str):
        return [content.strip()]
    parts = content if isinstance(content, list) else [content] if content else []
    return [part["text"].strip() if part.get("type") in TEXT_TYPES else _canonical(part) for part in parts]


def _canonical(part: Json) -> str:
    """A part as JSON, without cache markers and without an address's signature, which changes with each request."""
    part = without(part, "cache_control", "prompt_cache_breakpoint")
    return json.dumps({key: _unsigned(value) for key, value in part.items()}, sort_keys=True)


def _unsigned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unsigned(each) for key, each in value.items()}
    is_signed = isinstance(value, str) and value.startswith("https://") and "sig" in value.partition("?")[2].lower()
    return value.partition("?")[0] if is_signed else value


def _parts(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _vercel_identity(content: Any) -> list[str]:
    if isinstance(content, str):
        return [content]
    text = "".join(part["text"] for part in content if part["type"] == "text")
    ids = (part.get("toolCallId") or part.get("approvalId") for part in content)
    return [text.strip(), *dict.fromkeys(filter(None, ids))]


def _malformed(error: Exception) -> InvalidEvent:
    return InvalidEvent(
        f"a message lacks {error}" if isinstance(error, KeyError) else f"a message is malformed: {error}"
    )
