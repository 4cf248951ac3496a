"""The context as a prompt of the Vercel AI SDK (language model specification 4)."""

from obsmem_processors.providers.parts import Json, only
from obsmem_processors.providers.vercel import is_own_call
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


def render(view: View) -> list[Json]:
    view = hoisted(view)
    system: list[Json] = [{"role": "system", "content": message.text} for message in view.systems if message.text]
    parts = [_text(text) for text in view.memory_parts()]
    messages: list[Json] = [{"role": "user", "content": parts}] if parts else []
    for message in view.messages:
        rendered = natively(_message, message)
        if message.role == "assistant" and messages and messages[-1]["role"] == "assistant":
            messages[-1]["content"] += rendered["content"]
        elif rendered["content"]:
            messages.append(rendered)
    if messages and messages[0]["role"] == "assistant":
        messages.insert(0, {"role": "user", "content": [_text(wording.OPENING)]})
    # Options under a provider's name are ignored by the others.
    for marked in to_mark(view, [], parts, messages):
        marked["providerOptions"] = _cache_marker()
    return system + messages + ([{"role": "user", "content": [_text(view.note)]}] if view.note else [])


def _message(message: Message) -> Json:
    envelope = message.envelope("vercel")
    if message.answers:
        return {"role": "tool", "content": [_result(message, message.answers, envelope)]}
    if message.role == "tool":
        return {"role": "user", "content": [_text(message.marked_text())]}
    if message.hosted and "block" in envelope:
        return {"role": "assistant", "content": [item_of(message, envelope["block"])]}
    if message.hosted:
        return {"role": "assistant", "content": [_text(message.text)]}
    if "approval" in envelope:
        return {"role": "tool", "content": [envelope["approval"]]}
    calls = [_call("tool-call", call) | {"input": arguments_object(call.arguments)} for call in message.calls]
    if "content" not in envelope:
        return {"role": message.role, "content": ([_text(message.text)] if message.text.strip() else []) + calls}
    parts = [
        part | calls.pop(0) if is_own_call(part) else part
        for part in parts_of(message, envelope["content"])
        if not (message.stale and is_signed_thinking(part))
    ]
    return {"role": message.role, "content": parts + calls}


def _result(message: Message, call: ToolCall, envelope: Json) -> Json:
    output: Json = {"type": "error-text" if envelope.get("failed") else "text", "value": message.text}
    if "content" in envelope:
        output = {"type": "content", "value": parts_of(message, envelope["content"])}
    return _call("tool-result", call) | {"output": output} | only(envelope, ("providerOptions",))


def _call(kind: str, call: ToolCall) -> Json:
    return {"type": kind, "toolCallId": shown_id(call, "vercel"), "toolName": safe_name(call.name)}


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _cache_marker() -> Json:
    return {"anthropic": {"cacheControl": {"type": "ephemeral"}}}
