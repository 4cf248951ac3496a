"""OpenAI Chat Completions messages as events."""

from obsmem_processors.providers.parts import Json, event, only, split, split_output, tool_call, without

ROLES = {"developer": "system", "function": "tool"}

# Compatible servers want their reasoning back. Any other key is a saved transcript's own, which an endpoint may refuse.
_CALL_EXTRAS = ("extra_content", "provider_specific_fields")
REASONING = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks", *_CALL_EXTRAS)
KEPT = ("name", *REASONING)
_SIGNED_ID = "__thought__"  # LiteLLM puts Gemini's signature after this.


def to_events(message: Json) -> list[Json]:
    sent_role = str(message.get("role", "")).strip().lower()
    role = ROLES.get(sent_role, sent_role)
    if role != "assistant" and "content" not in message:
        raise ValueError("the message has no content")
    content, parts = (split_output if role == "tool" else split)(message.get("content"))
    if role == "system":
        return [event(role, content, "openai", {"role": sent_role} | only(message, ("name",)))]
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
    if any(only(call, ("custom", *_CALL_EXTRAS)) for call in calls):
        envelope["tool_calls"] = [without(call, "id", "index", "function", "custom") for call in calls]
    content = content or message.get("refusal") or content
    return [event(role, content, "openai", envelope, tool_calls=[_call(call) for call in calls] or None)]


def _call(call: Json) -> Json:
    if custom := call.get("custom"):
        return tool_call(call["id"], custom["name"], custom["input"], "openai")
    function = call.get("function") or call
    # Without `function` it is an event's own call, which names no provider.
    format = "openai" if "function" in call or _SIGNED_ID in str(call["id"]) else None
    arguments = function.get("arguments") or "{}"
    return tool_call(call["id"], function["name"], arguments, format) | only(call, ("hosted", "issuer"))
