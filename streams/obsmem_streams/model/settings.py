"""Which model does the jobs, and how hard it may be driven."""

import warnings
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from obsmem_streams.model.extractors import load_extractors


class ModelSettings(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)

    model: str | None = None
    """The model that observes and reflects. With none, the work is extractive and nothing leaves the machine."""
    reflector_model: str | None = None
    """Another model for the Reflector."""
    observer_instructions: str = ""
    """Guidance for your domain, added to the Observer's prompt."""
    reflector_instructions: str = ""
    """Guidance for your domain, added to the Reflector's prompt."""
    extractors: dict[str, Any] = {}
    """Your own fields to extract, as a JSON object: each name with a JSON Schema, a .json file or module:Model."""
    reasoning_effort: str | None = None
    """Sent to the model as it is, such as low or high. By default the endpoint chooses."""
    reasoning_tokens: int = Field(16_000, ge=0)
    """Room for the model to think, besides its answer. A reply that is cut off gets twice the room."""
    model_window_tokens: int = Field(64_000, ge=2_000)
    """The most that one request and its reply may take together."""
    model_concurrency: int = Field(16, ge=1, le=1_000)
    """Model calls in flight at once, in each process."""
    model_requests_per_minute: int | None = Field(None, ge=1)
    """Limit on model calls, in each process."""
    model_tokens_per_minute: int | None = Field(None, ge=1)
    """Limit on model tokens, in each process."""
    model_timeout_seconds: float = Field(240, gt=0)
    """The longest that one model call may take."""
    model_deadline_seconds: float = Field(600, gt=0)
    """The longest that a job may take once its turn has come. After that, the extractive result is used."""

    @field_validator("extractors")
    @classmethod
    def _can_be_loaded(cls, extractors: dict[str, Any]) -> dict[str, Any]:
        load_extractors(extractors)
        return extractors

    @model_validator(mode="after")
    def _has_the_model_it_needs(self) -> Self:
        if self.extractors and not self.model:
            raise ValueError("extractors need a model to fill them: set model (OBSMEM_MODEL)")
        if self.observer_instructions and not self.model:
            warnings.warn("observer_instructions has no effect, because no model is set", stacklevel=1)
        if self.reflector_instructions and not self.has_model:
            warnings.warn("reflector_instructions has no effect, because no model is set", stacklevel=1)
        return self

    @property
    def has_model(self) -> bool:
        return bool(self.model or self.reflector_model)

    @property
    def jobs_at_once(self) -> int:
        """More than the calls, so that jobs being prepared or checked leave no call's place empty."""
        return self.model_concurrency + self.model_concurrency // 4
