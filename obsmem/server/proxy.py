"""The proxy's routes. They are the providers' APIs, so /openapi.json leaves them out."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import aiohttp
from anyio import CapacityLimiter
from fastapi import APIRouter, FastAPI, Request, Response

from obsmem.commands import checked
from obsmem.integrations.history import Recorder
from obsmem.memory import Memory
from obsmem.proxy.anthropic import Anthropic
from obsmem.proxy.api import Api
from obsmem.proxy.chat import Chat
from obsmem.proxy.client import Client, Proxied
from obsmem.proxy.exchange import Exchange
from obsmem.proxy.responses import Responses
from obsmem.proxy.rounds import Rounds
from obsmem.proxy.upstream import Ask, Upstreams
from obsmem.server.access import for_tenants
from obsmem.server.load import MOST_PROXIED
from obsmem.server.parameters import Body, Caller, CallersBackend
from obsmem_processors.intake.admit import Intake
from obsmem_processors.json_data import compact_bytes
from obsmem_schemas.errors import InvalidRequest
from obsmem_schemas.events import Event
from obsmem_streams.settings import Settings

MOST_MESSAGES = 100_000
_CHAT, _ANTHROPIC = Chat(), Anthropic()
_REMEMBERED: dict[str, Api] = {"chat/completions": _CHAT, "responses": Responses(), "messages": _ANTHROPIC}
# A program's one client asks for these too.
_PASSED = (("GET", "models"), ("POST", "embeddings"), ("POST", "moderations"), ("POST", "messages/count_tokens"))


def proxy_routes(settings: Settings) -> APIRouter:
    upstreams, intake = Upstreams(settings), Intake(settings)
    threads = CapacityLimiter(MOST_PROXIED)  # Its own, so that it never holds up another route.

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await upstreams.close()

    router = APIRouter(lifespan=lifespan, include_in_schema=False)

    @router.api_route("/proxy/{address:obsmem_session}", methods=["GET", "POST", "DELETE"])
    @for_tenants("write")
    async def proxy(request: Request, caller: Caller, backend: CallersBackend, body: Body) -> Response:
        session, _, path = request.path_params["address"].rpartition("/v1/")
        api = _REMEMBERED.get(path) or (_ANTHROPIC if "anthropic-version" in request.headers else _CHAT)
        is_passed = (request.method, path) in _PASSED
        if not session or not (is_passed or (request.method == "POST" and path in _REMEMBERED)):
            routes = ", ".join(_REMEMBERED)
            return _refusal(
                api, 404, f"the proxy has no {request.method} {path[:100]}; /proxy/SESSION/v1/ takes {routes}"
            )
        caller.check(session, "write")
        ask = partial(upstreams.ask, api.provider, path, request)
        if is_passed:
            return Proxied(partial(_pass_on, api, ask, body))
        try:
            named = checked(
                Event, session=session, thread=request.headers.get("x-obsmem-thread"), role="user", content=""
            )
            given = _read(body, api)
            if refusal := api.refusal(given):
                return _refusal(api, 400, "the proxy does not support `{}`: {}".format(*refusal), refusal[0])
        except InvalidRequest as error:
            return _refusal(api, 400, str(error))
        recorder = Recorder(Memory._of(backend, settings), session, named.thread, timeout=settings.proxy_wait_seconds)
        rounds = Rounds(api, given, recorder, intake, settings.proxy_max_tokens)
        return Proxied(partial(Exchange(api, given, body, rounds, threads, settings.proxy_wait_seconds).run, ask))

    return router


def _read(body: bytes, api: Api) -> dict[str, object]:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        raise InvalidRequest("the body is not valid JSON, or is nested too deeply") from None
    if not isinstance(request, dict):
        raise InvalidRequest("the body must be a JSON object")
    if api.refusal(request):
        return request
    try:
        messages, tools = api.split(request)[1], request.get("tools") or []
    except (KeyError, TypeError, AttributeError):
        messages, tools = [], []
    if not (isinstance(messages, list) and messages and all(isinstance(each, dict) for each in messages)):
        raise InvalidRequest(f"`{api.history}` must be a list of objects, with a message after the system prompt")
    if len(messages) > MOST_MESSAGES:
        raise InvalidRequest(f"`{api.history}` may hold at most {MOST_MESSAGES:,} messages")
    if not (isinstance(tools, list) and all(map(_is_tool, tools))):
        raise InvalidRequest("`tools` must be a list of objects")
    return request


def _is_tool(tool: object) -> bool:
    function = tool.get("function", tool) if isinstance(tool, dict) else None
    return isinstance(function, dict) and isinstance(function.get("name", ""), str)


async def _pass_on(api: Api, ask: Ask, body: bytes, client: Client) -> None:
    try:
        async with ask(body) as answer:
            await client.copy(answer, [])
    except (aiohttp.ClientError, TimeoutError) as error:
        await client.refuse(502, api.unreachable(error), [])


def _refusal(api: Api, status: int, message: str, parameter: str | None = None) -> Response:
    return Response(compact_bytes(api.error(status, message, parameter)), status, media_type="application/json")
