"""Serves the inspector page, and what it needs beyond the API. Those routes are not public."""

import glob
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from fastapi import APIRouter, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from obsmem.commands import READ_SECONDS, checked, session_name
from obsmem.server import source_pages
from obsmem.server.access import for_tenants
from obsmem.server.parameters import Caller, CallersBackend
from obsmem.server.sessions import recalling
from obsmem.server.timelines import Timeline, timelines
from obsmem_schemas.base import Value
from obsmem_schemas.context import Moment, Usage
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import Observation
from obsmem_schemas.recall import OccurrenceQuery, Occurrences
from obsmem_schemas.search import Hit, SearchQuery
from obsmem_schemas.tenants import Tenant

_router = APIRouter()
_ASSETS = Path(__file__).with_name("assets")
_LISTING_TOKENS = 20_000


class Names(Value):
    threads: set[str]
    tools: set[str]


class Overview(Value):
    usage: Usage
    version: int
    """Of the log."""
    observations: list[Observation]
    pinned: tuple[str, ...]
    history: tuple[Moment, ...]
    tail_entries: int
    timelines: list[Timeline]
    names: Names


def add_inspector(app: FastAPI) -> None:
    app.add_api_route("/", _page, include_in_schema=False)
    for router in (_router, source_pages.router):
        app.include_router(router, prefix="/inspector", include_in_schema=False)
    app.mount("/assets", StaticFiles(directory=_ASSETS), name="assets")


async def _page() -> FileResponse:
    return FileResponse(_ASSETS / "index.html")


@_router.get("/tenant")
@for_tenants("read")
async def tenant(caller: Caller) -> Tenant | None:
    """What the caller's own token allows. None for the administrator."""
    return caller.tenant


@_router.get("/overview", response_model_exclude_none=True)
@for_tenants("read")
def overview(backend: CallersBackend, session: str) -> Overview:
    snapshot = backend.snapshot(session_name(session), READ_SECONDS)
    log = snapshot.log
    lines = [line for block in log.blocks for line in block.observations]
    return Overview(
        usage=snapshot.usage,
        version=log.version,
        observations=lines,
        pinned=log.pinned,
        history=log.history,
        tail_entries=len(snapshot.tail),
        timelines=timelines(snapshot, datetime.now(UTC)),
        names=_names_in([*lines, *snapshot.tail]),
    )


@_router.get("/names")
@for_tenants("read")
def names(backend: CallersBackend, session: str) -> Names:
    """From the search index, which also has the threads and tools of which the log kept no line."""
    listing = SearchQuery(sessions=glob.escape(session_name(session)), max_tokens=_LISTING_TOKENS)
    return _names_in(backend.search(listing, READ_SECONDS).hits)


def _names_in(items: Sequence[Observation | Entry | Hit]) -> Names:
    return Names(
        threads={each.thread for each in items if each.thread}, tools={each.tool for each in items if each.tool}
    )


@_router.get("/occurrences")
@for_tenants("read")
def occurrences(backend: CallersBackend, session: str, grep: str, tool: str | None = None) -> Occurrences:
    with recalling:
        found = backend.recall(session_name(session), checked(OccurrenceQuery, grep=grep, tool=tool), READ_SECONDS)
    assert isinstance(found, Occurrences)
    return found
