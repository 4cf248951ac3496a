"""Anthropic messages as events. Each result of a tool is an event of its own, whoever ran the tool."""

from itertools import groupby

from obsmem_processors.providers.parts import Json, event, is_parts, only, split, split_item, tool_call, without


def to_events(message: Json) -> list[Json]:
    role = message["role"]
    if role == "system":
        text, parts = split(message.get("content"))
        envelope = only(message, ("role", "clear_at", "output_config")) | without({"content": parts})
        return [event(role, text, "anthropic", envelope)]
    blocks = message["content"]
    if not is_parts(blocks) or not blocks:
        return [event(role, split(blocks)[0], "anthropic")]
    if role != "assistant":
        blocks = sorted(blocks, key=_is_result, reverse=True)
    events: list[Json] = []
    for are_results, group in groupby(blocks, _is_result):
        run = list(group)
        events += map(_result, run) if are_results else [_message(role, run)]
    return events


def _is_result(block: Json) -> bool:
    return block["type"] == "tool_result" or "tool_use_id" in block


def _result(block: Json) -> Json:
    if block["type"] != "tool_result":
        text, hollow = split_item(block)
        return event("tool", text, "anthropic", {"block": hollow}, call_id=block["tool_use_id"])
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
