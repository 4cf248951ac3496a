"""The context as the `system` and `messages` of an Anthropic request."""

from obsmem_processors.providers.parts import Json
from obsmem_processors.rendering import wording
from obsmem_processors.rendering.common import (
    MARKED_BLOCKS,
    arguments_object,
    is_signed_thinking,
    natively,
    parts_of,
    safe_id,
    safe_name,
)
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import View
from obsmem_schemas.events import ToolCall

_ID_CHARS = 64


def render(view: View, *, cache: bool) -> Json:
    system = _text(view.system.content) if view.system else []
    memory: list[Json] = [{"type": "text", "text": text} for text in view.memory_parts()]
    messages: list[Json] = [{"role": "user", "content": list(memory)}] if memory else []
    for message in view.messages:
        if message.native:
            blocks = natively(_blocks, message)
            # Thinking is signed together with all that stood before it, and a note stood there only once.
            if message.stale or view.note:
                blocks = [block for block in blocks if not is_signed_thinking(block)]
        elif message.calls or message.role == "tool":
            blocks = _blocks(message)
        else:
            blocks = _text(message.text)
        _append(messages, "assistant" if message.role == "assistant" else "user", blocks)
    if messages and messages[0]["role"] == "assistant":
        messages.insert(0, {"role": "user", "content": _text(wording.OPENING)})
    if cache:
        end = [block for last in messages[-1:] for block in last["content"] if not is_signed_thinking(block)][-1:]
        for block in system + memory[1:][-MARKED_BLOCKS:] + end:
            block["cache_control"] = {"type": "ephemeral"}
    _append(messages, "user", _text(view.note or ""))
    return {"system": system, "messages": messages}


def _append(messages: list[Json], role: str, blocks: list[Json]) -> None:
    if messages and messages[-1]["role"] == role:
        messages[-1]["content"] += blocks
    elif blocks:
        messages.append({"role": role, "content": blocks})


def _text(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text and not text.isspace() else []


def _blocks(message: Message) -> list[Json]:
    envelope = message.envelope("anthropic") if message.native else {}
    if message.answers:
        content = _restored(message, envelope) if "content" in envelope else message.text
        call_id = safe_id(message.answers.id, _ID_CHARS)
        if envelope.get("is_error") and not content:
            content = "[The tool failed without a message.]"
        return [{"type": "tool_result", **envelope, "tool_use_id": call_id, "content": content}]
    if message.role == "tool":
        return _text(message.marked_text())
    calls = list(map(_call, message.calls))
    if "content" not in envelope:
        return _text(message.text) + calls
    blocks = [block | calls.pop(0) if block["type"] == "tool_use" else block for block in _restored(message, envelope)]
    return blocks + calls


def _restored(message: Message, envelope: Json) -> list[Json]:
    blocks = parts_of(message, envelope["content"])
    return [block for block in blocks if block["type"] != "text" or block["text"].strip()]


def _call(call: ToolCall) -> Json:
    return {
        "type": "tool_use",
        "id": safe_id(call.id, _ID_CHARS),
        "name": safe_name(call.name),
        "input": arguments_object(call.arguments),
    }
