"""Digesters that users supply for their own tools."""

import logging
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from obsmem_processors.digest.severity import Severity, judge
from obsmem_processors.digest.text import excerpt, numbered, storable
from obsmem_schemas.findings import Finding, Span

Digester = Callable[[str, int], str]

_MOST_FINDINGS = 100
_FINDING_CHARS = 800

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


def custom_findings(result: str, text: str) -> list[Finding]:
    """A digester's own lines, failures first. Each is placed where the original has it, if it does."""
    lines = dict.fromkeys(line.strip() for _, line in numbered(storable(result)) if line.strip())
    found = []
    for line in sorted(lines, key=lambda line: judge(line) < Severity.TROUBLE)[:_MOST_FINDINGS]:
        position, error = text.find(line), judge(line) >= Severity.TROUBLE
        number = text.count("\n", 0, max(position, 0)) + 1
        span = Span(line=number) if position >= 0 else Span()
        rank = 0.8 if error else 0.5
        found.append(Finding(text=excerpt(line, _FINDING_CHARS), rank=rank, line=number, error=error, span=span))
    return found


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="obsmem.digesters")}
