"""Which model does the jobs, and how hard it may be driven."""

from pydantic import BaseModel, ConfigDict, Field


class ModelSettings(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    model: str | None = None
    """The model that observes and reflects. With none, the work is extractive and nothing leaves the machine."""
    reflector_model: str | None = None
    """Another model for the Reflector."""
    observer_instructions: str = ""
    """Guidance for your domain, added to the Observer's prompt."""
    reflector_instructions: str = ""
    """Guidance for your domain, added to the Reflector's prompt."""
    model_window_tokens: int = Field(64_000, ge=2_000)
    """The most that one request and its reply may take together."""
    model_concurrency: int = Field(16, ge=1, le=1_000)
    """Model calls in flight at once, in each process."""
    model_requests_per_minute: int | None = Field(None, ge=1)
    """Limit on model calls, in each process."""
    model_tokens_per_minute: int | None = Field(None, ge=1)
    """Limit on model tokens, in each process."""
    model_timeout_seconds: float = Field(120, gt=0)
    """The longest that one model call may take."""
    model_deadline_seconds: float = Field(600, gt=0)
    """The longest that a job may take once its turn has come. After that, the extractive result is used."""

    @property
    def jobs_at_once(self) -> int:
        """More than the calls, so that jobs being prepared or checked leave no call's place empty."""
        return self.model_concurrency + self.model_concurrency // 4
