"""Digesters that users supply for their own tools."""

import logging
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points

Digester = Callable[[str, int], str]

_registered: dict[str, Digester] = {}
_log = logging.getLogger(__name__)


def register_digester(tool: str, fn: Digester) -> None:
    """Has `fn(text, budget)` digest the outputs of `tool` in this process."""
    _registered[tool] = fn


def run_digester(tool: str | None, text: str, budget: int) -> str | None:
    """None if the tool has no digester or it fails: a user's bug must not stop intake."""
    if tool is None or (tool not in _registered and tool not in _installed()):
        return None
    try:
        result = (_registered.get(tool) or _installed()[tool].load())(text, budget)
        if not isinstance(result, str):
            raise TypeError(f"a digester returns str, not {type(result).__name__}")
    except Exception:
        _log.exception("The digester for %r failed; using the built-in one", tool)
        return None
    return result


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="obsmem.digesters")}
