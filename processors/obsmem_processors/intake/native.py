"""Tells the text in a provider's envelope from what must come back byte for byte."""

import json
import re
from collections.abc import Callable
from typing import Any

_OPAQUE_KEY = re.compile(r"(?i:signature|encrypted_?content|redactedData|(?:^|_)id)$|[a-z]Id$")
_BINARY = re.compile(r"data:[\w/+.=;-]{0,200};base64,|[A-Za-z0-9+/=]{200}")
_BINARY_KEYS = frozenset({"data", "url", "image_url", "file_data", "image", "base64", "result"})
_HOLE = "\ufff9"  # Stands before the number of a value that was set aside.


def readable(value: Any) -> str:
    """The envelope as JSON, without its signatures, ids and binary data."""
    return json.dumps(_set_aside(value, None, []), ensure_ascii=False, separators=(",", ":"))


def redact_envelope(value: Any, redact: Callable[[str], str]) -> Any:
    """Redacts it as one JSON text, since a secret is often known only by its key."""
    aside: list[str] = []
    text = json.dumps(_set_aside(value, None, aside), ensure_ascii=False)
    redacted = redact(text)
    return value if redacted == text else _put_back(json.loads(redacted), aside)


def _set_aside(value: Any, key: str | None, aside: list[str]) -> Any:
    if isinstance(value, dict):
        is_sealed = value.get("type") == "redacted_thinking"
        return {name: _set_aside(each, "signature" if is_sealed else name, aside) for name, each in value.items()}
    if isinstance(value, list):
        return [_set_aside(each, None, aside) for each in value]
    if isinstance(value, str) and (value.startswith(_HOLE) or _is_opaque(key or "", value)):
        aside.append(value)
        return f"{_HOLE}{len(aside) - 1}"
    return value


def _is_opaque(key: str, value: str) -> bool:
    if key in _BINARY_KEYS:
        return bool(_BINARY.match(value))
    return bool(_OPAQUE_KEY.search(key)) and " " not in value


def _put_back(value: Any, aside: list[str]) -> Any:
    if isinstance(value, dict):
        return {name: _put_back(each, aside) for name, each in value.items()}
    if isinstance(value, list):
        return [_put_back(each, aside) for each in value]
    if isinstance(value, str) and value.startswith(_HOLE) and value[1:].isdecimal():
        return aside[int(value[1:])]
    return value
