"""The stream of changes. One watch on the backend serves every subscriber."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Annotated

import structlog
from fastapi import APIRouter, Depends, Request
from fastapi.responses import StreamingResponse

from obsmem.server.access import Access, for_tenants
from obsmem.server.parameters import Caller, NameParameter
from obsmem_schemas.context import Usage
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.http import Overloaded
from obsmem_streams.backend import Backend

log = structlog.get_logger()
router = APIRouter()

MOST_SUBSCRIBERS = 1_000
_ALIVE = ": alive\n\n"


@dataclass(eq=False)
class Subscriber:
    access: Access
    session: str | None
    unsent: dict[str, str] = field(default_factory=dict)
    """The newest change of each session, so that a slow reader makes nothing pile up."""
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    ended: bool = False

    async def stream(self) -> AsyncIterator[str]:
        yield _ALIVE
        while not self.ended:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.woken.wait(), 1)
            self.woken.clear()
            changes, self.unsent = self.unsent, {}
            yield "".join(changes.values()) or _ALIVE


class Changes:
    """It watches only while someone subscribes."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._subscribers: set[Subscriber] = set()
        self._watching: asyncio.Task[None] | None = None
        self._listening = False

    async def subscribe(self, access: Access, session: str | None) -> Subscriber:
        """Returns once no change can be missed."""
        if len(self._subscribers) >= MOST_SUBSCRIBERS:
            raise Overloaded(f"the server has {MOST_SUBSCRIBERS:,} subscribers already")
        if access.tenant and 2 * sum(each.access == access for each in self._subscribers) >= MOST_SUBSCRIBERS:
            raise Overloaded(f"a tenant may have {MOST_SUBSCRIBERS // 2:,} subscribers")
        self._subscribers.add(subscriber := Subscriber(access, session))
        if self._watching is None or self._watching.done():
            self._listening = False
            self._watching = asyncio.create_task(self._watch())
        if not self._listening:
            await subscriber.woken.wait()
            subscriber.woken.clear()
        if subscriber.ended:
            raise Unavailable("the server cannot follow changes now; its log has the cause")
        return subscriber

    def unsubscribe(self, subscriber: Subscriber) -> None:
        self._subscribers.discard(subscriber)

    def end_streams(self) -> None:
        while self._subscribers:
            subscriber = self._subscribers.pop()
            subscriber.ended = True
            subscriber.woken.set()

    async def close(self) -> None:
        self.end_streams()
        if self._watching:
            await self._watching

    async def _watch(self) -> None:
        try:
            with closing(self._backend.watch(None)) as watch:
                while self._subscribers and (usages := await asyncio.to_thread(next, watch, None)) is not None:
                    self._publish(usages)
        except Exception as error:
            log.warning("cannot follow changes", cause=str(error))
        self.end_streams()  # Better than a silent gap: clients connect again, and read afresh.

    def _publish(self, usages: list[Usage]) -> None:
        # In ASCII, since some readers take U+2028 and the like for the end of a line.
        changes = {each.session: f"data: {json.dumps(each.model_dump(mode='json'))}\n\n" for each in usages}
        for subscriber in self._subscribers:
            if subscriber.session is None:
                subscriber.unsent |= {name: each for name, each in changes.items() if subscriber.access.covers(name)}
            elif subscriber.session in changes:
                subscriber.unsent[subscriber.session] = changes[subscriber.session]
            if subscriber.unsent or not self._listening:
                subscriber.woken.set()
        self._listening = True


async def _subscriber(request: Request, caller: Caller, session: NameParameter = None) -> AsyncIterator[Subscriber]:
    if session:
        caller.check(session)
    source: Changes = request.app.state.changes
    subscriber = await source.subscribe(caller, session)
    try:
        yield subscriber
    finally:
        source.unsubscribe(subscriber)


@router.get("/changes", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
@for_tenants("read")
async def changes(subscriber: Annotated[Subscriber, Depends(_subscriber)]) -> StreamingResponse:
    """Server-sent events: a session's counts whenever it, or any, changes. A comment marks each quiet second."""
    return StreamingResponse(subscriber.stream(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
