"""A tool with which an agent reads the originals of its own session."""

import json
from collections.abc import Mapping
from typing import Any

from obsmem.async_memory import AsyncMemory
from obsmem.integrations.common import blocking
from obsmem.memory import Memory
from obsmem_processors.intake.admit import RECALL_TOOL
from obsmem_schemas.errors import InvalidRequest, ObsmemError

DESCRIPTION = (
    "Read the original messages and tool outputs behind your memory. Give `entry` to read one, `grep` to search "
    "all of them, or both to search one. Observations name their entries after #, and so do shortened outputs."
)
ARGUMENTS = {
    "entry": ("integer", "The number of an entry."),
    "lines": ("string", "Lines of that entry, such as 120:180."),
    "path": ("string", "A JSON pointer into that entry, such as /items/3."),
    "grep": ("string", "Plain text to find, ignoring case and spacing."),
    "tool": ("string", "Search only this tool's outputs."),
    "since": ("string", "Search only from this ISO 8601 time."),
    "until": ("string", "Search only up to this ISO 8601 time."),
    "page": ("integer", "The page of a long answer, from 1."),
}


def parameters() -> dict[str, Any]:
    properties = {name: {"type": kind, "description": text} for name, (kind, text) in ARGUMENTS.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def read_page(memory: Memory, session: str, arguments: Mapping[str, Any]) -> str:
    if unknown := arguments.keys() - ARGUMENTS.keys():
        raise InvalidRequest(f"unknown argument {min(unknown)!r}: use {', '.join(ARGUMENTS)}")
    # Models often fill in what they mean to leave out.
    given: dict[str, Any] = {name: value for name, value in arguments.items() if value not in (None, "", 0)}
    given.setdefault("page", 1)
    found = memory.recall(session, **given)
    if found.pages == 1:
        return found.text or "[Nothing found.]"
    more = f" Repeat the call with page={found.page + 1} for more." if found.page < found.pages else ""
    return f"{found.text}\n[Page {found.page} of {found.pages}.{more}]"


class RecallTool:
    """The session is fixed here, so nothing that a model writes can reach another."""

    name = RECALL_TOOL

    def __init__(self, memory: Memory | AsyncMemory, session: str) -> None:
        self._memory = blocking(memory)
        self._session = session

    def __call__(self, arguments: str | Mapping[str, Any]) -> str:
        """Answers a call, given its arguments as JSON text or a dict. A mistake is explained, not raised."""
        try:
            given = json.loads(arguments) if isinstance(arguments, str) else arguments
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, Mapping):
            return "[Recall failed: the arguments must be a JSON object.]"
        try:
            return read_page(self._memory, self._session, given)
        except ObsmemError as error:
            return f"[Recall failed: {error}]"

    def openai(self) -> Any:
        """Its definition for Chat Completions."""
        function = {"name": self.name, "description": DESCRIPTION, "parameters": parameters()}
        return {"type": "function", "function": function}

    def responses(self) -> Any:
        return {"type": "function", **self.openai()["function"], "strict": False}

    def anthropic(self) -> Any:
        return {"name": self.name, "description": DESCRIPTION, "input_schema": parameters()}
