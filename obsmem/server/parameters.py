"""What several routes take."""

import gzip
import io
import zlib
from typing import Annotated

from anyio import to_thread
from fastapi import Depends, Path, Query, Request
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import ClientDisconnect

from obsmem.commands import JOB_SECONDS, session_name
from obsmem.server.access import Access
from obsmem.server.tenant_backend import TenantBackend
from obsmem_schemas.errors import InvalidRequest
from obsmem_schemas.limits import MIB, NAME_CHARS
from obsmem_streams.backend import Backend


class _AnyText(PathConvertor):
    regex = r"[\s\S]+"


register_url_convertor("obsmem_session", _AnyText())

SESSION_PATH = "/sessions/{id:obsmem_session}"
"""An id may hold slashes. No path is ambiguous as long as each method's routes differ in their last segment."""

NameParameter = Annotated[str | None, Query(min_length=1, max_length=NAME_CHARS)]
TagParameters = Annotated[list[str] | None, Query(description="`key=value`, or a bare key. It may be repeated.")]
Seconds = Annotated[float, Query(ge=0, le=JOB_SECONDS, description="How many seconds to wait, before a 504.")]


async def _caller(request: Request) -> Access:
    access: Access = request.state.access
    return access


Caller = Annotated[Access, Depends(_caller)]


async def _backend(request: Request, caller: Caller) -> Backend:
    backend: Backend = request.app.state.backend
    return TenantBackend(backend, caller.tenant, request.app.state.spending) if caller.tenant else backend


async def _session(
    caller: Caller,
    id: Annotated[str, Path(description="The session, percent-encoded, or `-` to give it as `session`.")],
    session: Annotated[str | None, Query(description="For ids such as `..`, which no URL's path keeps.")] = None,
) -> str:
    if session is not None and id not in ("-", session):
        raise InvalidRequest("the path and the query name different sessions")
    caller.check(name := session_name(id if session is None else session))
    return name


async def _raw_body(request: Request) -> bytes:
    try:
        return await request.body()
    except ClientDisconnect:
        raise InvalidRequest("the body was cut short") from None


RawBody = Annotated[bytes, Depends(_raw_body)]


async def _body(request: Request, raw: RawBody) -> bytes:
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding in ("", "identity"):
        return raw
    if encoding not in ("gzip", "x-gzip"):
        raise InvalidRequest(f"a body may be compressed only with gzip, and its Content-Encoding is {encoding[:50]}")
    packed, body = gzip.GzipFile(fileobj=io.BytesIO(raw)), io.BytesIO()
    try:
        while piece := await to_thread.run_sync(packed.read, MIB):  # By the piece, since a little may unpack to a lot.
            request.state.upload.grow_to(body.tell() + len(piece))
            body.write(piece)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InvalidRequest(
            "the body is cut short, or not compressed with gzip as its Content-Encoding says"
        ) from None
    return body.getvalue()


CallersBackend = Annotated[Backend, Depends(_backend)]
"""The backend, limited to the caller's sessions."""
SessionName = Annotated[str, Depends(_session)]
Body = Annotated[bytes, Depends(_body)]
