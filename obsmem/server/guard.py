"""Decides who may ask: holders of a token or, while there is none, this machine. Never another website."""

import ipaddress
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from obsmem.server.access import Access
from obsmem.server.callers import PROXY_PATHS, WEBHOOK_PATHS, Callers, token_in
from obsmem.server.problems import problem, problem_of
from obsmem.server.signatures import UNPROVEN, is_signed
from obsmem_schemas.errors import Forbidden, ObsmemError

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


class _Revoked(Exception):
    pass


class Guard:
    """Leaves the caller's `Access` in the request's state, or None on a public path."""

    def __init__(self, app: ASGIApp, callers: Callers, takes_signatures: bool) -> None:
        self._app = app
        self._callers = callers
        self._takes_signatures = takes_signatures

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        path, headers = scope["path"], Headers(scope=scope)
        token, access = token_in(path, headers), None

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            elif message.get("more_body") and access and access.tenant and not await self._callers.access(token):
                raise _Revoked
            await send(message)

        try:
            self._check_place(path, headers)
            if not is_public(path) and not (access := await self._access(path, headers, token)):
                return await self._challenge(path)(scope, receive, send_guarded)
        except ObsmemError as error:
            return await problem_of(error)(scope, receive, send_guarded)
        scope.setdefault("state", {})["access"] = access
        with suppress(_Revoked):  # The stream is cut and not ended, so that nobody takes it for whole.
            return await self._app(scope, receive, send_guarded)

    def _check_place(self, path: str, headers: Headers) -> None:
        # A website can point its own name at this machine, but cannot change the name that its requests carry.
        if not self._callers.has_api_token and not is_loopback(_host_name(headers.get("host", ""))):
            raise Forbidden("without OBSMEM_API_TOKEN, the server answers only as localhost")
        if not is_public(path) and _is_from_another_site(headers):
            raise Forbidden("pages of other sites may not use this server")

    async def _access(self, path: str, headers: Headers, token: bytes) -> Access | None:
        if not token and self._takes_signatures and path.startswith(WEBHOOK_PATHS) and is_signed(headers):
            return UNPROVEN
        return await self._callers.access(token)

    def _challenge(self, path: str) -> Response:
        form = "in X-Obsmem-Token" if path.startswith(PROXY_PATHS) else "as a bearer token"
        message = f"the token is missing, wrong or revoked: send a tenant's, or the server's OBSMEM_API_TOKEN, {form}"
        # SNS sends its password only once it is asked for one.
        scheme = 'Basic realm="obsmem"' if path.startswith(WEBHOOK_PATHS) else "Bearer"
        return problem(401, "unauthorized", message, {"WWW-Authenticate": scheme})


def is_public(path: str) -> bool:
    """Whether a path needs no token. Those that need none hold no data."""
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
