"""The routes that read a session or give it an order."""

import threading
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic_core import to_json

from obsmem import commands
from obsmem.commands import READ_SECONDS, checked
from obsmem.context import Context, Format
from obsmem.server.access import for_tenants
from obsmem.server.parameters import SESSION_PATH, CallersBackend, Seconds, SessionName, TagParameters
from obsmem_processors.fields import fields_by_name
from obsmem_schemas.context import Snapshot, Usage
from obsmem_schemas.events import Command, DeadLetter
from obsmem_schemas.fields import Fields
from obsmem_schemas.http import NewNote
from obsmem_schemas.recall import Recalled, RecallQuery
from obsmem_schemas.search import MOST_RESULT_TOKENS, RESULT_TOKENS, SearchQuery, SearchResults

router = APIRouter()

recalling = threading.Semaphore(4)
"""However little a recall returns, it holds a whole original in memory."""

_Wait = Annotated[bool, Query(description="If false, answers as soon as the order is durable.")]
_Time = Annotated[str | None, Query(description="ISO 8601; UTC if it names no zone.")]


@router.get("/sessions")
@for_tenants("read")
def sessions(backend: CallersBackend, erased: bool = False, timeout: Seconds = READ_SECONDS) -> list[Usage]:
    """The counts of every session, by name. `erased` adds those that hold nothing."""
    return sorted((each for each in backend.usages(timeout) if each.events or erased), key=lambda each: each.session)


@router.get("/search", response_model_exclude_none=True)
@for_tenants("read")
def search(
    backend: CallersBackend,
    query: Annotated[str, Query(description="Plain words, with double quotes around a phrase.")] = "",
    sessions: Annotated[str, Query(description="A session's name, or a glob such as `prod/*`.")] = "*",
    max_tokens: Annotated[int, Query(ge=1, le=MOST_RESULT_TOKENS)] = RESULT_TOKENS,
    since: _Time = None,
    until: _Time = None,
    tool: str | None = None,
    thread: str | None = None,
    source: str | None = None,
    tag: TagParameters = None,
    timeout: Seconds = READ_SECONDS,
) -> SearchResults:
    """The best hits that fit `max_tokens`. With filters and no words, the entries that pass them."""
    filters = {"since": since, "until": until, "tool": tool, "thread": thread, "source": source, "tags": tag}
    return backend.search(
        checked(SearchQuery, query=query, sessions=sessions, max_tokens=max_tokens, **filters), timeout
    )


@router.get(f"{SESSION_PATH}/context", responses={200: {"content": {"text/plain": {}}}})
@for_tenants("read")
def context(
    backend: CallersBackend,
    session: SessionName,
    format: Format = "json",
    thread: Annotated[str | None, Query(description="Only this thread's part of the tail.")] = None,
    max_tokens: Annotated[int | None, Query(ge=1)] = None,
    note: Annotated[bool, Query(description="End a provider's format with today's date and the task.")] = False,
    cache: Annotated[bool | None, Query(description="Set cache markers. By default only Claude's are set.")] = None,
    timeout: Seconds = READ_SECONDS,
) -> Response:
    """What the agent sees, with all that this server has acknowledged. An unknown session is empty."""
    seen = Context(backend.snapshot(session, timeout), thread=thread, max_tokens=max_tokens)
    if format == "text":
        return Response(seen.text(), media_type="text/plain")
    return Response(
        to_json(seen.render(format, note=note, cache=cache), inf_nan_mode="strings"), media_type="application/json"
    )


@router.get(f"{SESSION_PATH}/snapshot", response_model_exclude_none=True)
@for_tenants("read")
def snapshot(backend: CallersBackend, session: SessionName, timeout: Seconds = READ_SECONDS) -> Snapshot:
    """The log, the tail and the counts, for clients that render a context themselves."""
    return backend.snapshot(session, timeout)


@router.get(f"{SESSION_PATH}/stats")
@for_tenants("read")
def stats(backend: CallersBackend, session: SessionName, timeout: Seconds = READ_SECONDS) -> Usage:
    return backend.usage(session, timeout)


@router.get(f"{SESSION_PATH}/fields")
@for_tenants("read")
def fields(backend: CallersBackend, session: SessionName, timeout: Seconds = READ_SECONDS) -> Fields:
    """The latest value of each extracted field, by extractor and field."""
    return fields_by_name(backend.snapshot(session, timeout).log.fields)


@router.get(f"{SESSION_PATH}/recall")
@for_tenants("read")
def recall(
    backend: CallersBackend,
    session: SessionName,
    entry: Annotated[int | None, Query(ge=1)] = None,
    lines: Annotated[str | None, Query(description="`A:B`, from 1 and both included.")] = None,
    path: Annotated[str | None, Query(description="A JSON pointer. `lines` then counts within its string.")] = None,
    grep: Annotated[str | None, Query(description="Text to look for, ignoring case and spacing.")] = None,
    summary: Annotated[bool, Query(description="Count and digest all the hits of `grep`.")] = False,
    since: _Time = None,
    until: _Time = None,
    tool: str | None = None,
    thread: str | None = None,
    source: str | None = None,
    tag: TagParameters = None,
    page: Annotated[int | None, Query(ge=1, description="Without a page, the whole text is returned.")] = None,
    timeout: Seconds = READ_SECONDS,
) -> Recalled:
    """An original, some of its lines, or the hits of a search."""
    filters = {"since": since, "until": until, "tool": tool, "thread": thread, "source": source, "tags": tag}
    query = checked(RecallQuery, entry=entry, lines=lines, path=path, grep=grep, summary=summary, page=page, **filters)
    with recalling:
        return backend.recall(session, query, timeout)


@router.post(f"{SESSION_PATH}/flush", status_code=204)
@for_tenants("write")
def flush(backend: CallersBackend, session: SessionName, wait: _Wait = True, timeout: Seconds = READ_SECONDS) -> None:
    """Observes the whole tail."""
    if wait:
        commands.flush(backend, session, timeout)
    else:
        backend.send([Command(session=session, action="flush")])


@router.post(f"{SESSION_PATH}/remember", status_code=204)
@for_tenants("write")
def remember(backend: CallersBackend, session: SessionName, note: NewNote) -> None:
    """Keeps a note word for word."""
    commands.remember(backend, session, note.text, note.replaces, note.until, note.by)


@router.delete(SESSION_PATH, status_code=204)
@for_tenants("write")
def forget(backend: CallersBackend, session: SessionName, wait: _Wait = True, timeout: Seconds = READ_SECONDS) -> None:
    """Erases the session's state, context and archive."""
    if wait:
        commands.forget(backend, session, timeout)
    else:
        backend.send([Command(session=session, action="forget")])


@router.post(f"{SESSION_PATH}/{{action}}", status_code=204)
@for_tenants("write")
def edit(
    backend: CallersBackend,
    session: SessionName,
    action: Literal["strike", "pin", "unpin"],
    observation: str,
    wait: _Wait = True,
) -> None:
    """Strikes a wrong observation, or pins one so that reflection keeps it. `observation` is its id."""
    if wait:
        commands.edit(backend, session, action, observation)
    else:
        backend.send([checked(Command, session=session, action=action, observation=observation)])


@router.get("/dead-letters")
@for_tenants("read")
def dead_letters(backend: CallersBackend) -> list[DeadLetter]:
    """The records that Kafka's intake could not take."""
    return backend.dead_letters()
