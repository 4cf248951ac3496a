"""The route that takes events. It answers only once the backend has them for good."""

import threading
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query

from obsmem.server.access import for_tenants
from obsmem.server.bodies import message_events
from obsmem.server.parameters import Body, Caller, CallersBackend, NameParameter
from obsmem_processors.providers import ToolNames
from obsmem_schemas.events import Event
from obsmem_schemas.http import Accepted
from obsmem_streams.backend import Backend
from obsmem_streams.settings import Settings

_Format = Literal["event", "openai", "responses", "anthropic", "vercel"]
_MESSAGE = {"anyOf": [{"$ref": "#/components/schemas/Event"}, {"type": "object", "title": "A provider's message"}]}
_MESSAGES = {"anyOf": [_MESSAGE, {"type": "array", "items": _MESSAGE}]}


def writing_routes(settings: Settings) -> APIRouter:
    router = APIRouter()
    tool_names, naming = ToolNames(), threading.Lock()

    def with_tool_name(event: Event) -> Event:
        """A call and its result often come in different requests."""
        if not (event.tool_calls or event.call_id):
            return event
        calls = [{"id": call.id, "name": call.name} for call in event.tool_calls or ()]
        with naming:
            named = tool_names.fill(event.session, {"tool_calls": calls, "call_id": event.call_id, "tool": event.tool})
        return event.model_copy(update={"tool": named["tool"]})

    @router.post("/events", openapi_extra=takes(_MESSAGES))
    @for_tenants("write")
    def append(
        backend: CallersBackend,
        caller: Caller,
        body: Body,
        session: NameParameter = None,
        thread: NameParameter = None,
        format: Annotated[_Format | None, Query(description="Otherwise told from each message.")] = None,
    ) -> Accepted:
        """Takes one event or provider's message, a JSON array of them, or JSON Lines. If one is refused, all are.

        `session` and `thread` override the events' own.
        """
        given = {name: value for name, value in {"session": session, "thread": thread}.items() if value}
        events = message_events(body, format, given, settings.max_event_bytes)
        for name in {event.session for event in events}:  # Before any of its tools' names is noted.
            caller.check(name, "write")
        return store(backend, [with_tool_name(event) for event in events])

    return router


def store(backend: Backend, events: list[Event]) -> Accepted:
    if events:
        backend.send(events)
    return Accepted(accepted=len(events))


def takes(schema: dict[str, Any]) -> dict[str, Any]:
    """Bodies are read as bytes, whatever their Content-Type, so FastAPI cannot describe them."""
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
