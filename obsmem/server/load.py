"""Bounds the work in flight, in requests and in bytes, and counts it."""

import asyncio
import time

from prometheus_client import Counter, Gauge, Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from obsmem.server.guard import is_public
from obsmem.server.problems import problem_of
from obsmem_schemas.errors import EventTooLarge, ObsmemError
from obsmem_schemas.http import Overloaded, SlowRequest

MOST_REQUESTS = 128
BODY_SECONDS = 120
# A stream has its own limit, and monitoring matters most under load.
_UNCOUNTED_PATHS = ("/v1/changes", "/metrics")

_ANSWERS = Counter("obsmem_http_requests", "Requests answered.", ["route", "status"])
_SECONDS = Histogram("obsmem_http_request_seconds", "Time until an answer starts.", ["route"])
_REQUESTS = Gauge("obsmem_http_requests_in_flight", "Requests being worked on.")
_BYTES = Gauge("obsmem_http_bytes_in_flight", "Bytes of the bodies being worked on.")


class Load:
    """It runs on one event loop, so its counts need no lock."""

    def __init__(self, app: ASGIApp, body_bytes: int) -> None:
        self._app = app
        self._body_bytes = body_bytes
        self._requests = self._bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or is_public(scope["path"]) or scope["path"] in _UNCOUNTED_PATHS:
            return await self._app(scope, receive, send)
        held = received = 0
        deadline = asyncio.get_running_loop().time() + BODY_SECONDS

        def hold(size: int) -> None:
            nonlocal held
            if size > self._body_bytes:
                raise EventTooLarge(f"the request is too large: a body may take {self._body_bytes:,} bytes")
            if size > held:
                if self._bytes + size - held > 2 * self._body_bytes:
                    raise Overloaded("the server is busy with other large requests; try again")
                self._count(0, size - held)
                held = size

        async def receive_bounded() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise SlowRequest(f"the body took more than {BODY_SECONDS} s to arrive") from None
            received += len(message.get("body", b""))
            hold(received)
            return message

        try:
            if self._requests >= MOST_REQUESTS:
                raise Overloaded(f"the server is busy with {MOST_REQUESTS} requests; try again")
            # Held in advance, so that large uploads cannot each get halfway and then all fail.
            hold(int(Headers(scope=scope).get("content-length", 0)))
        except ObsmemError as error:
            return await problem_of(error)(scope, receive, send)
        self._count(1, 0)
        try:
            await self._app(scope, receive_bounded, send)
        finally:
            self._count(-1, -held)

    def _count(self, requests: int, size: int) -> None:
        self._requests += requests
        self._bytes += size
        _REQUESTS.inc(requests)
        _BYTES.inc(size)


class Meter:
    """Labels by the route's name, never by the path, which holds a session."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.monotonic()

        def count(status: int) -> None:
            route = getattr(scope.get("route"), "name", "none")
            _ANSWERS.labels(route, status).inc()
            _SECONDS.labels(route).observe(time.monotonic() - start)

        async def send_counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                count(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, send_counted)
        except Exception:
            count(500)
            raise
