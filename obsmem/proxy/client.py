"""The caller's end of a proxied request."""

from collections.abc import Awaitable, Callable

import aiohttp
from anyio import create_task_group
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from obsmem.proxy.upstream import Headers, passed_on, pieces
from obsmem_processors.json_data import compact_bytes
from obsmem_processors.providers.parts import Json


class Client:
    def __init__(self, send: Send) -> None:
        self._send = send
        self.has_begun = False

    async def begin(self, answer: aiohttp.ClientResponse, own: Headers) -> None:
        """Starts the answer, with the provider's status and headers."""
        await self._start(answer.status, passed_on(answer.raw_headers) + own)

    async def write(self, piece: bytes) -> None:
        if piece:
            await self._send({"type": "http.response.body", "body": piece, "more_body": True})

    async def end(self, piece: bytes = b"") -> None:
        await self._send({"type": "http.response.body", "body": piece})

    async def answer(self, answer: aiohttp.ClientResponse, own: Headers, body: bytes) -> None:
        await self.begin(answer, [*own, _length(body)])
        await self.end(body)

    async def copy(self, answer: aiohttp.ClientResponse, own: Headers) -> None:
        """Passes the provider's answer on.

        If that breaks off, so does this, so that a part is not taken for the whole.
        """
        await self.begin(answer, own)
        try:
            async for piece in pieces(answer):
                await self.write(piece)
        except (aiohttp.ClientError, TimeoutError):
            return
        await self.end()

    async def refuse(self, status: int, error: Json, own: Headers) -> None:
        body = compact_bytes(error)
        await self._start(status, [(b"content-type", b"application/json"), _length(body), *own])
        await self.end(body)

    async def _start(self, status: int, headers: Headers) -> None:
        self.has_begun = True
        await self._send({"type": "http.response.start", "status": status, "headers": headers})


class Proxied(Response):
    """Runs `answer` until the client hangs up, which closes the connection to the provider and so stops its model."""

    def __init__(self, answer: Callable[[Client], Awaitable[None]]) -> None:
        super().__init__()
        self._answer = answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with create_task_group() as tasks:

            async def watch() -> None:
                while (await receive())["type"] != "http.disconnect":
                    pass
                tasks.cancel_scope.cancel()

            tasks.start_soon(watch)
            await self._answer(Client(send))
            tasks.cancel_scope.cancel()


def _length(body: bytes) -> tuple[bytes, bytes]:
    return b"content-length", b"%d" % len(body)
