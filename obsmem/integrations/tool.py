"""What the tools that an agent calls have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from obsmem_schemas.errors import InvalidRequest, ObsmemError

Arguments = dict[str, tuple[str, str]]
"""The JSON type and the description of each."""


def schema_of(arguments: Arguments) -> dict[str, Any]:
    properties = {name: {"type": kind, "description": text} for name, (kind, text) in arguments.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}


class Tool(ABC):
    name: str
    description: str
    arguments: Arguments

    def __call__(self, arguments: str | Mapping[str, Any]) -> str:
        """Answers a call, given its arguments as JSON text or a dict. A mistake is explained, not raised."""
        try:
            given = json.loads(arguments) if isinstance(arguments, str) else arguments
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, Mapping):
            return f"[{self.name.title()} failed: the arguments must be a JSON object.]"
        try:
            return self.answer(given)
        except ObsmemError as error:
            return f"[{self.name.title()} failed: {error}]"

    def answer(self, arguments: Mapping[str, Any]) -> str:
        """Raises `ObsmemError` for a mistake."""
        if unknown := arguments.keys() - self.arguments.keys():
            raise InvalidRequest(f"unknown argument {min(unknown)!r}: use {', '.join(self.arguments)}")
        # Models often fill in what they mean to leave out.
        return self._answer({name: value for name, value in arguments.items() if value not in (None, "", 0)})

    def parameters(self) -> dict[str, Any]:
        return schema_of(self.arguments)

    def openai(self) -> Any:
        """Its definition for Chat Completions."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters()}
        return {"type": "function", "function": function}

    def responses(self) -> Any:
        return {"type": "function", **self.openai()["function"], "strict": False}

    def anthropic(self) -> Any:
        return {"name": self.name, "description": self.description, "input_schema": self.parameters()}

    @abstractmethod
    def _answer(self, given: dict[str, Any]) -> str: ...
