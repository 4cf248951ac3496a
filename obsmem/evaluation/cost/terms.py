"""What the simulation assumes."""

from pydantic import Field

from obsmem_schemas.base import Value

_REPLY_TOKENS = 8_000


class Assumptions(Value):
    window_tokens: int = Field(200_000, ge=1_000, le=100_000_000)
    input_price: float = Field(3.0, gt=0, le=10**6)
    """Dollars for a million of the agent's input tokens. The other prices are multiples."""
    read_price: float = Field(0.1, ge=0, le=1_000)
    write_price: float = Field(1.25, ge=0, le=1_000)
    output_price: float = Field(5.0, ge=0, le=1_000)
    observer_price: float = Field(0.1, ge=0, le=1_000)
    """Of the Observer's and the Reflector's tokens, as a multiple of the agent's."""
    cache_seconds: float = Field(300, ge=0)
    retrieval_tokens: int = Field(8_000, ge=0)
    cut_tokens: int | None = Field(None, ge=1)
    """The baselines cut every tool output to this. By default they cut only what cannot fit the window."""

    @property
    def prompt_tokens(self) -> int:
        """The most that a prompt may take, since the reply needs room too."""
        return self.window_tokens - min(_REPLY_TOKENS, self.window_tokens // 10)
