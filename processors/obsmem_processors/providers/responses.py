"""OpenAI Responses items as events. An item is a message, a call, a result, or a call together with its result."""

import hashlib

from obsmem_processors.providers.chat import ROLES
from obsmem_processors.providers.parts import (
    Json,
    as_text,
    event,
    is_parts,
    only,
    split,
    split_item,
    tool_call,
    without,
    without_keys,
    without_nulls,
)

ARGUMENTS_FIELD = {"function_call": "arguments", "custom_tool_call": "input"}
WHOLE = "$whole"
"""Marks an envelope that is the whole item, with holes for its text."""
IN_RESULT = "$in_result"
"""Marks the envelope of a call whose item is in the next event."""

_DESCRIBING = ("action", "actions", "operation", "arguments", "queries", "code")
_NOT_SHOWN = "[The provider did not show the result.]"
_ALWAYS_HOSTED = ("program", "clock_call")


def to_events(item: Json) -> list[Json]:
    kind = item.get("type") or ("item_reference" if "id" in item and "role" not in item else "message")
    item = item | {"type": kind}
    if kind == "message":
        return [_message(item)]
    if kind == "reasoning":
        return [event("assistant", "", "responses", without(item))]
    if "role" in item:
        return [_whole(ROLES.get(item["role"], str(item["role"])), item)]
    if kind.endswith("_call_output") or (kind.endswith("_output") and item.get("call_id")):
        return [_output(item)]
    if kind.endswith("_approval_response"):
        return [_whole("tool", item, call_id=item["approval_request_id"])]
    if item.get("call_id") or kind.endswith("_approval_request"):
        return [_call(item)]
    return _finished(item)


def _message(item: Json) -> Json:
    role = ROLES.get(item["role"], item["role"])
    content, parts = split(item["content"])
    if role == "system":
        return event(role, content, "responses", {"role": item["role"]})
    envelope = only(item, ("id", "status", "phase")) if role == "assistant" else {}
    return event(role, content, "responses", envelope | without({"content": parts}))


def _call(item: Json) -> Json:
    if field := ARGUMENTS_FIELD.get(item["type"]):
        call = tool_call(item["call_id"], item["name"], item[field], "responses")
        envelope = without(item, "call_id", "name", field, "parsed_arguments")
    elif _is_hosted(item):
        call, envelope = _described(item, item.get("call_id") or item["id"], hosted=True), without(item)
    else:
        call, envelope = _described(item, item["call_id"], hosted=False), without(item, "call_id")
    return event(
        "assistant", "", "responses", {} if envelope == {"type": "function_call"} else envelope, tool_calls=[call]
    )


def _is_hosted(call: Json) -> bool:
    """The agent owes such a call no output, so none is made up for it."""
    is_in_container = (call.get("environment") or {}).get("type", "local") != "local"
    return (
        call.get("execution") == "server" or call["type"] in _ALWAYS_HOSTED or is_in_container or "call_id" not in call
    )


def _described(item: Json, call_id: str, *, hosted: bool) -> Json:
    arguments = only(item, _DESCRIBING)
    name = item.get("name") or item["type"].removesuffix("_call")
    return tool_call(call_id, name, arguments.get("arguments", arguments), "responses", hosted=hosted)


def _output(item: Json) -> Json:
    fields = {"call_id": item.get("call_id") or item.get("id"), "tool": item.get("name")}
    output = item.get("output")
    if item["type"] != "function_call_output" and not (isinstance(output, str) or (output and is_parts(output))):
        return _whole("tool", item, **fields)
    content, parts = split(output)
    envelope = without(item, "call_id", "output") | without({"output": parts})
    if envelope.get("id") == fields["call_id"]:
        envelope |= only(item, ("call_id",))
    return event(
        "tool", content, "responses", {} if envelope == {"type": "function_call_output"} else envelope, **fields
    )


def _whole(role: str, item: Json, **fields: object) -> Json:
    text, envelope = split_item(item)
    return event(role, text, "responses", envelope | {WHOLE: True}, **fields)


def _finished(item: Json) -> list[Json]:
    """Events for an item of a provider's own tool, or of an unknown type. A tool's result is not the agent's word."""
    asked = {key: item[key] for key in ("name", "server_label", *_DESCRIBING) if key in item}
    text, envelope = split_item(without_keys(item, *asked))
    envelope |= without_nulls(asked) | {WHOLE: True}
    if not text and not only(item, _DESCRIBING):
        return [event("assistant", "", "responses", envelope)]
    call_id = item.get("id") or hashlib.sha256(as_text(item).encode(errors="replace")).hexdigest()[:24]
    call = _described(item, call_id, hosted=True)
    return [
        event("assistant", "", "responses", {IN_RESULT: True}, tool_calls=[call]),
        event("tool", text or _NOT_SHOWN, "responses", envelope, call_id=call_id, tool=call["name"]),
    ]
