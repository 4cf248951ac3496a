"""The routes that take a file, and list cards."""

from typing import Annotated

from fastapi import APIRouter, Header, Query

from obsmem.commands import READ_SECONDS, checked
from obsmem.documents import add_and_wait, file_event
from obsmem.server.access import for_tenants
from obsmem.server.parameters import (
    SESSION_PATH,
    Body,
    CallersBackend,
    NameParameter,
    Seconds,
    SessionName,
    TagParameters,
)
from obsmem_processors.documents.wording import cards_text
from obsmem_processors.recall import page_of
from obsmem_schemas.documents import Card, CardQuery
from obsmem_schemas.errors import InvalidRequest
from obsmem_schemas.recall import Recalled
from obsmem_streams.settings import Settings

_FILE = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


def document_routes(settings: Settings) -> APIRouter:
    router = APIRouter()

    @router.get(f"{SESSION_PATH}/documents", response_model_exclude_none=True)
    @for_tenants("read")
    def documents(
        backend: CallersBackend,
        session: SessionName,
        name: Annotated[str, Query(description="A document's name, or a glob.")] = "*",
        tag: TagParameters = None,
        timeout: Seconds = READ_SECONDS,
    ) -> list[Card]:
        """The card of each document's latest version, by name."""
        return backend.documents(session, checked(CardQuery, name=name, tags=tag), timeout)

    @router.get(f"{SESSION_PATH}/cards")
    @for_tenants("read")
    def cards(
        backend: CallersBackend,
        session: SessionName,
        name: str = "*",
        tag: TagParameters = None,
        page: Annotated[int, Query(ge=1)] = 1,
        timeout: Seconds = READ_SECONDS,
    ) -> Recalled:
        """The same cards, as an agent reads them."""
        return page_of(cards_text(documents(backend, session, name, tag, timeout)), page)

    @router.post(f"{SESSION_PATH}/documents", status_code=204, openapi_extra={"requestBody": _FILE})
    @for_tenants("write")
    def add_document(
        backend: CallersBackend,
        session: SessionName,
        body: Body,
        name: NameParameter = None,
        tag: TagParameters = None,
        encoding: NameParameter = None,
        wait: Annotated[bool, Query(description="If false, answers as soon as the file is durable.")] = True,
        timeout: Seconds = READ_SECONDS,
        content_type: Annotated[str, Header(include_in_schema=False)] = "",
    ) -> None:
        """Takes one file, as the body. One that cannot be read is refused with its cause."""
        if content_type.lower().startswith("multipart/form-data"):
            raise InvalidRequest("send the file itself as the body, as curl --data-binary @FILE does, and not a form")
        event = file_event(session, body, name, tag, encoding, settings.max_event_bytes)
        if wait:
            add_and_wait(backend, event, timeout)
        else:
            backend.send([event])

    return router
