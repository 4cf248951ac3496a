"""Takes the text out of an item of any type, known or not, and puts it back.

Each text leaves a hole that names its lines in the event's content. Redaction keeps the number of lines, so the
item comes back as it came, with the redacted text. Short values, such as a title or an exit code, stay in the item
and are repeated in a heading, so that they too can be found.
"""

import json
from typing import Any

from obsmem_processors.providers.attachments import LINES, is_attachment, placeholder, placeholder_of
from obsmem_processors.providers.opaque import is_binary, is_opaque

CACHE_MARKERS = ("cache_control", "prompt_cache_breakpoint")
HOLE = "$hole"
CUT = "[…]"

_TEXT_KEYS = frozenset({"text", "refusal", "content", "output", "result", "stdout", "logs", "data"})
_LABEL_KEYS = frozenset({"title", "filename", "source", "url", "name", "path"})
_LABEL_CHARS = 200
# What a model wrote or a schema defines is of no use in part, so it is never shortened.
_WHOLE_KEYS = frozenset(
    {"input", "args", "arguments", "action", "actions", "operation", "queries", "code", "tool", "tools", "tool_changes"}
)
_SILENT_KEYS = frozenset(
    {"type", "role", "execution", "caller", "index", "media_type", "citations", "annotations", "logprobs", "extras"}
    | {"toolName", "providerOptions", "providerExecuted"}
)
# Reasoning is not remembered, and the event has the calls.
_SILENT_TYPES = frozenset(
    {"thinking", "redacted_thinking", "reasoning", "tool_use", "tool_call", "function_call", "tool-call"}
    | {"server_tool_call"}
)


class Content:
    """The text that has been taken out so far."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._line = 0

    def add(self, text: str) -> list[int]:
        """Returns the range of its lines."""
        self._texts.append(text)
        start, self._line = self._line, self._line + text.count("\n") + 1
        return [start, self._line]

    def __str__(self) -> str:
        return "\n".join(self._texts)


class Filler:
    """Hands out the text for each hole. A shortened text has lines of its own, so all of it goes into the first."""

    def __init__(self, text: str, *, shortened: bool) -> None:
        self._lines = None if shortened else text.split("\n")
        self._unplaced = text

    def take(self, span: list[int]) -> str | None:
        start, end, *indent = span
        if self._lines is not None and end <= len(self._lines):
            self._unplaced = ""
            return "\n".join(self._lines[start:end])[sum(indent) :]
        text, self._unplaced = self._unplaced, ""
        return text or None


def hollow(value: Any, content: Content, key: str = "text") -> Any:
    """`value` with holes, whose text is added to `content`."""
    if isinstance(value, list):
        return [hollow(each, content, key) for each in value]
    if isinstance(value, dict):
        return _hollow_item({name: each for name, each in value.items() if name not in CACHE_MARKERS}, content)
    if not isinstance(value, str) or not value:
        return value
    if is_binary(key, value):
        content.add(placeholder("audio" if key == "audio_url" else "image"))
        return value
    # A secret is often known only by its name.
    name = "" if key in _TEXT_KEYS else f"{key}: "
    return {HOLE: [*content.add(name + value), len(name)]}


def filled(value: Any, filler: Filler) -> Any:
    if isinstance(value, list):
        return [filled(each, filler) for each in value]
    if not isinstance(value, dict):
        return value
    if HOLE in value:
        return filler.take(value[HOLE]) or CUT
    if LINES in value and not is_attachment(value):  # An attachment that gave way to its placeholder.
        return {"type": value["type"], "text": filler.take(value[LINES]) or CUT}
    return {name: filled(each, filler) for name, each in value.items() if name != LINES}


def _hollow_item(item: dict[str, Any], content: Content) -> dict[str, Any]:
    if is_attachment(item):
        return item | {LINES: content.add(placeholder_of(item))}
    kind = str(item.get("type", ""))
    if kind in _SILENT_TYPES or kind.endswith("_tool_use"):
        return item
    read = {key: each for key, each in item.items() if not _is_silent(key, each)}
    labels = {key: each for key, each in read.items() if item.get("signature") or _is_label(key, each)}
    if labels:
        said = (f"{key}={json.dumps(each, ensure_ascii=False)}" for key, each in labels.items())
        content.add(f"[{' '.join(filter(None, [kind, *said]))}]")
    return item | {key: hollow(each, content, key) for key, each in read.items() if key not in labels}


def _is_silent(key: str, value: Any) -> bool:
    if key in _SILENT_KEYS or value in (None, "", [], {}) or (key, value) == ("status", "completed"):
        return True
    return isinstance(value, str) and is_opaque(key, value) and not is_binary(key, value)


def _is_label(key: str, value: Any) -> bool:
    if key in _WHOLE_KEYS:
        return True
    if isinstance(value, list):
        return all(not isinstance(each, dict | list) and _is_label(key, each) for each in value)
    if not isinstance(value, str):
        return not isinstance(value, dict)
    if key in _TEXT_KEYS or is_binary(key, value):
        return False
    return key in _LABEL_KEYS or (len(value) <= _LABEL_CHARS and len(value.split()) <= 1)
