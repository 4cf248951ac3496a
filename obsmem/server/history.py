"""The route by which the client for the AI SDK has its history recorded, and gets the prompt to send instead."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from obsmem.context import Context, view_of
from obsmem.integrations.common import takes_note
from obsmem.integrations.history import Recorder
from obsmem.integrations.resent import read_vercel, spell_as_javascript
from obsmem.memory import Memory
from obsmem.server.access import for_tenants
from obsmem.server.parameters import SESSION_PATH, Body, CallersBackend, NameParameter, SessionName
from obsmem_processors.intake.parse import load_json
from obsmem_processors.rendering import vercel
from obsmem_schemas.errors import InvalidRequest, explain
from obsmem_streams.settings import Settings


class History(BaseModel, use_attribute_docstrings=True):
    messages: list[dict[str, Any]]
    """The AI SDK's prompt messages: all of them, a window or the newest."""
    beside: dict[str, Any] = {}
    """The rest of the request, such as `system` and `tools`. It counts towards `max_tokens` and the cache markers."""
    max_tokens: int | None = Field(None, ge=1)
    model: str = ""
    note: bool = False
    cache: bool = True
    reply: dict[str, Any] | None = None
    """The model's reply to `messages`. If it is given, only it is recorded."""
    saw: dict[str, Any] | None = None
    """With a reply, what came with the prompt that it answers."""


def history_routes(settings: Settings) -> APIRouter:
    router = APIRouter()
    takes = {
        "requestBody": {"required": True, "content": {"application/json": {"schema": History.model_json_schema()}}}
    }

    @router.post(f"{SESSION_PATH}/history", openapi_extra=takes, responses={204: {"description": "A reply was taken."}})
    @for_tenants("write")
    def history(backend: CallersBackend, session: SessionName, body: Body, thread: NameParameter = None) -> Response:
        """Records what is new in a history, and answers with the `prompt` to send in its place and with `saw`."""
        try:
            given = History.model_validate(load_json(body))
        except ValidationError as error:
            raise InvalidRequest(explain(error)) from None
        recorder = Recorder(Memory._of(backend, settings), session, thread, spell_as_javascript)
        if given.reply is not None:
            recorder.reply(read_vercel(given.messages), read_vercel([given.reply]), given.saw)
            return Response(status_code=204)
        snapshot = recorder.request(read_vercel(given.messages))
        context = Context(snapshot, thread=thread, max_tokens=given.max_tokens, beside=given.beside)
        note = given.note and takes_note(context, given.model)
        view = view_of(context, note)
        prompt = vercel.render(view if given.cache else replace(view, beside=replace(view.beside, markers=0)))
        answer = to_json({"prompt": prompt, "saw": context.saw(note=note)}, inf_nan_mode="strings")
        return Response(answer, media_type="application/json")

    return router
