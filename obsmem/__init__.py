"""Observational memory for agents with high-volume tool outputs."""

from obsmem.async_memory import AsyncMemory
from obsmem.context import Context, ContextTooLarge
from obsmem.memory import Memory
from obsmem_processors.digest import register_digester
from obsmem_processors.providers import UnreadAttachmentWarning
from obsmem_schemas.documents import Card
from obsmem_schemas.errors import (
    Forbidden,
    InvalidEvent,
    InvalidRequest,
    NotFound,
    ObsmemError,
    Timeout,
    Unavailable,
    UnreadableFile,
)
from obsmem_schemas.fields import Extracted
from obsmem_schemas.search import Hit, SearchResults

__all__ = [
    "AsyncMemory",
    "Card",
    "Context",
    "ContextTooLarge",
    "Extracted",
    "Forbidden",
    "Hit",
    "InvalidEvent",
    "InvalidRequest",
    "Memory",
    "NotFound",
    "ObsmemError",
    "SearchResults",
    "Timeout",
    "Unavailable",
    "UnreadAttachmentWarning",
    "UnreadableFile",
    "register_digester",
]
