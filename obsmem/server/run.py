"""Binds an address and serves on it."""

import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

import uvicorn
from fastapi import FastAPI

from obsmem.backends import open_backend
from obsmem.server.app import create_app, token_of
from obsmem.server.guard import is_loopback
from obsmem_schemas.errors import InvalidRequest
from obsmem_streams.settings import Settings


class Server(uvicorn.Server):
    """`run` blocks until a signal comes, or `should_exit` is set."""

    def __init__(self, app: FastAPI, listener: socket.socket) -> None:
        config = uvicorn.Config(
            app,
            ws="none",
            log_level="warning",
            access_log=False,  # URLs hold sessions and searches.
            server_header=False,
            timeout_keep_alive=100,  # Longer than clients keep an idle connection, so that none writes to a closed one.
            timeout_graceful_shutdown=20,
        )
        super().__init__(config)
        self.app = app
        self._listener = listener
        host, port = listener.getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        # A thread waits this long for the GIL after each query while another computes. Python's default is 5 ms.
        sys.setswitchinterval(0.0005)
        await super().serve([self._listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.app.state.changes.end_streams()  # They would never finish by themselves.
        await super().shutdown(sockets)


@contextmanager
def open_server(settings: Settings, host: str, port: int) -> Iterator[Server]:
    """Port 0 takes any free one. `url` is for clients, so a server that inherits it does not call itself."""
    with (
        _listen(host, port, has_token=bool(token_of(settings))) as listener,
        closing(open_backend(settings.model_copy(update={"url": None}), serving=True)) as backend,
    ):
        yield Server(create_app(settings, backend), listener)


def _listen(host: str, port: int, *, has_token: bool) -> socket.socket:
    try:
        # IPv4 first, where a name has both.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda each: each[0])
        if not (has_token or is_loopback(str(address[0]))):
            raise InvalidRequest(f"other machines could reach {host}: set OBSMEM_API_TOKEN first")
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise InvalidRequest(f"cannot listen on {host}, port {port}: {error}") from None
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
