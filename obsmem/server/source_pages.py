"""The route by which the inspector shows an original, a page at a time."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field, Json

from obsmem.commands import READ_SECONDS, checked, session_name
from obsmem.server import sources
from obsmem.server.access import for_tenants
from obsmem.server.parameters import CallersBackend
from obsmem.server.sessions import recalling
from obsmem_schemas.base import Value
from obsmem_schemas.findings import Span
from obsmem_schemas.recall import RecallQuery

router = APIRouter()
_Offset = Annotated[int | None, Query(ge=0)]


class _Place(Span):
    line: Annotated[int, Field(ge=1, le=10**9)] | None = None
    last_line: Annotated[int, Field(ge=1, le=10**9)] | None = None


class _Spans(Value):
    spans: Json[Annotated[list[_Place], Field(max_length=50)]]


class Page(Value):
    about: str | None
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


@router.get("/original")
@for_tenants("read")
def original(
    backend: CallersBackend,
    session: str,
    entry: Annotated[int, Query(ge=1)],
    spans: Annotated[str, Query(max_length=20_000)] = "[]",
    repeats: bool = False,
    grep: Annotated[str, Query(max_length=1_000)] = "",
    find: Annotated[str, Query(max_length=2_000)] = "",
    line: Annotated[int | None, Query(ge=1, le=10**9)] = None,
    match: Annotated[int, Query(ge=0)] = 0,
    start: _Offset = None,
    end: _Offset = None,
) -> Page:
    """The page from `start`, until `end`, or around a match.

    The matches are the `line`; or else the `spans`, then their `repeats`; or the occurrences of `grep`; or the lines
    that are most like `find`.
    """
    with recalling:
        recalled = backend.recall(session_name(session), RecallQuery(entry=entry), READ_SECONDS)
        path = None
        if placed := checked(_Spans, spans=spans).spans:
            shown = placed[match if match < len(placed) else 0]
            text, matches = sources.opened(recalled.text, placed, shown)
            path = sources.string_path(shown)
            if repeats and all(sources.string_path(each) == path for each in placed):
                matches = list(dict.fromkeys([*matches, *sources.repeats(text, matches[0])]))
        else:
            text = sources.with_line_feeds(recalled.text)
            matches = sources.extents_of(text, grep) if grep.strip() else sources.matching_lines(text, find)
        if line:
            matches = [sources.line_extent(text, line)]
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
        about=recalled.about,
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
