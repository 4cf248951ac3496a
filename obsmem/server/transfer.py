"""The routes that export and import whole sessions."""

import tempfile
from collections.abc import AsyncIterator
from typing import IO, Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from obsmem.commands import JOB_SECONDS, checked
from obsmem.server.access import for_tenants
from obsmem.server.feed import Glob
from obsmem.server.parameters import CallersBackend, Seconds
from obsmem_schemas.errors import InvalidRequest, Unavailable
from obsmem_schemas.feed import Selection
from obsmem_schemas.transfer import ImportRequest, Transferred

router = APIRouter()

_GZIP = "application/gzip"
_FILE: dict[str, Any] = {"content": {_GZIP: {"schema": {"type": "string", "format": "binary"}}}}


async def _spooled(request: Request) -> AsyncIterator[IO[bytes]]:
    """The body on disk, since it may be large and is read twice."""
    with tempfile.TemporaryFile() as file:
        try:
            async for chunk in request.stream():
                await to_thread.run_sync(file.write, chunk)
            file.seek(0)
        except ClientDisconnect:
            raise InvalidRequest("the body was cut short") from None
        except OSError as error:
            raise Unavailable(f"the server cannot hold the file: {error.strerror}") from None
        yield file


@router.get("/export", response_class=StreamingResponse, responses={200: _FILE})
@for_tenants("read")
def export(backend: CallersBackend, sessions: Glob = "*", timeout: Seconds = JOB_SECONDS) -> StreamingResponse:
    """Whole sessions as one file. A failure on the way ends it early, and an import refuses such a file."""
    chunks = backend.export(checked(Selection, sessions=sessions), timeout)
    headers = {"Content-Disposition": 'attachment; filename="obsmem.jsonl.gz"', "X-Accel-Buffering": "no"}
    return StreamingResponse(chunks, media_type=_GZIP, headers=headers)


@router.post("/import", name="import", openapi_extra={"requestBody": {"required": True, **_FILE}})
@for_tenants("write")
def import_(
    backend: CallersBackend,
    file: Annotated[IO[bytes], Depends(_spooled)],
    replace: Annotated[bool, Query(description="Erase the sessions that have the same names.")] = False,
    timeout: Seconds = JOB_SECONDS,
) -> list[Transferred]:
    """Brings in the sessions of an exported file. If the file is damaged, or one of them exists, none is imported."""
    return backend.import_(file, ImportRequest(replace=replace), timeout)
