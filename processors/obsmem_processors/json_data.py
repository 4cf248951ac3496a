"""Walks and writes decoded JSON. The walks use no recursion, since users' values may be nested to any depth."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any


def leaves(value: Any) -> Iterator[Any]:
    """Every value in it that is neither an object nor a list, in order."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
        else:
            yield value


def is_deeper(value: Any, levels: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(levels):
        children = chain.from_iterable(parent.values() if isinstance(parent, dict) else parent for parent in level)
        if not (level := [child for child in children if isinstance(child, (dict, list))]):
            return False
    return True


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def compact_bytes(value: Any) -> bytes:
    # For a lone surrogate, `backslashreplace` writes JSON's own escape.
    return compact(value).encode(errors="backslashreplace")
