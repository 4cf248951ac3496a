"""The route that reads the feed."""

from typing import Annotated

from fastapi import APIRouter, Query

from obsmem.commands import READ_SECONDS, checked
from obsmem.server.access import for_tenants
from obsmem.server.parameters import CallersBackend, Seconds
from obsmem_schemas.feed import PAGE_ITEMS, FeedPage, FeedQuery

router = APIRouter()

Glob = Annotated[str, Query(description="A session's name, or a glob such as `prod/*`.")]


@router.get("/feed", response_model_exclude_none=True)
@for_tenants("read")
def feed(
    backend: CallersBackend,
    sessions: Glob = "*",
    after: Annotated[str | None, Query(description="The `cursor` of a page or an item.")] = None,
    limit: Annotated[int, Query(ge=1, le=PAGE_ITEMS)] = PAGE_ITEMS,
    timeout: Seconds = READ_SECONDS,
) -> FeedPage:
    """One page of new observations, states, cards, fields and erasures, oldest first within each session."""
    return backend.feed(checked(FeedQuery, sessions=sessions, after=after, limit=limit), timeout)
