"""What a request carries besides the context, such as the agent's own system prompt and its tools."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self
from zlib import crc32

from pydantic_core import to_json, to_jsonable_python

from obsmem_processors.providers.holes import CACHE_MARKERS
from obsmem_processors.tokens import FRAME_TOKENS, count_tokens

MOST_MARKERS = 4
_PROMPTS = ("system", "instructions")


@dataclass(frozen=True, slots=True)
class Beside:
    tokens: int = 0
    markers: int = MOST_MARKERS
    """How many cache markers are left for the context."""
    end_marker: Mapping[str, Any] | None = None
    """The request's own `cache_control`, which marks the end of its messages."""
    has_prompt: bool = False
    fingerprint: int = 0

    @classmethod
    def of(cls, rest: Mapping[str, Any]) -> Self:
        """Raises ValueError if `rest` cannot be written as JSON."""
        markers: list[str] = []
        plain = _unmarked(to_jsonable_python({key: each for key, each in rest.items() if each}), markers)
        texts = [each if isinstance(each, str) else to_json(each).decode() for each in plain.values()]
        end_marker = rest.get("cache_control")
        return cls(
            tokens=sum(map(_cost, texts)),
            markers=max(0, MOST_MARKERS - len(markers)),
            end_marker=end_marker if isinstance(end_marker, Mapping) else None,
            has_prompt=any(key in plain for key in _PROMPTS),
            fingerprint=crc32("\0".join(sorted(texts)).encode()),
        )


def _unmarked(value: Any, markers: list[str]) -> Any:
    """The value without its cache markers, which may move without changing the prefix. They go into `markers`."""
    if isinstance(value, list):
        return [_unmarked(each, markers) for each in value]
    if not isinstance(value, dict):
        return value
    markers += (key for key in CACHE_MARKERS if value.get(key))
    # A tool's parameter may have a marker's name.
    return {
        key: each if key == "properties" else _unmarked(each, markers)
        for key, each in value.items()
        if key not in CACHE_MARKERS
    }


@lru_cache(maxsize=64)
def _cost(text: str) -> int:
    return count_tokens(text) + FRAME_TOKENS
