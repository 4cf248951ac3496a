"""The route that erases one document or entry."""

from typing import Annotated

from fastapi import APIRouter, Query

from obsmem import erasing
from obsmem.commands import READ_SECONDS, checked
from obsmem.server.access import for_tenants
from obsmem.server.parameters import SESSION_PATH, CallersBackend, Seconds, SessionName
from obsmem_schemas.events import Command

router = APIRouter()


@router.post(f"{SESSION_PATH}/erase", status_code=204)
@for_tenants("write")
def erase(
    backend: CallersBackend,
    session: SessionName,
    document: Annotated[str | None, Query(description="A name. Every version of it goes.")] = None,
    entry: Annotated[int | None, Query(ge=1)] = None,
    wait: Annotated[bool, Query(description="If false, answers as soon as the order is durable.")] = True,
    timeout: Seconds = READ_SECONDS,
) -> None:
    """Erases one document or one entry, with all that was made of it."""
    if wait:
        erasing.erase(backend, session, document, entry, timeout)
    else:
        backend.send([checked(Command, session=session, action="erase", document=document, entry=entry)])
