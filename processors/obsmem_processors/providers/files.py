"""Files whose bytes are in a message. Each is sent as a document too, so that memory reads it."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from obsmem_schemas.limits import NAME_CHARS

UNREAD_ATTACHMENT = "obsmem.attachment"
"""The `tool` of the entry that says why such a file could not be read."""

_FILE_TYPES = ("file", "input_file", "document", "file-data")
_DATA_KEYS = ("file_data", "base64", "data")
_NAME_KEYS = ("filename", "title")
_MEDIA_KEYS = ("mediaType", "mime_type", "media_type")
_NO_TEXT = ("image/", "audio/", "video/")
_BASE64 = re.compile(r"(?:data:(?P<media>[\w/+.=;-]{0,200});base64,)?(?P<data>[A-Za-z0-9+/=\r\n]+)")


class InlineFile(NamedTuple):
    name: str
    data: str
    """In base64."""


def inline_file(part: dict[str, Any]) -> InlineFile | None:
    """None for a link, an id, an image, or any other part."""
    if part.get("type") not in _FILE_TYPES:
        return None
    # Providers nest the same few fields under different names.
    nested = (part[key] for key in ("file", "source", "data", "extras") if isinstance(part.get(key), dict))
    fields = {key: value for each in (part, *nested) for key, value in each.items() if value and isinstance(value, str)}
    data, name, media = (
        next((fields[key] for key in keys if key in fields), "") for keys in (_DATA_KEYS, _NAME_KEYS, _MEDIA_KEYS)
    )
    found = _BASE64.fullmatch(data)
    if not found or fields["type"] == "text" or (found["media"] or media).startswith(_NO_TEXT):
        return None
    name = " ".join(name.split())[:NAME_CHARS] or f"file-{hashlib.sha256(found['data'].encode()).hexdigest()[:8]}"
    return InlineFile(name, found["data"])


def with_files(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The events of one message, and one for each file. A user's message stays last, since it is the request."""
    if not events:
        return events
    files: list[dict[str, Any]] = []
    for event in events:
        for file in _files_in(event.get("native")):
            named = {"id": f"{event['id']}/file{len(files)}"} if "id" in event else {}
            files.append(
                {
                    "role": "tool",
                    "content": "",
                    "source": file.name,
                    "file": {"data": file.data, "attached": True},
                    **named,
                }
            )
    place = len(events) - (events[-1]["role"] == "user")
    return [*events[:place], *files, *events[place:]]


def _files_in(value: Any) -> Iterator[InlineFile]:
    if isinstance(value, dict) and (file := inline_file(value)):
        yield file
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _files_in(each)
