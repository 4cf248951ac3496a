"""A named set of fields that a user wants out of the stream."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Extractor:
    name: str
    schema: dict[str, Any]
    """A JSON Schema, whose `properties` are the fields."""
    fits: Callable[[str, Any], bool]
    """Whether a value is valid for a field."""

    @property
    def fields(self) -> dict[str, Any]:
        return dict(self.schema["properties"])
