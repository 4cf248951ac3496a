"""A tool with which an agent keeps a note in its own session."""

from typing import Any

from obsmem.async_memory import AsyncMemory
from obsmem.integrations.common import blocking
from obsmem.integrations.tool import Arguments, Tool
from obsmem.memory import Memory
from obsmem_schemas.errors import InvalidRequest

DESCRIPTION = "Keep a note in your memory, word for word: a conclusion, a fix, or a correction."
ARGUMENTS: Arguments = {
    "text": ("string", "The note."),
    "replaces": ("string", "The entry that it corrects, such as #12."),
    "until": ("string", "When it ends: ISO 8601, or a duration such as 2h."),
}


class RememberTool(Tool):
    """The note is the agent's, and never has a user's authority."""

    name = "remember"
    description = DESCRIPTION
    arguments = ARGUMENTS

    def __init__(self, memory: Memory | AsyncMemory, session: str) -> None:
        self._memory = blocking(memory)
        self._session = session

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"required": ["text"]}

    def _answer(self, given: dict[str, Any]) -> str:
        if "text" not in given:
            raise InvalidRequest("give the note as `text`")
        self._memory.remember(self._session, by="assistant", **{name: str(value) for name, value in given.items()})
        return "[Noted.]"
