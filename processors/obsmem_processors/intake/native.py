"""Counts and redacts a provider's envelope, without touching signatures and data that must come back unchanged."""

import json
from collections.abc import Callable
from typing import Any

from obsmem_processors.json_data import compact
from obsmem_processors.providers.attachments import is_attachment, is_link
from obsmem_processors.providers.opaque import is_opaque

_HOLE = "\ufff9"  # Stands before the number of a value that was set aside.


def readable(value: Any) -> str:
    """The envelope as JSON, without its signatures, ids and binary data."""
    return compact(_set_aside(value, None, []))


def redact_envelope(value: Any, redact: Callable[[str], str]) -> Any:
    """Redacts it as one JSON text, since a secret is often known only by its key."""
    aside: list[str] = []
    text = json.dumps(_set_aside(value, None, aside), ensure_ascii=False)
    redacted = redact(text)
    return value if redacted == text else _put_back(json.loads(redacted), aside)


def _set_aside(value: Any, key: str | None, aside: list[str], is_attached: bool = False) -> Any:
    if isinstance(value, dict):
        is_sealed, is_attached = value.get("type") == "redacted_thinking", is_attached or is_attachment(value)
        return {
            name: _set_aside(each, "signature" if is_sealed else name, aside, is_attached)
            for name, each in value.items()
        }
    if isinstance(value, list):
        return [_set_aside(each, None, aside, is_attached) for each in value]
    # The provider must be able to fetch an attachment, so its link keeps its signature.
    if isinstance(value, str) and (
        value.startswith(_HOLE) or is_opaque(key or "", value) or (is_attached and is_link(value))
    ):
        aside.append(value)
        return f"{_HOLE}{len(aside) - 1}"
    return value


def _put_back(value: Any, aside: list[str]) -> Any:
    if isinstance(value, dict):
        return {name: _put_back(each, aside) for name, each in value.items()}
    if isinstance(value, list):
        return [_put_back(each, aside) for each in value]
    if isinstance(value, str) and value.startswith(_HOLE) and value[1:].isdecimal():
        return aside[int(value[1:])]
    return value
