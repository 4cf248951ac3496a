"""The context as the `system` and `messages` of an Anthropic request."""

from itertools import takewhile

from obsmem_processors.providers.parts import Json
from obsmem_processors.rendering import wording
from obsmem_processors.rendering.common import (
    arguments_object,
    is_signed_thinking,
    item_of,
    natively,
    parts_of,
    safe_name,
    shown_id,
    to_mark,
)
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import View, hoisted
from obsmem_schemas.events import ToolCall

_UNMARKABLE = ("thinking", "redacted_thinking", "mcp_tool_listing", "fallback")


def render(view: View, *, cache: bool) -> Json:
    view = hoisted(view, for_anthropic=True)
    system = [block for message in view.systems for block in _text(message.text)]
    memory: list[Json] = [{"type": "text", "text": text} for text in view.memory_parts()]
    messages: list[Json] = [{"role": "user", "content": list(memory)}] if memory else []
    for message in view.messages:
        if (role := message.role) == "system":
            messages.append(natively(_system, message))
            continue
        if message.native:
            blocks = natively(_blocks, message)
            if message.stale:
                blocks = [block for block in blocks if not is_signed_thinking(block)]
        elif message.calls or role == "tool":
            blocks = _blocks(message)
        else:
            blocks = _text(message.text)
        _append(messages, "assistant" if role == "assistant" else "user", blocks)
    if messages and messages[0]["role"] == "assistant":
        messages.insert(0, {"role": "user", "content": _text(wording.OPENING)})
    # A system message must be followed by the reply, so the note goes before it.
    trailing = list(takewhile(lambda last: last["role"] == "system", reversed(messages)))[::-1]
    del messages[len(messages) - len(trailing) :]
    if cache:
        end = [block for last in messages[-1:] for block in last["content"] if block["type"] not in _UNMARKABLE]
        for block in to_mark(view, system, memory, end):
            # A longer-lived marker may not follow a shorter-lived one.
            block["cache_control"] = dict(view.beside.end_marker or {"type": "ephemeral"})
    _append(messages, "user", _text(view.note or ""))
    return {"system": system, "messages": messages + trailing}


def _system(message: Message) -> Json:
    envelope = message.envelope("anthropic")
    content = _restored(message, envelope) if "content" in envelope else _text(message.text)
    return {"role": "system", **envelope, **({"content": content} if content else {})}


def _append(messages: list[Json], role: str, blocks: list[Json]) -> None:
    if messages and messages[-1]["role"] == role:
        messages[-1]["content"] += blocks
    elif blocks:
        messages.append({"role": role, "content": blocks})


def _text(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text and not text.isspace() else []


def _blocks(message: Message) -> list[Json]:
    envelope = message.envelope("anthropic") if message.native else {}
    if "block" in envelope and (message.hosted or message.answers):
        return [item_of(message, envelope["block"])]
    if message.answers:
        content = _restored(message, envelope) if "content" in envelope else message.text
        call_id = shown_id(message.answers, "anthropic")
        if envelope.get("is_error") and not content:
            content = "[The tool failed without a message.]"
        return [{"type": "tool_result", **envelope, "tool_use_id": call_id, "content": content}]
    if message.role == "tool":
        return _text(message.marked_text())
    calls = list(map(_call, message.calls))
    if "content" not in envelope or message.hosted:
        return _text(message.text) + calls
    blocks = [block | calls.pop(0) if block["type"] == "tool_use" else block for block in _restored(message, envelope)]
    return blocks + calls


def _restored(message: Message, envelope: Json) -> list[Json]:
    blocks = parts_of(message, envelope["content"])
    return [block for block in blocks if block["type"] != "text" or block["text"].strip()]


def _call(call: ToolCall) -> Json:
    return {
        "type": "tool_use",
        "id": shown_id(call, "anthropic"),
        "name": safe_name(call.name),
        "input": arguments_object(call.arguments),
    }
