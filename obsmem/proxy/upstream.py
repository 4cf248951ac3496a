"""The connection to the providers. What a caller sends to prove who it is passes through here, and nowhere else."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from starlette.requests import Request
from yarl import URL

from obsmem.server.guard import is_loopback
from obsmem_schemas.limits import MIB
from obsmem_streams.settings import Settings

REPLY_BYTES = 128 * MIB
_CONNECT_SECONDS = 30
_SILENT_SECONDS = 3_600  # A long reply that is not streamed comes all at once. The client has its own timeout.
_OF_ONE_HOP = {
    *("connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "te", "trailer", "upgrade"),
    *("transfer-encoding", "content-length", "content-encoding", "accept-encoding", "host", "expect"),
    *("date", "alt-svc", "strict-transport-security"),
}

Headers = list[tuple[bytes, bytes]]
Ask = Callable[[bytes], AbstractAsyncContextManager[aiohttp.ClientResponse]]
"""Sends a body where the caller's request is bound."""


class ReplyTooLarge(aiohttp.ClientPayloadError):
    def __init__(self) -> None:
        super().__init__(f"its reply is over {REPLY_BYTES:,} bytes")


class Upstreams:
    def __init__(self, settings: Settings) -> None:
        openai, anthropic = settings.proxy_openai_url.rstrip("/"), settings.proxy_anthropic_url.rstrip("/")
        self._bases = {
            "openai": openai if urlsplit(openai).path else f"{openai}/v1",
            "anthropic": f"{anthropic.removesuffix('/v1')}/v1",
        }
        self._proxies = {provider: _network_proxy(base) for provider, base in self._bases.items()}
        self._client: aiohttp.ClientSession | None = None

    def ask(
        self, provider: str, path: str, caller: Request, body: bytes
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """`path` is one of the proxy's own choosing. A redirect is not followed, since the key would go with it."""
        # Cookies that were kept here would reach the provider with other callers' requests.
        self._client = self._client or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS, sock_read=_SILENT_SECONDS),
        )
        headers = [(name.decode(), value.decode(errors="replace")) for name, value in passed_on(caller.headers.raw)]
        query = caller.scope["query_string"].decode("latin-1")
        url = URL(f"{self._bases[provider]}/{path}{'?' * bool(query)}{query}", encoded=True)
        return self._client.request(
            caller.method, url, headers=headers, data=body or None, allow_redirects=False, proxy=self._proxies[provider]
        )

    async def close(self) -> None:
        if self._client:
            await self._client.close()


def passed_on(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    """The headers to pass on: all but obsmem's own, and those that belong to one connection."""
    given = [(name.lower(), value) for name, value in headers]
    named = (word.strip() for name, value in given if name == b"connection" for word in value.lower().split(b","))
    dropped = {*map(str.encode, _OF_ONE_HOP), *named}
    return [(name, value) for name, value in given if name not in dropped and not name.startswith(b"x-obsmem-")]


async def pieces(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """The body, as it comes."""
    size = 0
    async for piece in response.content.iter_any():
        if (size := size + len(piece)) > REPLY_BYTES:
            raise ReplyTooLarge
        yield piece


def _network_proxy(url: str) -> str | None:
    """As `HTTPS_PROXY` and `NO_PROXY` say. aiohttp's own reading of them would add logins from .netrc."""
    address = urlsplit(url)
    host = address.hostname or ""
    return None if is_loopback(host) or proxy_bypass(host) else getproxies().get(address.scheme)
