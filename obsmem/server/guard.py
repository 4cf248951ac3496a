"""Decides who may ask: holders of the token or, without one, this machine. Never another website."""

import hashlib
import hmac
import ipaddress

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from obsmem.server.access import Access
from obsmem.server.problems import problem

_PUBLIC_PATHS = ("/", "/healthz", "/readyz", "/openapi.json")
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    b"form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token_hash = _hash(token.encode()) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        scope.setdefault("state", {})["access"] = None if is_public(scope.get("path", "/")) else Access()
        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        # A website can point its own name at this machine, but cannot change the name that its requests carry.
        if self._token_hash is None and not is_loopback(_host_name(headers.get("host", ""))):
            return problem(403, "forbidden", "without OBSMEM_API_TOKEN, the server answers only as localhost")
        if is_public(scope["path"]):
            return None
        if _is_from_another_site(headers):
            return problem(403, "forbidden", "pages of other sites may not use this server")
        if self._token_hash is None:
            return None
        if hmac.compare_digest(_hash(_token(scope["path"], headers)), self._token_hash):
            return None
        message = "the token is missing or wrong: send the server's OBSMEM_API_TOKEN as a bearer token"
        return problem(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})


def _token(path: str, headers: Headers) -> bytes:
    """On the proxy's routes, `Authorization` is the provider's."""
    if (own := headers.get("x-obsmem-token")) or path.startswith("/proxy/"):
        return (own or "").encode("latin-1").strip()
    scheme, _, given = headers.get("authorization", "").encode("latin-1").partition(b" ")
    return given.strip() if scheme.lower() == b"bearer" else b""


def is_public(path: str) -> bool:
    """These hold no data."""
    return path in _PUBLIC_PATHS or path.startswith("/assets/")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _host_name(authority: str) -> str:
    return authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]


def _is_from_another_site(headers: Headers) -> bool:
    """Another port is another site. Programs send neither header, and pages cannot set them."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != headers.get("host", "").lower()


def _hash(token: bytes) -> bytes:
    """Hashes are of one length, so comparing them does not tell the token's."""
    return hashlib.sha256(token).digest()
