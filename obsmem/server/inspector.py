"""Serves the inspector page, and the one thing that it needs beyond the API. That route is not public."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, FastAPI, Query
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import Field, Json

from obsmem.commands import READ_SECONDS, checked, session_name
from obsmem.server import sources
from obsmem.server.access import for_tenants
from obsmem.server.parameters import Sessions
from obsmem.server.sessions import recalling
from obsmem_schemas.base import Value
from obsmem_schemas.findings import Span
from obsmem_schemas.recall import RecallQuery

_router = APIRouter(include_in_schema=False)
_ASSETS = Path(__file__).with_name("assets")
_Offset = Annotated[int | None, Query(ge=0)]


class _Place(Span):
    line: Annotated[int, Field(ge=1, le=10**9)] | None = None
    last_line: Annotated[int, Field(ge=1, le=10**9)] | None = None


class _Spans(Value):
    spans: Json[Annotated[list[_Place], Field(max_length=50)]]


class Page(Value):
    pieces: list[str]
    """Every second one is marked."""
    first_line: int
    lines: int
    start: int
    end: int
    size: int
    matches: int
    share_found: float
    focus: int | None
    """Which of this page's marked pieces was asked for."""
    path: str | None
    """The JSON string whose lines these are, if they are not the original's own."""


def add_inspector(app: FastAPI) -> None:
    app.include_router(_router)
    app.mount("/assets", StaticFiles(directory=_ASSETS), name="assets")


@_router.get("/")
async def inspector() -> FileResponse:
    return FileResponse(_ASSETS / "index.html")


@_router.get("/inspector/original")
@for_tenants("read")
def original(
    backend: Sessions,
    session: str,
    entry: Annotated[int, Query(ge=1)],
    find: Annotated[str, Query(max_length=2_000)] = "",
    spans: Annotated[str, Query(max_length=20_000)] = "[]",
    line: Annotated[int | None, Query(ge=1, le=10**9)] = None,
    match: Annotated[int, Query(ge=0)] = 0,
    start: _Offset = None,
    end: _Offset = None,
) -> Page:
    """The page from `start`, until `end`, or around the `match`th of the entry's `spans`.

    Without spans it is around a match for `find`. `line` narrows either to one line.
    """
    with recalling:
        text = backend.recall(session_name(session), RecallQuery(entry=entry), READ_SECONDS).text
        path = None
        if placed := checked(_Spans, spans=spans).spans:
            shown = placed[match % len(placed)]
            text, matches = sources.opened(text, placed, shown)
            path = sources.string_path(shown)
            if line:
                matches = [sources.line_extent(text, line)]
        else:
            text = sources.with_line_feeds(text)
            within = sources.line_extent(text, line) if line else (0, len(text))
            matches = sources.matching_lines(text, find, within) or ([within] if line else [])
    focus = None
    if start is not None:
        page = sources.page_from(text, min(start, len(text)))
    elif end is not None:
        page = sources.page_until(text, min(end, len(text)))
    else:
        wanted = matches[match % len(matches)] if matches else (0, 0)
        page = sources.page_around(text, wanted)
        focus = len(sources.pieces(text, (page[0], wanted[0]), matches)) // 2
    return Page(
        pieces=sources.pieces(text, page, matches),
        first_line=text.count("\n", 0, page[0]) + 1,
        lines=text.count("\n") + (not text.endswith("\n")),
        start=page[0],
        end=page[1],
        size=len(text),
        matches=len(matches),
        share_found=sources.share_found(text, find, matches),
        focus=focus,
        path=path,
    )
