"""Tool calls: their arguments in brief, and what an output only repeats of them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from obsmem_processors.digest import findings
from obsmem_processors.observer.words import shorten
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import ToolCall
from obsmem_schemas.findings import Finding
from obsmem_schemas.observations import Observation

_ARGUMENTS_CHARS = 200
_ECHOED_ARGUMENTS = 16


@dataclass(frozen=True, slots=True)
class Call:
    entry: Entry
    call: ToolCall


def observe_call(call: Call, result: Entry | None) -> Observation:
    """A call whose result is observed on other lines, or is not in the job."""
    return Observation(
        text=f"called {call.call.name}({brief_arguments(call.call)})",
        kind="action",
        actor="assistant",
        priority="medium",
        time=call.entry.time,
        sources=(call.entry.seq, result.seq) if result else (call.entry.seq,),
        rank=0.45,
    )


def without_echoes(found: Sequence[Finding], call: ToolCall) -> list[Finding]:
    """Many tools repeat their arguments. An error that only quotes one is still an error without it."""
    arguments = _parsed(call)
    spelled = [call.arguments, *islice(_leaves(arguments), _ECHOED_ARGUMENTS)]
    values = [value[:_ARGUMENTS_CHARS] for value in spelled if len(value) > 12]
    kept = []
    for finding in found:
        rest = finding.text
        for value in values:
            rest = rest.replace(value, "").replace(value[:60], "")
        echo = 4 * len(rest) < 3 * len(finding.text)
        if not echo or (finding.error and any(each.error for each in findings(rest))):
            kept.append(finding)
    return kept


def brief_arguments(call: ToolCall) -> str:
    """Each gets an equal share, so that a file's content does not crowd out its path."""
    arguments = _parsed(call)
    if not isinstance(arguments, dict) or not arguments:
        return "" if arguments == {} else shorten(" ".join(call.arguments.split()), _ARGUMENTS_CHARS)
    share = max(_ARGUMENTS_CHARS // len(arguments), 60)
    parts = []
    for name, value in arguments.items():
        text = value if isinstance(value, str) else ", ".join(_leaves(value))
        text = shorten(" ".join(text[: 4 * share].split()), share if isinstance(value, str) else min(share, 80))
        parts.append(f"{name}=[{text}]" if isinstance(value, list | dict) else f"{name}={text}")
    return shorten(", ".join(parts), 2 * _ARGUMENTS_CHARS)


def _parsed(call: ToolCall) -> Any:
    try:
        # JSON may spell half a surrogate pair, which no record can hold.
        return json.loads(re.sub(r"\\u[dD][89a-fA-F]\w\w", "", call.arguments))
    except (ValueError, RecursionError):
        return call.arguments


def _leaves(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += reversed(list(value.values()) if isinstance(value, dict) else value)
        else:
            yield value if isinstance(value, str) else json.dumps(value)
