"""Anthropic messages as events. Each tool result in a user's message is an event of its own."""

from obsmem_processors.providers.parts import Json, as_text, event, is_parts, split, without


def to_events(message: Json) -> list[Json]:
    role, content = message["role"], message["content"]
    if not is_parts(content) or role == "system":
        return [event(role, split(content)[0], "anthropic")]
    events = [_result(block) for block in content if block["type"] == "tool_result"]
    blocks = [block for block in content if block["type"] != "tool_result"]
    return [*events, _message(role, blocks)] if blocks or not events else events


def _result(block: Json) -> Json:
    content, parts = split(block.get("content"))
    envelope = without(block, "type", "tool_use_id", "content", "cache_control")
    if parts:
        envelope["content"] = parts
    return event("tool", content, "anthropic", envelope, call_id=block["tool_use_id"])


def _message(role: str, blocks: list[Json]) -> Json:
    calls = [
        {"id": block["id"], "name": block["name"], "arguments": as_text(block.get("input", {}))}
        for block in blocks
        if block["type"] == "tool_use"
    ]
    hollow = [
        without(block, "id", "name", "input", "cache_control")
        if block["type"] == "tool_use"
        else without(block, "parsed_output")
        for block in blocks
    ]
    # Text and then plain calls is what the plain view renders to.
    before_calls = hollow[: len(hollow) - len(calls)]
    calls_are_plain = all(block == {"type": "tool_use"} for block in hollow[len(before_calls) :])
    if calls_are_plain and all(block["type"] == "text" and not block.get("citations") for block in before_calls):
        hollow = before_calls
    content, parts = split(hollow)
    return event(role, content, "anthropic", {"content": parts} if parts else None, tool_calls=calls or None)
