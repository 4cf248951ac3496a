"""Takes the text out of a message's content parts, and puts it back.

An envelope holds no text of its own. Each part remembers which lines of the event's content were its, and
redaction keeps the number of lines, so the parts come back in their places with the redacted text.
"""

import json
import warnings
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

TEXT_TYPES = frozenset({"text", "input_text", "output_text"})
ATTACHMENTS = {
    **dict.fromkeys(("image", "image_url", "input_image", "computer_screenshot"), "image"),
    **dict.fromkeys(("file", "input_file", "document", "container_upload"), "file"),
    **dict.fromkeys(("audio", "input_audio"), "audio"),
    **dict.fromkeys(("video", "input_video"), "video"),
}
_MEDIA_KEYS = frozenset({"image_url", "input_audio", "file", "file_id", "file_data", "file_url", "base64"})
_NOT_READ = ", not read]"
_LINES = "$lines"
_CACHE_MARKERS = ("cache_control", "prompt_cache_breakpoint")


class UnreadAttachmentWarning(UserWarning):
    """An image or file stays in the tail for the agent, but the Observer sees only a placeholder."""


def split(content: Any) -> tuple[Any, list[Json] | None]:
    """The text of `content`, and its parts without their text, or None if the text says it all."""
    if not is_parts(content):
        return ("" if content is None else content), None
    texts: list[str] = []
    parts = [without(part, *_CACHE_MARKERS) for part in content]
    is_plain = all(_is_plain(part) for part in parts)
    line = 0
    for part in parts:
        if (text := _take_text(part)) is not None:
            texts.append(text)
            part[_LINES] = [line, line := line + text.count("\n") + 1]
    return "\n".join(texts), None if is_plain else parts


def restore(parts: list[Json], text: str, *, digested: bool = False) -> list[Json]:
    """The parts with `text` back in them. A digest has lines of its own, so all of it goes into the first."""
    lines = text.split("\n")
    line_count = max((part[_LINES][1] for part in parts if _LINES in part), default=0)
    if text and not line_count:
        raise ValueError("the envelope has no place for the text")
    as_split = not digested and len(lines) == line_count
    restored = []
    for hollow in parts:
        part = dict(hollow)
        span = part.pop(_LINES, None)
        if span is None or _is_attachment(part):
            restored.append(part)
        elif as_split:
            restored.append(_with_text(part, "\n".join(lines[span[0] : span[1]])))
        elif text:
            restored.append(_with_text(part, text))
            text = ""
    return restored


def placeholder(kind: str, name: object = None) -> str:
    message = f"an attached {kind} was not read: the agent sees it while it is in the tail, and the Observer never does"
    warnings.warn(message, UnreadAttachmentWarning, stacklevel=2)
    return f"[{' '.join([kind, *str(name or '').split()])}{_NOT_READ}"


def count_placeholders(text: str) -> int:
    return text.count(_NOT_READ)


def is_parts(content: Any) -> bool:
    return isinstance(content, list) and all(
        isinstance(part, dict) and isinstance(part.get("type"), str) for part in content
    )


def part_types(content: Any) -> set[str]:
    return {part["type"] for part in content} if is_parts(content) else set()


def split_output(output: Any) -> tuple[Any, list[Json] | None]:
    """As `split`, for a tool: its list of records stays JSON, even if it is empty or each record has a `type`."""
    is_content = is_parts(output) and any(
        _is_plain(without(part, *_CACHE_MARKERS)) or _has_media(part) for part in output
    )
    return split(output) if is_content or output is None else (output, None)


def without(value: Json, *keys: str) -> Json:
    return {key: item for key, item in value.items() if key not in keys and item is not None}


def only(value: Json, keys: Iterable[str]) -> Json:
    return {key: value[key] for key in keys if value.get(key)}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def event(role: Any, content: Any, format: str, envelope: Json | None = None, **fields: Any) -> Json:
    native = {"format": format, "value": envelope} if envelope else None
    return {"role": role, "content": content} | without(fields | {"native": native})


def _is_plain(part: Json) -> bool:
    extras = (value for key, value in part.items() if key not in ("type", "text"))
    return part["type"] in TEXT_TYPES and isinstance(part.get("text"), str) and not any(extras)


def _has_media(part: Json) -> bool:
    return part["type"] in ATTACHMENTS and not _MEDIA_KEYS.isdisjoint(part)


def _is_text_document(part: Json) -> bool:
    return part["type"] == "document" and isinstance(part.get("source"), dict) and part["source"].get("type") == "text"


def _is_attachment(part: Json) -> bool:
    return part["type"] in ATTACHMENTS and not _is_text_document(part)


def _take_text(part: Json) -> str | None:
    if _is_attachment(part):
        file = part["file"] if isinstance(part.get("file"), dict) else part
        return placeholder(ATTACHMENTS[part["type"]], file.get("filename") or file.get("title"))
    if _is_text_document(part):
        part["source"] = dict(part["source"])
        return as_text(part["source"].pop("data", ""))
    if part["type"] == "refusal":
        return as_text(part.pop("refusal", ""))
    return as_text(part.pop("text", "")) if part["type"] in TEXT_TYPES else None


def _with_text(part: Json, text: str) -> Json:
    if _is_text_document(part):
        return part | {"source": part["source"] | {"data": text}}
    return part | {"refusal" if part["type"] == "refusal" else "text": text}
