"""The context as OpenAI Responses input items."""

from dataclasses import replace

from obsmem_processors.providers.parts import Json, only, without_keys
from obsmem_processors.providers.responses import ARGUMENTS_FIELD, IN_RESULT, WHOLE
from obsmem_processors.rendering.chat import mark
from obsmem_processors.rendering.common import item_of, natively, parts_of, safe_name, shown_id, system_role, to_mark
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import View
from obsmem_schemas.events import Native, ToolCall

_OPTIONAL_ID = (None, *ARGUMENTS_FIELD, "shell_call", "apply_patch_call", "tool_search_call")
_PLAIN_CALLS = tuple(ARGUMENTS_FIELD)
"""Any text can be the output of these."""


def render(view: View, *, cache: bool) -> list[Json]:
    system = [item for message in view.systems for item in natively(items_of, message)]
    parts = [{"type": "input_text", "text": text} for text in view.memory_parts()]
    memory: list[Json] = [{"role": "user", "content": parts}] if parts else []
    tail = _items(view.messages)
    if cache:
        ends = [[end for item in run if (end := _markable_end(item))] for run in (system, tail)]
        mark(to_mark(view, ends[0], parts, ends[1]))
    return system + memory + tail + ([{"role": "user", "content": view.note}] if view.note else [])


def _items(messages: list[Message]) -> list[Json]:
    rendered: list[Json] = []
    for message in _linked(messages) if any(message.native for message in messages) else messages:
        rendered += natively(items_of, message) if message.native else items_of(message)
    return rendered


def _linked(messages: list[Message]) -> list[Message]:
    """The API refuses an item without the one that it is tied to, so such ties are undone."""
    messages, untied = _paired(messages)
    linked, has_reasoning = [], False
    for index, message in enumerate(messages):
        kind = _type(message, "")
        if kind == "reasoning":
            led_to = next((n for n in range(index, len(messages)) if _type(messages[n], "") != kind), index)
            if led_to == index or led_to in untied or messages[led_to].role != "assistant":
                has_reasoning = False
                continue
        has_reasoning = message.role == "assistant" and (has_reasoning or kind == "reasoning")
        if message.stale and not has_reasoning and (message.calls or not kind):
            message = _without_id(message)  # Its reasoning may have been observed, and the id would ask for it.
        linked.append(message)
    return linked


def _paired(messages: list[Message]) -> tuple[list[Message], set[int]]:
    """A call and its output must be of one kind, or both become a plain function's. Returns the places of those."""
    paired, untied, called_at = list(messages), set[int](), dict[str, int]()
    for index, message in enumerate(messages):
        called_at |= dict.fromkeys((call.id for call in message.calls), index)
        if not message.answers:
            continue
        place = called_at[message.answers.id]
        call, output = _type(messages[place], "function_call"), _type(message, "function_call_output")
        if output in (f"{call}_output", f"{call.removesuffix('_call')}_output"):
            continue
        if call in _PLAIN_CALLS:
            paired[index] = replace(message, native=Native(format="responses", value={"type": f"{call}_output"}))
        else:
            paired[place], paired[index] = replace(messages[place], native=None), replace(message, native=None)
            untied.add(place)
    return paired, untied


def _type(message: Message, default: str) -> str:
    return str(message.envelope("responses").get("type", default))


def _without_id(message: Message) -> Message:
    envelope = message.envelope("responses")
    if not message.native or "id" not in envelope or envelope.get("type") not in _OPTIONAL_ID:
        return message
    value = {key: item for key, item in envelope.items() if key != "id"}
    return replace(message, native=message.native.model_copy(update={"value": value}))


def items_of(message: Message) -> list[Json]:
    envelope = message.envelope("responses") if message.native else {}
    if call := message.answers or (message.hosted if envelope else None):
        return [_output(message, call, envelope)]
    if message.role == "tool":
        return [{"role": "user", "content": message.marked_text()}]
    if message.calls:
        said = [{"role": "assistant", "content": message.text}] if message.text else []
        return said + [_call(call, envelope) for call in message.calls]
    if WHOLE in envelope:
        return [item_of(message, without_keys(envelope, WHOLE))]
    if IN_RESULT in envelope:
        return []
    if message.role == "system":
        return [{"role": system_role(message), "content": message.text}] if message.text else []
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
    item = {"type": "function_call", **envelope, "call_id": shown_id(call, "responses")}
    if field := ARGUMENTS_FIELD.get(item["type"]):
        item["name"], item[field] = safe_name(call.name), call.arguments
    return item


def _output(message: Message, call: ToolCall, envelope: Json) -> Json:
    call_id = {"call_id": call.id if call.hosted else shown_id(call, "responses")}
    if WHOLE in envelope:
        return item_of(message, without_keys(envelope, WHOLE)) | (call_id if "call_id" in envelope else {})
    item = {"type": "function_call_output", "output": message.own_text, **envelope}
    if item["type"] == "shell_call_output":  # As the first release stored it.
        item["output"] = [{**run, "stdout": message.own_text, "stderr": ""} for run in envelope["output"]]
    elif isinstance(item["output"], list):
        item["output"] = parts_of(message, item["output"])
    # A local shell's output names its call by `id`.
    return item if item.get("id") == call_id["call_id"] else item | call_id


def _hosted(message: Message, envelope: Json) -> Json:
    """Reasoning and hosted calls are stored as they came. The first release also stored finished calls here."""
    if envelope.get("output") == "":
        return envelope | {"output": message.text.partition("\n")[2]}
    if envelope["type"] == "image_generation_call":
        return envelope | {"result": envelope.get("result", {}).get("data")}
    return dict(envelope)


def _markable_end(item: Json) -> Json | None:
    """Only input parts can be marked. All input becomes parts, so that it keeps its form when the marker moves on."""
    if item.get("type") == "function_call_output":
        field = "output"
    elif item.get("role") in ("system", "developer", "user") and "content" in item:
        field = "content"
    else:
        return None
    if item[field] and isinstance(item[field], str):
        item[field] = [{"type": "input_text", "text": item[field]}]
    return item[field][-1] if item[field] else None
