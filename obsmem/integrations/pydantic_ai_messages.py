"""pydantic-ai's messages as events, and a context as its messages."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai.messages import (
    CachePoint,
    CompactionPart,
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    MultiModalContent,
    SystemPromptPart,
    TextContent,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
    is_multi_modal_content,
)
from pydantic_core import to_json

from obsmem.integrations.history import Said, counted_name
from obsmem_processors.providers.parts import Json, event, only, split, tool_call, without
from obsmem_processors.rendering import wording
from obsmem_processors.rendering.common import is_signed_thinking, natively, parts_of, safe_name, shown_id
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import View

FORMAT = "pydantic_ai"
_FILES: TypeAdapter[MultiModalContent] = TypeAdapter(MultiModalContent)
_SIGNERS = ("anthropic", "bedrock")


def history_of(messages: Sequence[ModelMessage]) -> list[Said]:
    history = []
    for message in messages:
        if isinstance(message, ModelResponse):
            text = "".join(part.content for part in message.parts if isinstance(part, TextPart)).strip()
            identity = [text, *(call.tool_call_id for call in message.tool_calls)]
            history.append(Said("assistant", identity, partial(_reply_events, message)))
            continue
        for part in message.parts:
            if isinstance(part, ToolReturnPart):
                history.append(Said("tool", [part.tool_call_id], partial(_result_events, part)))
            elif isinstance(part, UserPromptPart):
                identity = [each.identifier if is_multi_modal_content(each) else each for each in _items(part)]
                history.append(Said("user", identity, partial(_prompt_events, part)))
    return history


def own_parts(messages: Sequence[ModelMessage]) -> dict[int, list[ModelRequestPart]]:
    """What the framework itself says, such as a system prompt or a retry's reason, by its place in the history."""
    parts: dict[int, list[ModelRequestPart]] = defaultdict(list)
    count = 0
    for message in messages:
        count += isinstance(message, ModelResponse)
        for part in message.parts if isinstance(message, ModelRequest) else ():
            if isinstance(part, ToolReturnPart | UserPromptPart):
                count += 1
            elif not isinstance(part, CompactionPart):
                parts[count].append(part)
    return parts


def render(view: View, own: Mapping[str | None, list[ModelRequestPart]]) -> list[ModelMessage]:
    """`own` parts follow the message whose id they stand under. Once that is observed, all but a retry's go first."""
    shown = {counted_name(message.entry): message for message in view.messages if message.entry}
    first = [part for id in own if id not in shown for part in own[id] if part.part_kind != "retry-feedback"]
    first += (SystemPromptPart(message.text) for message in view.systems)
    if memory := view.memory_parts():
        first.append(UserPromptPart(memory))
    elif view.messages and view.messages[0].role == "assistant":
        first.append(UserPromptPart(wording.OPENING))
    messages: list[ModelMessage] = []

    def ask(parts: Sequence[ModelRequestPart]) -> None:
        if parts and messages and isinstance(last := messages[-1], ModelRequest):
            last.parts = [*last.parts, *parts]
        elif parts:
            messages.append(ModelRequest(parts))

    ask(first)
    for message in view.messages:
        if message.role != "assistant":
            ask(natively(_request_parts, message))
        elif (reply := natively(_reply, message)).parts:
            if isinstance(last := messages[-1], ModelResponse):
                last.parts = [*last.parts, *reply.parts]
            else:
                messages.append(reply)
        if message.entry and shown[id := counted_name(message.entry)] is message:
            ask(own.get(id, ()))
    ask([UserPromptPart(view.note)] if view.note else [])
    return messages


def _items(part: UserPromptPart) -> list[Any]:
    """Each is text or a file."""

    def plain(item: Any) -> Any:
        if isinstance(item, str) or is_multi_modal_content(item):
            return item
        return item.content if isinstance(item, TextContent) else to_json(getattr(item, "content", item)).decode()

    content = [part.content] if isinstance(part.content, str) else part.content
    return [plain(item) for item in content if not isinstance(item, CachePoint)]


def _split(items: Sequence[Any]) -> tuple[str, Json]:
    def part(item: Any) -> Json:
        if isinstance(item, str):
            return {"type": "text", "text": item}
        is_image = getattr(item, "is_image", item.kind == "image-url")
        return {"type": "image" if is_image else "file"} | without(_FILES.dump_python(item, mode="json"))

    text, parts = split(list(map(part, items)))
    return text, {"content": parts} if parts else {}


def _joined(message: Message, envelope: Json) -> Any:
    if "content" not in envelope:
        return message.text
    parts = parts_of(message, envelope["content"])
    return [part["text"] if part["type"] == "text" else _FILES.validate_json(json.dumps(part)) for part in parts]


def _prompt_events(part: UserPromptPart) -> list[Json]:
    text, envelope = _split(_items(part))
    return [event("user", text, FORMAT, envelope)]


def _result_events(part: ToolReturnPart) -> list[Json]:
    text, envelope = _split([part.model_response_str(wrap_if_error=False), *part.files])
    envelope |= {} if part.outcome == "success" else {"outcome": part.outcome}
    return [event("tool", text, FORMAT, envelope, call_id=part.tool_call_id, tool=part.tool_name)]


def _reply_events(reply: ModelResponse) -> list[Json]:
    """Its parts are spelt as obsmem knows them from the providers' own formats."""

    def spelt(part: Json) -> Json:
        match kind := part.pop("part_kind"):
            case "text":
                return {"type": kind, "text": part.pop("content")} | part
            case "thinking":
                is_signed = part.get("signature") and part.get("provider_name") in _SIGNERS
                return {"type": kind if is_signed else "reasoning", "thinking": part.pop("content")} | part
            case "tool-call":
                return {"type": kind} | without(part, "tool_name", "args", "tool_call_id")
        return {"type": kind} | part

    dumped = ModelMessagesTypeAdapter.dump_python([reply], mode="json", exclude_none=True)[0]
    text, parts = split(list(map(spelt, dumped["parts"])))
    calls = [tool_call(call.tool_call_id, call.tool_name, call.args or {}, FORMAT) for call in reply.tool_calls]
    envelope = parts and {"content": parts} | only(dumped, ("model_name", "provider_name"))
    return [event("assistant", text, FORMAT, envelope or None, tool_calls=calls or None)]


def _request_parts(message: Message) -> list[ModelRequestPart]:
    if message.role == "tool" and not message.answers:
        return [UserPromptPart(message.marked_text())]
    envelope = message.envelope(FORMAT)
    content = _joined(message, envelope)
    if call := message.answers:
        return [ToolReturnPart(safe_name(call.name), content, shown_id(call, FORMAT), **only(envelope, ("outcome",)))]
    return [UserPromptPart(content)] if content else []


def _reply(message: Message) -> ModelResponse:
    envelope = message.envelope(FORMAT)
    calls = [
        {"tool_name": safe_name(call.name), "args": call.arguments, "tool_call_id": shown_id(call, FORMAT)}
        for call in message.calls
    ]
    plain = [{"type": "text", "text": message.text}] * bool(message.text) + [{"type": "tool-call"}] * len(calls)

    def unspelt(part: Json) -> Json:
        match kind := part["type"]:
            case "text":
                part = part | {"content": part["text"]}
            case "thinking" | "reasoning":
                kind, part = "thinking", part | {"content": part["thinking"]}
            case "tool-call":
                part = part | calls.pop(0)
        return without(part, "type", "text", "thinking") | {"part_kind": kind}

    parts = parts_of(message, envelope["content"]) if "content" in envelope else plain
    parts = [unspelt(part) for part in parts if not (message.stale and is_signed_thinking(part))]
    fields = {"kind": "response", "parts": parts} | only(envelope, ("model_name", "provider_name"))
    [reply] = ModelMessagesTypeAdapter.validate_json(json.dumps([fields]))
    assert isinstance(reply, ModelResponse)
    return reply
