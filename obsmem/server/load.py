"""Bounds the work in flight, in requests and in bytes, and counts it."""

import asyncio
import collections
import math
import time

from prometheus_client import Counter, Gauge, Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from obsmem.server.callers import PROXY_PATHS
from obsmem.server.guard import is_public
from obsmem.server.problems import problem_of
from obsmem.server.quotas import RequestRates
from obsmem_schemas.errors import EventTooLarge, ObsmemError
from obsmem_schemas.http import Overloaded, SlowRequest

MOST_REQUESTS = 128
MOST_PROXIED = 512
BODY_SECONDS = 120
STALL_SECONDS = 15
IMPORT_BYTES = 4 * 1024**3
_IMPORT_PATH = "/v1/import"
_SMALL_SHARE = 64
"""A body of this share of the largest is never refused for others' bytes. The limit on requests bounds them all."""
# A stream has its own limit, and monitoring matters most under load.
_UNCOUNTED_PATHS = ("/v1/changes", "/metrics")

_ANSWERS = Counter("obsmem_http_requests", "Requests answered.", ["route", "status"])
_SECONDS = Histogram("obsmem_http_request_seconds", "Time until an answer starts.", ["route"])
_REQUESTS = Gauge("obsmem_http_requests_in_flight", "Requests being worked on.")
_BYTES = Gauge("obsmem_http_bytes_in_flight", "Bytes of the bodies being worked on.")


class _Budget:
    """No tenant may take more than half of it."""

    def __init__(self, most: int, gauge: Gauge) -> None:
        self._most = most
        self._gauge = gauge
        self._taken = 0
        self._taken_by = collections.Counter[str | None]()

    def has_room(self, tenant: str | None, amount: int) -> bool:
        is_fair = tenant is None or 2 * (self._taken_by[tenant] + amount) <= self._most
        return is_fair and self._taken + amount <= self._most

    def take(self, tenant: str | None, amount: int) -> None:
        self._taken += amount
        self._taken_by[tenant] += amount
        self._gauge.inc(amount)


class Upload:
    """One request's body. It is charged for the bytes that have come, so one that stalls holds only those."""

    def __init__(self, receive: Receive, budget: _Budget | None, tenant: str | None, most_bytes: int) -> None:
        """A body with no budget goes to disk as it comes, and may take as long as it keeps coming."""
        self._receive, self._budget, self._tenant, self._most_bytes = receive, budget, tenant, most_bytes
        self._deadline = asyncio.get_running_loop().time() + BODY_SECONDS if budget else math.inf
        self._received = self._held = 0
        self._is_whole = False

    async def receive(self) -> Message:
        if self._is_whole:  # A response that streams is listening for the client to leave.
            return await self._receive()
        try:
            async with asyncio.timeout_at(min(self._deadline, asyncio.get_running_loop().time() + STALL_SECONDS)):
                message = await self._receive()
        except TimeoutError:
            raise SlowRequest(f"the body paused for {STALL_SECONDS} s, or took over {BODY_SECONDS} s") from None
        self._is_whole = not message.get("more_body")
        self._received += len(message.get("body", b""))
        self.grow_to(self._received)
        return message

    def check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise EventTooLarge(f"the request is too large: a body may take {self._most_bytes:,} bytes")

    def grow_to(self, size: int) -> None:
        self.check_size(size)
        if self._budget and (more := size - self._held) > 0:
            if size > self._most_bytes // _SMALL_SHARE and not self._budget.has_room(self._tenant, more):
                self.release()  # At once, or the others would run out too, each halfway.
                raise Overloaded("the server is busy with other large requests; try again")
            self._budget.take(self._tenant, more)
            self._held = size

    def release(self) -> None:
        if self._budget:
            self._budget.take(self._tenant, -self._held)
        self._held = 0


class Load:
    """It runs on one event loop, so its counts need no lock."""

    def __init__(self, app: ASGIApp, body_bytes: int) -> None:
        self._app = app
        self._body_bytes = body_bytes
        self._rates = RequestRates()
        # A proxied call stays open for minutes, so those have budgets of their own.
        self._own, self._proxied = (
            (_Budget(most, _REQUESTS), _Budget(2 * body_bytes, _BYTES)) for most in (MOST_REQUESTS, MOST_PROXIED)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or is_public(scope["path"]):
            return await self._app(scope, receive, send)
        tenant = scope["state"]["access"].tenant
        name, count = tenant and tenant.name, int(scope["path"] not in _UNCOUNTED_PATHS)
        requests, body_budget = self._proxied if scope["path"].startswith(PROXY_PATHS) else self._own
        if scope["path"] == _IMPORT_PATH:
            upload = Upload(receive, None, name, IMPORT_BYTES)
        else:
            upload = Upload(receive, body_budget, name, self._body_bytes)
        scope["state"]["upload"] = upload
        try:
            if not requests.has_room(name, count):
                raise Overloaded("the server is busy with too many requests; try again")
            if tenant:
                self._rates.take(tenant)
            upload.check_size(int(Headers(scope=scope).get("content-length", 0)))
        except ObsmemError as error:
            return await problem_of(error)(scope, receive, send)
        requests.take(name, count)
        try:
            await self._app(scope, upload.receive, send)
        finally:
            requests.take(name, -count)
            upload.release()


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
