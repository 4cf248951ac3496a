"""OpenAI Responses items as events, one for each."""

from obsmem_processors.providers.chat import ROLES
from obsmem_processors.providers.parts import Json, as_text, event, only, placeholder, split, without

ARGUMENTS_FIELD = {"function_call": "arguments", "custom_tool_call": "input"}
_DESCRIBING = ("name", "action", "actions", "operation", "arguments", "queries", "code")


def to_events(item: Json) -> list[Json]:
    kind = item.get("type") or "message"
    if kind == "message":
        return [_message(item)]
    if kind.endswith("_call_output"):
        return [_output(item)]
    if kind.endswith("_call") and item.get("call_id"):
        return [_call(item)]
    return [_hosted(item)]


def _message(item: Json) -> Json:
    role = ROLES.get(item["role"], item["role"])
    content, parts = split(item["content"])
    envelope = only(item, ("id", "status", "phase")) if role == "assistant" else {}
    if parts and role != "system":
        envelope["content"] = parts
    return event(role, content, "responses", envelope)


def _call(item: Json) -> Json:
    kind = item["type"]
    if field := ARGUMENTS_FIELD.get(kind):
        call = {"name": item["name"], "arguments": item[field]}
        envelope = without(item, "call_id", "name", field, "parsed_arguments")
    else:
        call = {"name": kind.removesuffix("_call"), "arguments": as_text(only(item, _DESCRIBING))}
        envelope = without(item, "call_id")
    if envelope == {"type": "function_call"}:
        envelope = {}
    return event("assistant", "", "responses", envelope, tool_calls=[{"id": item["call_id"], **call}])


def _output(item: Json) -> Json:
    envelope = without(item, "call_id", "output")
    output = item.get("output")
    if item["type"] == "computer_call_output":
        content, envelope["output"] = placeholder("image"), output
    elif item["type"] == "shell_call_output":
        content = "\n".join(f"{run['stdout']}\n{run['stderr']}\n{as_text(run['outcome'])}" for run in output or ())
        envelope["output"] = [without(run, "stdout", "stderr") for run in output or ()][-1:]
    else:
        content, parts = split(output)
        envelope |= {"output": parts} if parts else {}
    if envelope == {"type": "function_call_output"}:
        envelope = {}
    call_id = item.get("call_id") or item.get("id")
    return event("tool", content, "responses", envelope, call_id=call_id, tool=item.get("name"))


def _hosted(item: Json) -> Json:
    """Reasoning, what the provider's own tools did, and types unknown here."""
    kind, envelope = item["type"], without(item)
    if kind == "reasoning":
        return event("assistant", "", "responses", envelope)
    content = f"[{kind} {as_text(described)}]" if (described := only(item, _DESCRIBING)) else f"[{kind}]"
    if isinstance(item.get("output"), str):
        content, envelope["output"] = f"{content}\n{item['output']}", ""
    elif kind == "image_generation_call" and item.get("result"):
        # Under `data`, intake neither redacts nor counts it.
        content, envelope["result"] = placeholder("image"), {"data": item["result"]}
    return event("user" if kind == "mcp_approval_response" else "assistant", content, "responses", envelope)
