"""The settings that intake follows."""

import re

from pydantic import BaseModel, ConfigDict, Field, field_validator

from obsmem_schemas.limits import MIB


class IntakeSettings(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)

    inline_tokens: int = Field(8_000, ge=0)
    """Larger machine output enters the tail as a digest."""
    inline_tokens_by_tool: dict[str, int] = {}
    """inline_tokens for single tools, as a JSON object."""
    document_tokens: int = Field(60_000, ge=0)
    """The same limit for prose, source code and messages."""
    max_event_bytes: int = Field(32 * MIB, ge=1)
    """A larger event is refused."""
    file_seconds: float = Field(60, gt=0, le=3_600)
    """A file that takes longer to read is refused."""
    read_images: bool = False
    """Send images and scanned pages to the model, to be transcribed. They cannot be redacted first."""
    redact: bool = True
    """Replace secrets before anything is stored or sent to a model."""
    redact_patterns: list[str] = []
    """More regular expressions to redact, as a JSON list."""
    redact_exempt_tools: list[str] = []
    """Tools whose outputs are not redacted, as a JSON list."""

    @field_validator("redact_patterns")
    @classmethod
    def _compile(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
        return patterns
