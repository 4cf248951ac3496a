"""What processors need of a model. The implementation is handed to them."""

from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Request:
    instructions: str
    input: str
    schema: dict[str, Any]
    """The JSON Schema of the reply, for endpoints that can enforce one."""
    input_tokens: int
    """Our count of the instructions and the input."""
    max_output_tokens: int
    image: str | None = None
    """A JPEG in base64, which follows the input."""


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int
    output_tokens: int
    cut_off: bool = False
    refused: bool = False
    cached_tokens: int = 0
    """The part of `input_tokens` that the provider had cached."""


class ModelFailed(Exception):
    """The model's work cannot be used. The message says why, and holds nothing of the request or the reply."""


class Misconfigured(ModelFailed):
    """No retry helps until a person changes the key, the model's name or the address."""


class PromptTooLong(ModelFailed):
    """The endpoint refused the request for its length."""


class ModelClient(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Waits out rate limits and passing faults, and then raises `ModelFailed`."""
