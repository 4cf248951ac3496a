"""OpenAI Chat Completions messages as events."""

from obsmem_processors.providers.parts import Json, event, only, split, split_output, without

ROLES = {"developer": "system", "function": "tool"}

# Compatible servers want their reasoning back. Any other key is a saved transcript's own, which an endpoint may refuse.
REASONING = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks", "extra_content")
KEPT = ("name", *REASONING)


def to_events(message: Json) -> list[Json]:
    role = str(message.get("role", "")).strip().lower()
    role = ROLES.get(role, role)
    if role != "assistant" and "content" not in message:
        raise ValueError("the message has no content")
    content, parts = (split_output if role == "tool" else split)(message.get("content"))
    if role == "system":
        return [event(role, content, "openai")]
    if role == "tool":
        call_id = message.get("tool_call_id") or next(iter(message.get("tool_call_ids") or ()), None)
        if message["role"] == "function":
            call_id = message.get("name")
        return [
            event(
                role,
                content,
                "openai",
                {"content": parts} if parts else None,
                tool=message.get("name"),
                call_id=call_id,
            )
        ]

    envelope = only(message, KEPT) | ({"content": parts} if parts else {})
    if audio := message.get("audio"):
        content, envelope["audio"] = content or audio.get("transcript", ""), {"id": audio["id"]}
    calls = message.get("tool_calls") or []
    if legacy := message.get("function_call"):
        calls = [{"id": legacy["name"], "function": legacy}]
    if any(call.get("custom") or call.get("extra_content") for call in calls):
        envelope["tool_calls"] = [without(call, "id", "index", "function", "custom") for call in calls]
    content = content or message.get("refusal") or content
    return [event(role, content, "openai", envelope, tool_calls=[_call(call) for call in calls] or None)]


def _call(call: Json) -> Json:
    if custom := call.get("custom"):
        return {"id": call["id"], "name": custom["name"], "arguments": custom["input"]}
    return {"id": call["id"]} | only(call.get("function") or call, ("name", "arguments"))
