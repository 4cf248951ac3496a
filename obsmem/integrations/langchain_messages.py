"""LangChain's messages as events, and a context as LangChain's messages."""

from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage

from obsmem.integrations.history import Said
from obsmem_processors.providers.parts import Json, as_text, event, only, split, split_output, tool_call, without
from obsmem_processors.rendering import wording
from obsmem_processors.rendering.common import (
    arguments_object,
    is_signed_thinking,
    natively,
    parts_of,
    safe_name,
    shown_id,
    to_mark,
)
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import View

# Some models repeat their calls among the content. For each kind of part: the keys of the id and the arguments.
_CALL_PARTS = {"tool_use": ("id", "input"), "tool_call": ("id", "args"), "function_call": ("call_id", "arguments")}


def said(message: BaseMessage) -> Said:
    if isinstance(message, ToolMessage):
        return Said("tool", [message.tool_call_id], lambda: [_tool_event(message)])
    role = "assistant" if isinstance(message, AIMessage) else "user"
    identity = [message.text.strip(), *(call["id"] for call in _calls(message))]
    return Said(role, identity, lambda: [_event(role, message)])


def render(view: View, *, cache: bool) -> list[AnyMessage]:
    """Of a view whose system messages are hoisted, and without those. `cache` adds Anthropic's markers."""
    parts: list[Any] = [_text(text) for text in view.memory_parts()]
    messages: list[AnyMessage] = []
    for message in view.messages:
        rendered = natively(_message, message)
        previous = messages[-1] if messages else None
        if isinstance(rendered, AIMessage) and isinstance(previous, AIMessage) and previous.tool_calls:
            previous.content = _as_parts(previous.content) + _as_parts(rendered.content) or ""
            previous.tool_calls += rendered.tool_calls
        elif rendered.content or message.calls or message.answers:
            messages.append(rendered)
    if cache:
        for each in messages:
            each.content = _as_parts(each.content) or ""
        end = [part for last in messages[-1:] for part in _as_parts(last.content) if not is_signed_thinking(part)]
        for part in to_mark(view, [], parts, end):
            part["cache_control"] = dict(view.beside.end_marker or {"type": "ephemeral"})
    if parts or (messages and isinstance(messages[0], AIMessage)):
        messages.insert(0, HumanMessage(parts or wording.OPENING))
    return [*messages, HumanMessage(view.note)] if view.note else messages


def _calls(message: BaseMessage) -> list[Json]:
    calls: list[Any] = [*message.tool_calls, *message.invalid_tool_calls] if isinstance(message, AIMessage) else []
    return [
        tool_call(call["id"] or "call", call["name"] or "unknown", call["args"] or {}, "langchain") for call in calls
    ]


def _tool_event(message: ToolMessage) -> Json:
    content, parts = split_output(_as_parts(message.content) if isinstance(message.content, list) else message.content)
    envelope = only({"content": parts, "failed": message.status == "error"}, ("content", "failed"))
    return event("tool", content, "langchain", envelope, call_id=message.tool_call_id, tool=message.name)


def _event(role: str, message: BaseMessage) -> Json:
    hollow = [
        without(part, *_CALL_PARTS[part["type"]], "name", "partial_json") if part["type"] in _CALL_PARTS else part
        for part in _as_parts(message.content)
    ]
    content, parts = split(hollow)
    envelope = {
        "content": parts,
        "name": message.name,
        "additional_kwargs": without(message.additional_kwargs, "tool_calls", "function_call", "parsed"),
        # Models read these to tell their own parts from another provider's.
        "response_metadata": parts and only(message.response_metadata, ("model_provider", "output_version")),
    }
    return event(role, content, "langchain", only(envelope, envelope), tool_calls=_calls(message) or None)


def _message(message: Message) -> AnyMessage:
    if message.role == "tool" and not message.answers:
        return HumanMessage(message.marked_text())
    envelope = message.envelope("langchain")
    content: Any = parts_of(message, envelope["content"]) if "content" in envelope else message.text
    if call := message.answers:
        status = "error" if envelope.get("failed") else "success"
        return ToolMessage(content, tool_call_id=shown_id(call, "langchain"), name=safe_name(call.name), status=status)
    fields = only(envelope, ("name", "additional_kwargs", "response_metadata"))
    if message.role == "user":
        return HumanMessage(content, **fields)
    calls = [
        {"id": shown_id(call, "langchain"), "name": safe_name(call.name), "args": arguments_object(call.arguments)}
        for call in message.calls
    ]
    if isinstance(content, list):
        unplaced = list(calls)
        content = [
            _with_call(part, unplaced.pop(0)) if part["type"] in _CALL_PARTS else part
            for part in content
            if not (message.stale and is_signed_thinking(part))
        ]
    return AIMessage(content, tool_calls=calls, **fields)


def _with_call(part: Json, call: Json) -> Json:
    id_key, arguments_key = _CALL_PARTS[part["type"]]
    arguments = as_text(call["args"]) if arguments_key == "arguments" else call["args"]
    return part | {id_key: call["id"], "name": call["name"], arguments_key: arguments}


def _as_parts(content: str | list[Any]) -> list[Any]:
    items = [content] if isinstance(content, str) else content
    return [item if isinstance(item, dict) and "type" in item else _text(as_text(item)) for item in items if item]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
