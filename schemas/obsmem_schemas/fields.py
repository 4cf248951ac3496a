"""The user's own fields, which a model extracts from the stream."""

from pydantic import JsonValue

from obsmem_schemas.base import Value
from obsmem_schemas.events import Time
from obsmem_schemas.findings import Span


class Extracted(Value):
    """The latest value of one field of one extractor."""

    extractor: str
    field: str
    value: JsonValue = None
    """None while no entry has given it, and then so is all that follows."""
    quote: str | None = None
    """The words that give it."""
    span: Span | None = None
    time: Time | None = None
    source: str | None = None
    """The `source` of its entry, such as a document's name."""


Fields = dict[str, dict[str, Extracted]]
"""By extractor, then by field."""
