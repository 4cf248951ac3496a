"""LangChain's messages as events, and a context as LangChain's messages."""

from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage

from obsmem.integrations.history import Said
from obsmem_processors.providers.files import with_files
from obsmem_processors.providers.parts import (
    Json,
    around_results,
    as_text,
    event,
    only,
    split,
    split_output,
    tool_call,
    without,
)
from obsmem_processors.rendering import wording
from obsmem_processors.rendering.common import (
    arguments_object,
    is_signed_thinking,
    item_of,
    natively,
    parts_of,
    safe_name,
    shown_id,
)
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import View

# Some models repeat their calls among the content. For each kind of part: the keys of the id and the arguments.
_CALL_PARTS = {"tool_use": ("id", "input"), "tool_call": ("id", "args"), "function_call": ("call_id", "arguments")}


def said(message: BaseMessage) -> Said:
    if isinstance(message, ToolMessage):
        return Said("tool", [message.tool_call_id], lambda: with_files([_tool_event(message)]))
    role = "assistant" if isinstance(message, AIMessage) else "user"
    identity = [message.text.strip(), *(call["id"] for call in _calls(message))]
    return Said(role, identity, lambda: with_files(_events(role, message)))


def render(view: View) -> list[AnyMessage]:
    """The view as LangChain's messages, without its system messages. The view must be `hoisted`."""
    parts: list[Any] = [_text(text) for text in view.memory_parts()]
    messages: list[AnyMessage] = []
    follows_hosted = False
    for message in view.messages:
        is_hosted = bool(message.hosted)
        rendered = natively(_message, message)
        previous = messages[-1] if messages else None
        if (
            isinstance(rendered, AIMessage)
            and isinstance(previous, AIMessage)
            and (previous.tool_calls or is_hosted or follows_hosted)
        ):
            previous.content = as_parts(previous.content) + as_parts(rendered.content) or ""
            previous.tool_calls += rendered.tool_calls
        elif rendered.content or message.calls or message.answers:
            messages.append(rendered)
        follows_hosted = is_hosted
    if parts or (messages and isinstance(messages[0], AIMessage)):
        messages.insert(0, HumanMessage(parts or wording.OPENING))
    return [*messages, HumanMessage(view.note)] if view.note else messages


def _calls(message: BaseMessage) -> list[Json]:
    calls: list[Any] = [*message.tool_calls, *message.invalid_tool_calls] if isinstance(message, AIMessage) else []
    return [
        tool_call(call["id"] or "call", call["name"] or "unknown", call["args"] or {}, "langchain") for call in calls
    ]


def _tool_event(message: ToolMessage) -> Json:
    content, parts = split_output(as_parts(message.content) if isinstance(message.content, list) else message.content)
    envelope = only({"content": parts, "failed": message.status == "error"}, ("content", "failed"))
    return event("tool", content, "langchain", envelope, call_id=message.tool_call_id, tool=message.name)


def _events(role: str, message: BaseMessage) -> list[Json]:
    """The agent's own calls go with the parts that repeat them, or else with the last."""
    parts, unplaced = as_parts(message.content), _calls(message)
    if parts and _answered(parts[-1]) and unplaced:
        parts.append(_text(""))

    def said(run: list[Json]) -> Json:
        count = sum(part["type"] in _CALL_PARTS for part in run) if run and run[-1] is not parts[-1] else len(unplaced)
        return _event(role, message, run, [unplaced.pop(0) for _ in unplaced[:count]])

    return around_results(parts, "langchain", _answered, said)


def _answered(part: Json) -> str | None:
    return part.get("tool_call_id") if part["type"] == "server_tool_result" else part.get("tool_use_id")


def _event(role: str, message: BaseMessage, run: list[Json], own_calls: list[Json]) -> Json:
    hosted = [
        tool_call(part["id"], part["name"], part.get("input") or part.get("args") or {}, "langchain", hosted=True)
        for part in run
        if part["type"].endswith(("_tool_use", "server_tool_call")) and part.get("id")
    ]
    hollow = [
        without(part, *_CALL_PARTS[part["type"]], "name", "partial_json") if part["type"] in _CALL_PARTS else part
        for part in run
    ]
    content, parts = split(hollow)
    envelope = {
        "content": parts,
        "name": message.name,
        "additional_kwargs": without(message.additional_kwargs, "tool_calls", "function_call", "parsed"),
        # Models read these to tell their own parts from another provider's.
        "response_metadata": parts and only(message.response_metadata, ("model_provider", "output_version")),
    }
    return event(role, content, "langchain", only(envelope, envelope), tool_calls=hosted + own_calls or None)


def _message(message: Message) -> AnyMessage:
    if message.role == "tool" and not message.answers:
        return HumanMessage(message.marked_text())
    envelope = message.envelope("langchain")
    if message.hosted:
        return AIMessage([item_of(message, envelope["block"])] if "block" in envelope else message.text)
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


def as_parts(content: str | list[Any]) -> list[Any]:
    items = [content] if isinstance(content, str) else content
    return [item if isinstance(item, dict) and "type" in item else _text(as_text(item)) for item in items if item]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
