"""Puts the routes together, behind the guards."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import structlog
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from obsmem.server import changes, erasing, feed, sessions, tokens, transfer
from obsmem.server.access import check_route
from obsmem.server.callers import Callers
from obsmem.server.documents import document_routes
from obsmem.server.guard import Guard, is_public
from obsmem.server.history import history_routes
from obsmem.server.inspector import add_inspector
from obsmem.server.load import MOST_REQUESTS, Load, Meter
from obsmem.server.problems import handle_errors
from obsmem.server.proxy import proxy_routes
from obsmem.server.quotas import ModelSpending
from obsmem.server.webhooks import webhook_routes
from obsmem.server.writing import writing_routes
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.events import Event
from obsmem_schemas.http import Problem
from obsmem_schemas.limits import MIB
from obsmem_streams.backend import Backend
from obsmem_streams.settings import Settings
from obsmem_streams.tokens import Tokens

log = structlog.get_logger()
_health = APIRouter()

BODY_BYTES = 64 * MIB
_READY_SECONDS = 2


def create_app(settings: Settings, backend: Backend) -> FastAPI:
    app = FastAPI(
        title="obsmem",
        summary="Observational memory for agents with high-volume tool outputs",
        version=version("obsmem"),
        docs_url=None,  # Both pages load their scripts from another site.
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
        dependencies=[Depends(check_route)],
        responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.backend = backend
    app.state.settings = settings
    app.state.tokens = Tokens(settings)
    app.state.spending = ModelSpending(backend)
    app.state.changes = changes.Changes(backend)
    app.include_router(history_routes(settings), prefix="/v1")
    app.include_router(document_routes(settings), prefix="/v1")
    for router in (erasing.router, feed.router, transfer.router):
        app.include_router(router, prefix="/v1")
    for router in (writing_routes(settings), webhook_routes(settings), tokens.router, sessions.router, changes.router):
        app.include_router(router, prefix="/v1")
    app.include_router(proxy_routes(settings))
    app.include_router(_health)
    add_inspector(app)
    handle_errors(app)
    app.add_middleware(Load, body_bytes=max(BODY_BYTES, 2 * settings.max_event_bytes))
    callers = Callers(token_of(settings), app.state.tokens)
    app.add_middleware(Guard, callers=callers, takes_signatures=bool(settings.webhook_secrets))
    app.add_middleware(Meter)
    describe = app.openapi
    app.openapi = lambda: _completed(describe(), bool(token_of(settings)))  # type: ignore[method-assign]
    return app


def token_of(settings: Settings) -> str:
    """Empty if there is none. A token read from a file often ends in a line break."""
    return settings.api_token.get_secret_value().strip() if settings.api_token else ""


@_health.get("/healthz")
async def healthz() -> str:
    """The process answers."""
    return "ok"


@_health.get("/readyz")
async def readyz(request: Request) -> str:
    """The storage answers too."""
    backend: Backend = request.app.state.backend
    try:
        await to_thread.run_sync(backend.probe, _READY_SECONDS, limiter=request.app.state.probing)
    except Unavailable as error:
        log.warning("not ready", cause=str(error))  # It names paths or brokers, and this route needs no token.
        raise Unavailable("the storage does not answer; the server's log has the cause") from None
    return "ok"


@_health.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics() -> Response:
    """For Prometheus."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # A thread for each admitted request, so that those that wait for a flush hold up no other.
    to_thread.current_default_thread_limiter().total_tokens = MOST_REQUESTS
    app.state.probing = CapacityLimiter(1)  # Probes need no token, so they get a thread of their own and no more.
    yield
    await app.state.changes.close()


def _completed(document: dict[str, Any], has_token: bool) -> dict[str, Any]:
    """Adds what FastAPI does not see: the bodies that are read as bytes, and the token."""
    event = Event.model_json_schema(ref_template="#/components/schemas/{model}")
    components = document["components"]
    components["schemas"] = event.pop("$defs") | {"Event": event} | components["schemas"]
    if has_token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [] if is_public(path) else [{"token": []}]
    return document
