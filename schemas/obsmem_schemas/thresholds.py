"""The settings that a session follows."""

from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from obsmem_schemas.base import Value


class Thresholds(Value):
    model_config = ConfigDict(use_attribute_docstrings=True)  # They are the help of the flags.

    observe_tokens: int = Field(30_000, ge=1, le=500_000)
    """Tail size that starts an observation."""
    keep_tokens: int | None = Field(None, ge=0)
    """Newest tail that an observation leaves raw. A tenth of observe_tokens by default."""
    reflect_tokens: int = Field(40_000, ge=100, le=200_000)
    """Log size that starts a reflection, which ends at half of this or less."""
    idle_seconds: float = Field(1800, gt=0, le=10**9)
    """A session quiet for this long has its tail observed, however short."""
    expire_seconds: float | None = Field(None, gt=0, le=10**9)
    """A session quiet for this long is erased. Never by default."""
    hourly_model_tokens: int | None = Field(None, ge=0)
    """A session that has used this many model tokens in the last hour is observed without the model."""
    ignore_alerts: list[Annotated[str, Field(pattern=r"^[^=]+=.+$", max_length=200)]] = Field([], max_length=100)
    """Alerts with any of these labels are counted and dropped. A JSON list, such as ["severity=info"]."""

    @model_validator(mode="after")
    def _keep_less_than_observed(self) -> Self:
        if self.keep_tokens is not None and self.keep_tokens >= self.observe_tokens:
            raise ValueError("keep_tokens must be less than observe_tokens")
        return self
