"""Every error leaves as one shape of JSON."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from obsmem.context import ContextTooLarge
from obsmem_schemas.errors import ObsmemError
from obsmem_schemas.http import ERRORS, Problem, RateLimited


def problem(status: int, error: str, message: str, headers: Mapping[str, str] | None = None) -> Response:
    # A message may quote the request, and so hold a lone surrogate.
    body = Problem(error=error, message=message.encode(errors="replace").decode()).to_json()
    retry = {"Retry-After": "1"} if status == HTTPStatus.SERVICE_UNAVAILABLE else {}
    return Response(body, status, {**retry, **(headers or {})}, "application/json")


def problem_of(error: ObsmemError) -> Response:
    headers = {"Retry-After": str(error.retry_seconds)} if isinstance(error, RateLimited) else None
    for name, (status, kind) in ERRORS.items():
        if isinstance(error, kind):
            return problem(status, name, str(error), headers)
    return problem(500, "internal", str(error))


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(ObsmemError)
    async def refused(_: Request, error: ObsmemError) -> Response:
        return problem_of(error)

    @app.exception_handler(ContextTooLarge)
    async def cannot_fit(_: Request, error: ContextTooLarge) -> Response:
        return problem(422, "context_too_large", str(error))

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        causes = (f"{each['loc'][-1]}: {each['msg'][0].lower()}{each['msg'][1:]}" for each in error.errors()[:3])
        return problem(422, "invalid_request", "; ".join(causes))

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        message = f"there is no such {request.method} route; /openapi.json lists them"
        return problem(error.status_code, "no_route", message, error.headers)

    @app.exception_handler(Exception)
    async def fault(_: Request, error: Exception) -> Response:
        return problem(500, "internal", "the server failed; its log has the cause")
