"""Tells whose token a request carries."""

import base64
import hashlib
import hmac
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import structlog
from anyio import CapacityLimiter, to_thread
from starlette.datastructures import Headers

from obsmem.server.access import Access
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.tenants import Tenant
from obsmem_streams import tokens
from obsmem_streams.tokens import Tokens, is_tenant_token

log = structlog.get_logger()

WEBHOOK_PATHS = "/v1/webhooks/"
PROXY_PATHS = "/proxy/"
_Found = TypeVar("_Found")


class Callers:
    """It runs on one event loop."""

    def __init__(self, api_token: str, store: Tokens) -> None:
        self.has_api_token = bool(api_token)
        self._administrator = _hash(api_token.encode())
        self._store = store
        self._known: dict[bytes, tuple[float, Tenant]] = {}
        self._has_tenants, self._listed_at = False, float("-inf")
        self._threads = CapacityLimiter(4)  # Anyone can ask for a look-up, so they get threads of their own.

    async def access(self, token: bytes) -> Access | None:
        """None for a stranger. While there is no token of either kind, everyone is the administrator."""
        if self.has_api_token and hmac.compare_digest(_hash(token), self._administrator):
            return Access()
        if is_tenant_token(token):
            tenant = await self._holder(token)
            return Access(tenant) if tenant else None
        return None if self.has_api_token or await self._any_tenants() else Access()

    async def _holder(self, token: bytes) -> Tenant | None:
        now, key = time.monotonic(), _hash(token)
        if (known := self._known.get(key)) and now - known[0] < tokens.TRUST_SECONDS:
            return known[1]
        if tenant := await self._read(lambda: self._store.holder(token)):
            self._known[key] = now, tenant
            self._has_tenants = True
        else:
            self._known.pop(key, None)
        return tenant

    async def _any_tenants(self) -> bool:
        if (now := time.monotonic()) - self._listed_at >= tokens.TRUST_SECONDS:
            with suppress(Unavailable):  # A server that never had tenants must not depend on their store.
                self._has_tenants = bool(await self._read(self._store.names))
            self._listed_at = now
        return self._has_tenants

    async def _read(self, read: Callable[[], _Found]) -> _Found:
        try:
            return await to_thread.run_sync(read, limiter=self._threads)
        except Unavailable as error:
            log.warning("cannot read the tokens", cause=str(error))  # It names paths, and the caller is a stranger.
            raise Unavailable("the server cannot check tokens now; its log has the cause") from None


def token_in(path: str, headers: Headers) -> bytes:
    """On the proxy's routes, `Authorization` is the provider's. Some senders of webhooks know only Basic."""
    if (own := headers.get("x-obsmem-token")) or path.startswith(PROXY_PATHS):
        return (own or "").encode("latin-1").strip()
    scheme, _, given = headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() == b"basic" and path.startswith(WEBHOOK_PATHS):
        with suppress(ValueError):
            user, _, password = base64.b64decode(given).partition(b":")
            return password or user
    return given.strip() if scheme.lower() == b"bearer" else b""


def _hash(token: bytes) -> bytes:
    """Hashes are of one length, so comparing them does not tell the token's."""
    return hashlib.sha256(token).digest()
