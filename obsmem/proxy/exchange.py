"""Answers one request: asks the provider, passes its answer on as it comes, and has the memory told."""

import json
import traceback
from collections.abc import Callable
from functools import partial
from typing import TypeVar
from urllib.parse import quote

import aiohttp
import structlog
from anyio import CapacityLimiter, fail_after, to_thread
from prometheus_client import Counter

from obsmem.commands import READ_SECONDS
from obsmem.context import ContextTooLarge
from obsmem.proxy.api import Api, total
from obsmem.proxy.client import Client
from obsmem.proxy.events import DONE, read_server_events, write_event
from obsmem.proxy.rounds import Rounds
from obsmem.proxy.upstream import Ask, pieces
from obsmem_processors.json_data import compact_bytes
from obsmem_processors.providers.parts import Json
from obsmem_schemas.errors import InvalidEvent, InvalidRequest, ObsmemError

log = structlog.get_logger()
_T = TypeVar("_T")
_UNREADABLE = (ValueError, KeyError, TypeError, AttributeError, IndexError)

_REQUESTS = Counter("obsmem_proxy_requests", "Requests to the proxy, by the memory's part in them.", ["api", "memory"])


class Exchange:
    def __init__(
        self, api: Api, request: Json, body: bytes, rounds: Rounds, threads: CapacityLimiter, wait_seconds: float
    ) -> None:
        self._api = api
        self._request = request
        self._unchanged = body
        self._rounds = rounds
        self._threads = threads
        self._wait_seconds = wait_seconds
        self._relay = api.relay(request, rounds.tool.name)
        self._usages: list[Json | None] = []
        self._memory = "used"
        self._whole = b""

    async def run(self, ask: Ask, client: Client) -> None:
        try:
            body: bytes | None = await self._remember(self._rounds.first, may_refuse=True)
        except ContextTooLarge as error:
            return await self._fail(client, self._api.error(400, f"{error}; the setting is proxy_max_tokens"), 400)
        except (InvalidEvent, InvalidRequest) as error:
            return await self._fail(client, self._api.error(400, str(error)), 400)
        try:
            while True:
                if body is None:
                    self._memory, body = "unavailable", self._unchanged
                async with ask(body) as answer:
                    reply = await self._take(answer, client)
                if reply is None:
                    return None
                self._usages.append(reply.get("usage"))
                if self._memory == "unavailable" or not self._rounds.goes_on(reply):
                    return await self._finish(reply, answer, client)
                if client.has_begun:
                    await client.write(b"".join(map(write_event, self._relay.pause())))
                body = await self._remember(
                    partial(self._rounds.next, reply, was_streamed=client.has_begun), recalls=True
                )
        except (aiohttp.ClientError, TimeoutError) as error:
            await self._fail(client, self._api.unreachable(error), 502)
        finally:
            _REQUESTS.labels(self._api.format, self._memory).inc()

    async def _take(self, answer: aiohttp.ClientResponse, client: Client) -> Json | None:
        """The model's whole reply. None if there is none, in which case the client has had its answer."""
        if not client.has_begun and (answer.status != 200 or self._memory == "unavailable"):
            await client.copy(answer, self._headers())
            return None
        if answer.status == 200 and answer.content_type == "text/event-stream":
            return await self._stream(answer, client)
        self._whole = b"".join([piece async for piece in pieces(answer)])
        if client.has_begun:
            await self._fail(client, self._error_in(self._whole, answer.status), answer.status)
            return None
        try:
            reply: Json = json.loads(self._whole)
            self._api.calls(reply)
        except _UNREADABLE:
            reply = {}
        if not reply or reply.get("error"):
            await client.answer(answer, self._headers(), self._whole)
            return None
        return reply

    async def _stream(self, answer: aiohttp.ClientResponse, client: Client) -> Json | None:
        if not client.has_begun:
            await client.begin(answer, self._headers())
        self._relay.begin()
        has_failed = False
        async for events in read_server_events(pieces(answer)):
            shown = []
            for written, data in events:
                if data == DONE:
                    self._relay.is_done = True
                    continue
                try:
                    event = json.loads(data)
                    has_failed |= bool(event.get("error")) or event.get("type") in ("error", "response.failed")
                    shown += [written if each is event else write_event(each) for each in self._relay.take(event)]
                except _UNREADABLE:
                    shown.append(written)  # A comment that keeps the connection open, or nothing that is known here.
            await client.write(b"".join(shown))
        if has_failed:
            await client.end()
        elif (reply := self._relay.reply()) is not None:
            return reply
        else:
            await self._fail(client, self._api.error(502, "the provider's stream ended before its reply did"), 502)
        return None

    async def _finish(self, reply: Json, answer: aiohttp.ClientResponse, client: Client) -> None:
        """The end waits for the memory, so that the client's next request finds the reply there."""
        if self._memory == "used":
            recalls = any(call.name == self._rounds.tool.name for call in self._api.calls(reply))
            if await self._remember(partial(self._rounds.finish, reply), recalls=recalls) is None:
                self._memory = "unrecorded"
        shown = (
            reply if self._memory == "unavailable" else self._api.shown(self._request, reply, self._rounds.tool.name)
        )
        if len(self._usages) > 1 and (usage := total(self._usages)):
            shown = shown | {"usage": usage}
        if client.has_begun:
            done = b"data: %s\n\n" % DONE if self._relay.is_done else b""
            await client.end(b"".join(map(write_event, self._relay.end(shown))) + done)
        else:
            await client.answer(answer, self._headers(), self._whole if shown == reply else compact_bytes(shown))

    async def _remember(self, work: Callable[[], _T], *, may_refuse: bool = False, recalls: bool = False) -> _T | None:
        """None if the memory failed or took too long, which must never cost the client its answer."""
        try:
            with fail_after(self._wait_seconds + recalls * READ_SECONDS):
                return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=self._threads)
        except Exception as error:
            if may_refuse and isinstance(error, InvalidEvent | InvalidRequest):
                raise
            log.warning("the proxy goes on without the memory", cause=_cause(error))
            return None

    async def _fail(self, client: Client, error: Json, status: int) -> None:
        if client.has_begun:
            await client.end(write_event(self._relay.failure(error)))
        else:
            await client.refuse(status, error, self._headers() if status >= 500 else [])

    def _error_in(self, body: bytes, status: int) -> Json:
        try:
            return {"error": dict(json.loads(body)["error"])}
        except _UNREADABLE:
            return self._api.error(502, f"after a recall, the provider answered {status} and no stream")

    def _headers(self) -> list[tuple[bytes, bytes]]:
        thread = self._rounds.conversation.thread if self._memory != "unavailable" else None
        named = [(b"x-obsmem-thread", quote(thread, "@/").encode())] if thread else []
        return [(b"x-obsmem-memory", self._memory.encode()), *named]


def _cause(error: Exception) -> str:
    """The text of an unexpected error may quote the request, so only its place is told."""
    if isinstance(error, ObsmemError):
        return str(error)
    if isinstance(error, TimeoutError):
        return "it took longer than proxy_wait_seconds"
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {place.filename}:{place.lineno}"
