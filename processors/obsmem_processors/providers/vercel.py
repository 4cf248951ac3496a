"""The Vercel AI SDK's prompt messages as events. Each part of a tool's message is an event of its own."""

from functools import partial

from obsmem_processors.providers.parts import Json, around_results, event, only, split, tool_call, without


def to_events(message: Json) -> list[Json]:
    role, content = message["role"], message["content"]
    if isinstance(content, str):
        return [event(role, content, "vercel")]
    if role == "tool":
        return [_result(part) if part["type"] == "tool-result" else _approval(part) for part in content]
    return around_results(content, "vercel", _answered, partial(_message, role))


def _answered(part: Json) -> str | None:
    return part["toolCallId"] if part["type"] == "tool-result" else None


def _message(role: str, content: list[Json]) -> Json:
    calls = [
        tool_call(part["toolCallId"], part["toolName"], part.get("input", {}), "vercel", hosted=not is_own_call(part))
        for part in content
        if part["type"] == "tool-call"
    ]
    hollow = [without(part, "toolCallId", "toolName", "input") if is_own_call(part) else part for part in content]
    while hollow and hollow[-1] == {"type": "tool-call"}:
        hollow.pop()  # The plain view ends with the calls anyway.
    text, parts = split(hollow)
    return event(role, text, "vercel", {"content": parts} if parts else None, tool_calls=calls or None)


def is_own_call(part: Json) -> bool:
    """A call that the agent answers, as opposed to one that the provider runs."""
    return part["type"] == "tool-call" and not part.get("providerExecuted")


def _result(part: Json) -> Json:
    output, envelope = part["output"], only(part, ("providerOptions",))
    content = output.get("value", "")
    if output["type"] == "content":
        content, parts = split(content)
        envelope |= {"content": parts} if parts else {}
    elif output["type"] == "execution-denied":
        content, envelope["failed"] = output.get("reason") or "The user denied this call.", True
    elif output["type"].startswith("error"):
        envelope["failed"] = True
    return event("tool", content, "vercel", envelope, call_id=part["toolCallId"], tool=part["toolName"])


def _approval(part: Json) -> Json:
    return event("user", "[approved]" if part["approved"] else "[denied]", "vercel", {"approval": part})
