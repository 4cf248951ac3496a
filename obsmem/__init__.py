"""Observational memory for agents with high-volume tool outputs."""

from obsmem.async_memory import AsyncMemory
from obsmem.context import Context, ContextTooLarge
from obsmem.memory import Memory
from obsmem_processors.digest import register_digester
from obsmem_processors.providers import UnreadAttachmentWarning
from obsmem_schemas.documents import Card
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
from obsmem_schemas.feed import FeedItem
from obsmem_schemas.fields import Extracted
from obsmem_schemas.search import Hit, SearchResults
from obsmem_schemas.transfer import Transferred

__all__ = [
    "AsyncMemory",
    "Card",
    "Conflict",
    "Context",
    "ContextTooLarge",
    "Extracted",
    "FeedItem",
    "Forbidden",
    "Hit",
    "InvalidEvent",
    "InvalidRequest",
    "Memory",
    "NotFound",
    "ObsmemError",
    "SearchResults",
    "Timeout",
    "Transferred",
    "Unavailable",
    "UnreadAttachmentWarning",
    "UnreadableFile",
    "register_digester",
]
