"""The route by which the client for the AI SDK has its history recorded."""

from typing import Any

from fastapi import APIRouter

from obsmem.integrations.history import Recorder
from obsmem.integrations.resent import read_vercel, spell_as_javascript
from obsmem.memory import Memory
from obsmem.server.access import for_tenants
from obsmem.server.parameters import SESSION_PATH, Body, Name, Session, Sessions
from obsmem_processors.intake.parse import load_json
from obsmem_schemas.errors import InvalidRequest
from obsmem_streams.settings import Settings

_MESSAGE = {"type": "object", "title": "A prompt message of the AI SDK", "required": ["role", "content"]}
_HISTORY: dict[str, Any] = {
    "type": "object",
    "required": ["messages"],
    "properties": {"messages": {"type": "array", "items": _MESSAGE}, "reply": _MESSAGE},
}


def history_routes(settings: Settings) -> APIRouter:
    router = APIRouter()
    takes = {"requestBody": {"required": True, "content": {"application/json": {"schema": _HISTORY}}}}

    @router.post(f"{SESSION_PATH}/history", status_code=204, openapi_extra=takes)
    @for_tenants("write")
    def history(backend: Sessions, session: Session, body: Body, thread: Name = None) -> None:
        """Records what is new in `messages`, which a model is about to answer. With `reply`, records only that."""
        given = load_json(body)
        if not isinstance(given, dict) or not isinstance(given.get("messages"), list):
            raise InvalidRequest("the body must be a JSON object with a list of `messages`")
        recorder = Recorder(Memory._of(backend, settings), session, thread, spell_as_javascript)
        if given.get("reply") is None:
            recorder.request(read_vercel(given["messages"]))
        else:
            recorder.reply(read_vercel(given["messages"]), read_vercel([given["reply"]]))

    return router
