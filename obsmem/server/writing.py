"""The routes that take events. Each answers only once the backend has them for good."""

import threading
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Path, Query

from obsmem.server.access import for_tenants
from obsmem.server.bodies import ALERT_SESSION, alert_feed_events, as_event, message_events
from obsmem.server.parameters import Body, Name, Sessions
from obsmem_processors.intake.parse import load_json
from obsmem_processors.providers import ToolNames
from obsmem_schemas.events import Event
from obsmem_schemas.http import Accepted
from obsmem_schemas.limits import NAME_CHARS
from obsmem_streams.backend import Backend
from obsmem_streams.settings import Settings

_Format = Literal["event", "openai", "responses", "anthropic", "vercel"]
_MESSAGE = {"anyOf": [{"$ref": "#/components/schemas/Event"}, {"type": "object", "title": "A provider's message"}]}
_MESSAGES = {"anyOf": [_MESSAGE, {"type": "array", "items": _MESSAGE}]}
_ALERTS = {
    "type": "object",
    "required": ["alerts"],
    "properties": {"alerts": {"type": "array", "items": {"type": "object"}}},
}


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

    @router.post("/events", openapi_extra=_takes(_MESSAGES))
    @for_tenants("write")
    def append(
        backend: Sessions,
        body: Body,
        session: Name = None,
        thread: Name = None,
        format: Annotated[_Format | None, Query(description="Otherwise told from each message.")] = None,
    ) -> Accepted:
        """Takes one event or provider's message, a JSON array of them, or JSON Lines. If one is refused, all are.

        `session` and `thread` override the events' own.
        """
        given = {name: value for name, value in {"session": session, "thread": thread}.items() if value}
        events = message_events(body, format, given, settings.max_event_bytes)
        return _store(backend, [with_tool_name(event) for event in events])

    @router.post("/webhooks/grafana", name="grafana", openapi_extra=_takes(_ALERTS))
    @router.post("/webhooks/alertmanager", openapi_extra=_takes(_ALERTS))
    @for_tenants("write")
    def alertmanager(backend: Sessions, body: Body, session: Name = None) -> Accepted:
        """Makes one event of each alert, and drops resends that say nothing new.

        Without `session`, `alert_session_labels` choose one.
        """
        labels = settings.alert_session_labels
        return _store(backend, alert_feed_events(body, session, labels, settings.max_event_bytes))

    @router.post("/webhooks/{tool}", openapi_extra=_takes({}))
    @for_tenants("write")
    def webhook(
        backend: Sessions,
        body: Body,
        tool: Annotated[str, Path(max_length=NAME_CHARS, description="Any name for the sender, such as `sentry`.")],
        session: Name = ALERT_SESSION,
        idempotency_key: Annotated[str | None, Header(description="The event's id, to drop resends by.")] = None,
    ) -> Accepted:
        """Takes any JSON as one tool output."""
        fields = {"session": session, "role": "tool", "tool": tool, "content": load_json(body), "id": idempotency_key}
        return _store(backend, [as_event(fields, settings.max_event_bytes)])

    return router


def _store(backend: Backend, events: list[Event]) -> Accepted:
    if events:
        backend.send(events)
    return Accepted(accepted=len(events))


def _takes(schema: dict[str, Any]) -> dict[str, Any]:
    """Bodies are read as bytes, whatever their Content-Type, so FastAPI cannot describe them."""
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
