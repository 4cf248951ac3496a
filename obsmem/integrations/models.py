"""How models differ in what a request may hold."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Traits:
    binds_thinking: bool = False
    """It signs its thinking together with the whole request, so a note that is there only once costs it that."""
    cache_markers: Literal["anthropic", "openai"] | None = None
    """Whose markers it takes. Without any, its provider caches the longest prefix by itself."""


# The first row to match a model's name or provider counts. A host may put its own words around a name.
_MODELS = (
    (r"claude|(?:^|[./])anthropic\b", Traits(binds_thinking=True, cache_markers="anthropic")),
    (r"\bgpt-(?:5\.(?:[6-9]|\d\d)|[6-9])\b", Traits(cache_markers="openai")),
)
_NAMING_ATTRIBUTES = ("model", "model_name", "model_id", "base_model_id", "provider")


def traits(model: object) -> Traits:
    """`model` is a name, or a framework's model object."""
    given = (model, *(getattr(model, attribute, None) for attribute in _NAMING_ATTRIBUTES))
    names = [name.lower() for name in given if isinstance(name, str)]
    return next((row for pattern, row in _MODELS if any(re.search(pattern, name) for name in names)), Traits())
