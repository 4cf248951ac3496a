"""Images, files and sound in a provider's item. The agent sees them in the tail; all others see a placeholder."""

import warnings
from typing import Any

from obsmem_processors.providers.files import inline_file
from obsmem_processors.providers.opaque import is_binary

ATTACHMENTS = {
    **dict.fromkeys(("image", "image_url", "input_image", "computer_screenshot", "image-url", "image-data"), "image"),
    **dict.fromkeys(("file", "input_file", "document", "container_upload", "file-url", "file-data"), "file"),
    **dict.fromkeys(("audio", "input_audio"), "audio"),
    **dict.fromkeys(("video", "input_video", "video_url", "input_video_reference"), "video"),
}
ATTACHMENT_TOKENS = 1_600
"""An allowance, about a large image: only the provider knows what an attachment costs."""
LINES = "$lines"
"""In a part of an envelope: the lines of the event's content that stand for it."""

_NOT_READ = ", not read]"
_ATTACHED = ", attached as a document]"
_BLANK_PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAQAAAC1HAwCAAAAC0lEQVR42mNkYAAAAAYAAjCB0C8AAAAASUVORK5CYII="
_BLANK_URL = f"data:image/png;base64,{_BLANK_PNG}"


class UnreadAttachmentWarning(UserWarning):
    """An image or file stays in the tail for the agent, but the Observer sees only a placeholder."""


def is_attachment(value: Any) -> bool:
    if not isinstance(value, dict) or str(value.get("type")) not in ATTACHMENTS:
        return False
    source = value.get("source")
    return not (isinstance(source, dict) and source.get("type") in ("text", "content"))


def is_link(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(("https://", "http://"))


def placeholder_of(part: dict[str, Any]) -> str:
    if inline := inline_file(part):
        return f"[file {inline.name}{_ATTACHED}"
    file = part["file"] if isinstance(part.get("file"), dict) else part
    return placeholder(ATTACHMENTS[part["type"]], file.get("filename") or file.get("title"))


def placeholder(kind: str, name: object = None) -> str:
    message = f"an attached {kind} was not read: the agent sees it while it is in the tail, and the Observer never does"
    warnings.warn(message, UnreadAttachmentWarning, stacklevel=2)
    return f"[{' '.join([kind, *str(name or '').split()])}{_NOT_READ}"


def count_placeholders(text: str) -> int:
    return text.count(_NOT_READ) + text.count(_ATTACHED)


def binary_bytes(value: Any, key: str = "") -> int:
    if isinstance(value, dict):
        return sum(binary_bytes(each, name) for name, each in value.items())
    if isinstance(value, list):
        return sum(map(binary_bytes, value))
    return len(value) if isinstance(value, str) and is_binary(key, value) else 0


def without_attachments(value: Any, text_type: str, key: str = "") -> Any:
    """Each becomes a text part for its placeholder or, where the item must have an image, a blank one.

    Raises ValueError if the item must have one of another kind.
    """
    if isinstance(value, list):
        return [
            {"type": text_type, LINES: each[LINES]}
            if is_attachment(each) and LINES in each
            else without_attachments(each, text_type)
            for each in value
            if key in ("content", "output") or not is_attachment(each)  # Other lists take no text.
        ]
    if isinstance(value, dict):
        if value.get("type") == "computer_screenshot":
            return {"type": value["type"], "image_url": _BLANK_URL}
        return {name: without_attachments(each, text_type, name) for name, each in value.items()}
    if not isinstance(value, str) or not is_binary(key, value):
        return value
    if key not in ("image_url", "result"):
        raise ValueError("the item needs its attachment")
    return _BLANK_URL if key == "image_url" else _BLANK_PNG


def without_link_secrets(value: Any, is_attached: bool = False) -> Any:
    """Once the agent no longer sees an attachment, its link needs no query, which is where a signature stands."""
    if isinstance(value, dict):
        return {name: without_link_secrets(each, is_attached or is_attachment(value)) for name, each in value.items()}
    if isinstance(value, list):
        return [without_link_secrets(each, is_attached) for each in value]
    return value.partition("?")[0] if is_attached and is_link(value) else value
