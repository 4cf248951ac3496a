"""The context as OpenAI Responses input items."""

from dataclasses import replace

from obsmem_processors.providers.parts import Json, only
from obsmem_processors.providers.responses import ARGUMENTS_FIELD
from obsmem_processors.rendering.chat import mark
from obsmem_processors.rendering.common import MARKED_BLOCKS, natively, parts_of, safe_id, safe_name
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import View
from obsmem_schemas.events import ToolCall

_ID_CHARS = 64


def render(view: View, *, cache: bool) -> list[Json]:
    system: list[Json] = [{"role": "system", "content": view.system.content}] if view.system else []
    parts = [{"type": "input_text", "text": text} for text in view.memory_parts()]
    memory: list[Json] = [{"role": "user", "content": parts}] if parts else []
    tail = _items(view.messages)
    if cache:
        ends = [end for item in system if (end := _markable_end(item))]
        ends += [end for item in tail if (end := _markable_end(item))][-1:]
        mark(ends + parts[1:][-MARKED_BLOCKS:])
    return system + memory + tail + ([{"role": "user", "content": view.note}] if view.note else [])


def _items(messages: list[Message]) -> list[Json]:
    rendered: list[Json] = []
    for message in _linked(messages) if any(message.native for message in messages) else messages:
        rendered += natively(items_of, message) if message.native else items_of(message)
    return rendered


def _linked(messages: list[Message]) -> list[Message]:
    """The API refuses an item without the one that it is tied to, so such ties are undone."""
    call_types = {call.id: _type(message, "function_call") for message in messages for call in message.calls}
    matched = {
        message.answers.id
        for message in messages
        if message.answers and _type(message, "function_call_output") == f"{call_types[message.answers.id]}_output"
    }
    linked, has_reasoning = [], False
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        kind, call = _type(message, ""), message.answers or next(iter(message.calls), None)
        has_reasoning = message.role == "assistant" and (has_reasoning or kind == "reasoning")
        if kind == "reasoning" and (following is None or following.role != "assistant"):
            continue
        if call and call.id not in matched and not kind.startswith("function_call"):
            message = replace(message, native=None)
        elif message.stale and not has_reasoning and (call or not kind):
            message = _without_id(message)  # Its reasoning may have been observed, and the id would ask for it.
        linked.append(message)
    return linked


def _type(message: Message, default: str) -> str:
    return str(message.envelope("responses").get("type", default))


def _without_id(message: Message) -> Message:
    envelope = message.envelope("responses")
    if not message.native or "id" not in envelope or envelope.get("type") in ("computer_call", "local_shell_call"):
        return message
    value = {key: item for key, item in envelope.items() if key != "id"}
    return replace(message, native=message.native.model_copy(update={"value": value}))


def items_of(message: Message) -> list[Json]:
    envelope = message.envelope("responses") if message.native else {}
    if message.answers:
        return [_output(message, message.answers, envelope)]
    if message.role == "tool":
        return [{"role": "user", "content": message.marked_text()}]
    if message.calls:
        said = [{"role": "assistant", "content": message.text}] if message.text else []
        return said + [_call(call, envelope) for call in message.calls]
    if not envelope:
        return [{"role": message.role, "content": message.text}] if message.text else []
    if "type" in envelope:
        return [_hosted(message, envelope)]
    if "id" in envelope:
        plain = [{"type": "output_text", "text": message.text, "annotations": []}]
        content = parts_of(message, envelope["content"]) if "content" in envelope else plain
        return [{"type": "message", "role": "assistant", "status": "completed", **envelope, "content": content}]
    if "content" in envelope and message.role == "user":
        return [{"role": "user", "content": parts_of(message, envelope["content"])}]
    return [{"role": message.role, "content": message.text, **only(envelope, ("phase",))}] if message.text else []


def _call(call: ToolCall, envelope: Json) -> Json:
    item = {"type": "function_call", **envelope, "call_id": safe_id(call.id, _ID_CHARS)}
    if field := ARGUMENTS_FIELD.get(item["type"]):
        item["name"], item[field] = safe_name(call.name), call.arguments
    return item


def _output(message: Message, call: ToolCall, envelope: Json) -> Json:
    item = {"type": "function_call_output", "output": message.text, **envelope, "call_id": safe_id(call.id, _ID_CHARS)}
    if item["type"] == "shell_call_output":
        item["output"] = [{**run, "stdout": message.text, "stderr": ""} for run in envelope["output"]]
    elif isinstance(item["output"], list):
        item["output"] = parts_of(message, item["output"])
    return item


def _hosted(message: Message, envelope: Json) -> Json:
    if envelope.get("output") == "":
        return envelope | {"output": message.text.partition("\n")[2]}
    if envelope["type"] == "image_generation_call":
        return envelope | {"result": envelope.get("result", {}).get("data")}
    return dict(envelope)


def _markable_end(item: Json) -> Json | None:
    """Only input parts can be marked. All input becomes parts, so that it keeps its form when the marker moves on."""
    if item.get("type") == "function_call_output":
        field = "output"
    elif item.get("role") in ("system", "user"):
        field = "content"
    else:
        return None
    if item[field] and isinstance(item[field], str):
        item[field] = [{"type": "input_text", "text": item[field]}]
    return item[field][-1] if item[field] else None
