"""Tells which provider's format a message is in, when the caller does not say."""

from obsmem_processors.providers import chat
from obsmem_processors.providers.attachments import ATTACHMENTS
from obsmem_processors.providers.parts import Json, part_types

_CHAT_KEYS = frozenset({"tool_call_id", "tool_call_ids", "tool_calls", "function_call", "refusal", "audio", *chat.KEPT})
_RESPONSES_PARTS = frozenset({"input_text", "input_image", "input_file", "input_video_reference", "output_text"})
_ITEMS_WITHOUT_ID = ("_call", "_output", "_response", "_update", "compaction", "_trigger")
_ANTHROPIC_KEYS = frozenset({"stop_reason", "clear_at", "output_config"})
_ANTHROPIC_PARTS = (
    *("tool_use", "tool_result", "tool_addition", "tool_removal", "tool_listing", "thinking"),
    *("search_result", "container_upload", "compaction", "fallback"),
)


def guess_format(message: Json) -> str | None:
    """None if the message is already an obsmem event."""
    role, content, kind = message.get("role"), message.get("content"), message.get("type")
    if message.get("native"):
        return None
    if role is None:
        is_item = isinstance(kind, str) and (kind == "reasoning" or "content" not in message)
        has_id = "id" in message or "call_id" in message
        return "responses" if is_item and (has_id or str(kind).endswith(_ITEMS_WITHOUT_ID)) else None
    types = part_types(content)
    if types & {"tool-call", "tool-result"} or "providerOptions" in message:
        return "vercel"
    if role == "tool":
        has_text = "text" in types and all("text" in part for part in content or () if part["type"] == "text")
        return "openai" if has_text or not _CHAT_KEYS.isdisjoint(message) else None
    if types & _RESPONSES_PARTS or "phase" in message or (kind and "content" not in message):
        return "responses"
    if not _ANTHROPIC_KEYS.isdisjoint(message) or ("text" in types and kind):
        return "anthropic"
    if types and any(map(_is_anthropic, content or ())):
        return "anthropic"
    if "input_audio" in types and not any("input_audio" in part for part in content or ()):
        return "responses"
    if str(role) in chat.ROLES or types & {"text", "refusal", *ATTACHMENTS} or not _CHAT_KEYS.isdisjoint(message):
        return "openai"
    return None


def _is_anthropic(part: Json) -> bool:
    kind: str = part["type"]
    return (
        kind in ("image", "document") or kind.endswith(_ANTHROPIC_PARTS) or "tool_use_id" in part or "citations" in part
    )
