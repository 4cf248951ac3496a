"""Observational memory for agents with high-volume tool outputs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from obsmem.arguments import MemorySettings
    from obsmem.async_memory import AsyncMemory
    from obsmem.context import Context, ContextTooLarge
    from obsmem.memory import Memory
    from obsmem.results import AnthropicRequest, ChatMessage, ContextDict, ResponsesItem
    from obsmem_processors.digest import register_digester
    from obsmem_processors.providers import UnreadAttachmentWarning
    from obsmem_schemas.context import Usage
    from obsmem_schemas.documents import Card
    from obsmem_schemas.entries import Entry
    from obsmem_schemas.errors import (
        Conflict,
        Forbidden,
        InvalidEvent,
        InvalidRequest,
        NotFound,
        ObsmemError,
        Timeout,
        Unavailable,
        UnreadableFile,
    )
    from obsmem_schemas.events import Saw
    from obsmem_schemas.feed import FeedItem
    from obsmem_schemas.fields import Extracted, Fields
    from obsmem_schemas.observations import Block, Observation
    from obsmem_schemas.recall import Recalled
    from obsmem_schemas.search import Hit, SearchResults
    from obsmem_schemas.subjects import OpenSubject
    from obsmem_schemas.transfer import Transferred

__all__ = [
    "AnthropicRequest",
    "AsyncMemory",
    "Block",
    "Card",
    "ChatMessage",
    "Conflict",
    "Context",
    "ContextDict",
    "ContextTooLarge",
    "Entry",
    "Extracted",
    "FeedItem",
    "Fields",
    "Forbidden",
    "Hit",
    "InvalidEvent",
    "InvalidRequest",
    "Memory",
    "MemorySettings",
    "NotFound",
    "Observation",
    "ObsmemError",
    "OpenSubject",
    "Recalled",
    "ResponsesItem",
    "Saw",
    "SearchResults",
    "Timeout",
    "Transferred",
    "Unavailable",
    "UnreadAttachmentWarning",
    "UnreadableFile",
    "Usage",
    "register_digester",
]

_MODULES = (
    "obsmem_schemas.context",
    "obsmem_schemas.documents",
    "obsmem_schemas.errors",
    "obsmem_schemas.events",
    "obsmem_schemas.feed",
    "obsmem_schemas.fields",
    "obsmem_schemas.observations",
    "obsmem_schemas.recall",
    "obsmem_schemas.search",
    "obsmem_schemas.transfer",
    "obsmem.arguments",
    "obsmem.results",
    "obsmem.async_memory",
    "obsmem.context",
    "obsmem.memory",
    "obsmem_processors.digest",
    "obsmem_processors.providers",
)

if not TYPE_CHECKING:  # Or a misspelt name would pass for Any.

    def __getattr__(name: str) -> Any:
        """Each name is loaded when it is first asked for, since every command imports this package."""
        if name not in __all__:
            raise AttributeError(f"module 'obsmem' has no attribute {name!r}")
        return next(getattr(module, name) for module in map(import_module, _MODULES) if hasattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
