"""Anthropic messages as events. Each result of a tool is an event of its own, whoever ran the tool."""

from functools import partial

from obsmem_processors.providers.parts import Json, around_results, event, is_parts, only, split, tool_call, without


def to_events(message: Json) -> list[Json]:
    role = message["role"]
    if role == "system":
        text, parts = split(message.get("content"))
        envelope = only(message, ("role", "clear_at", "output_config")) | without({"content": parts})
        return [event(role, text, "anthropic", envelope)]
    blocks = message["content"]
    if not is_parts(blocks) or not blocks:
        return [event(role, split(blocks)[0], "anthropic")]
    results = [_result(block) for block in blocks if block["type"] == "tool_result"]
    if blocks := [block for block in blocks if block["type"] != "tool_result"]:
        return results + around_results(
            blocks, "anthropic", lambda block: block.get("tool_use_id"), partial(_message, role)
        )
    return results


def _result(block: Json) -> Json:
    content, parts = split(block.get("content"))
    envelope = without(block, "type", "tool_use_id", "content", "cache_control")
    if parts:
        envelope["content"] = parts
    return event("tool", content, "anthropic", envelope, call_id=block["tool_use_id"])


def _message(role: str, blocks: list[Json]) -> Json:
    calls = [
        tool_call(block["id"], block["name"], block.get("input", {}), "anthropic", hosted=block["type"] != "tool_use")
        for block in blocks
        if block["type"].endswith("tool_use")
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
