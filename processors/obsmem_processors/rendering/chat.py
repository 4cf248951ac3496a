"""The context as OpenAI Chat Completions messages."""

from obsmem_processors.providers.chat import KEPT
from obsmem_processors.providers.parts import Json, only
from obsmem_processors.rendering.common import natively, parts_of, safe_name, shown_id, system_role, to_mark
from obsmem_processors.rendering.conversation import Message
from obsmem_processors.rendering.view import View
from obsmem_schemas.events import ToolCall


def render(view: View, *, cache: bool) -> list[Json]:
    system = [_message(message) for message in view.systems if message.text]
    parts = [{"type": "text", "text": text} for text in view.memory_parts()]
    memory: list[Json] = [{"role": "user", "content": parts}] if parts else []
    tail: list[Json] = []
    for message in view.messages:
        rendered = natively(_message, message) if message.native else _message(message)
        if message.role == "assistant" and tail and "tool_calls" in tail[-1]:
            _join(tail[-1], rendered)
        elif rendered["content"] or len(rendered) > 2:
            tail.append(rendered)
    if cache:
        # Only a part can be marked. All text is parts, so that a message keeps its form when the marker moves on.
        for each in system + tail:
            if each["content"] and isinstance(each["content"], str):
                each["content"] = _as_parts(each["content"])
        ends = [[part for each in run[-1:] for part in _as_parts(each["content"])] for run in (system, tail)]
        mark(to_mark(view, ends[0], parts, [part for part in ends[1] if part["type"] != "refusal"]))
    return system + memory + tail + ([{"role": "user", "content": view.note}] if view.note else [])


def mark(parts: list[Json]) -> None:
    for part in parts:
        part["prompt_cache_breakpoint"] = {"mode": "explicit"}


def _message(message: Message) -> Json:
    if message.role == "system":
        return {"role": system_role(message), "content": message.text} | only(message.envelope("openai"), ("name",))
    if message.answers:
        # A tool's message takes text alone, so its images stay placeholders.
        return {"role": "tool", "tool_call_id": shown_id(message.answers, "openai"), "content": message.text}
    if message.role == "tool":
        return {"role": "user", "content": message.marked_text()}
    rendered: Json = {"role": message.role, "content": message.text}
    if message.calls:
        rendered["content"] = message.text or None
        rendered["tool_calls"] = [_call(call) for call in message.calls]
    if message.native and (envelope := message.envelope("openai")):
        rendered |= only(envelope, (*KEPT, "audio"))
        if message.stale:
            rendered.pop("thinking_blocks", None)
        if "content" in envelope:
            rendered["content"] = parts_of(message, envelope["content"])
        for call, extra in zip(rendered.get("tool_calls", ()), envelope.get("tool_calls", ()), strict=False):
            call |= extra
            if call["type"] == "custom":
                function = call.pop("function")
                call["custom"] = {"name": function["name"], "input": function["arguments"]}
    return rendered


def _call(call: ToolCall) -> Json:
    function = {"name": safe_name(call.name), "arguments": call.arguments}
    return {"id": shown_id(call, "openai"), "type": "function", "function": function}


def _join(turn: Json, more: Json) -> None:
    """Parallel calls that came as several entries are one message here."""
    turn["tool_calls"] += more.get("tool_calls", ())
    if more["content"]:
        turn["content"] = _as_parts(turn["content"]) + _as_parts(more["content"])


def _as_parts(content: str | list[Json] | None) -> list[Json]:
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []
