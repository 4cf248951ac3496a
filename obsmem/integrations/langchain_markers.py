"""Claude's cache markers among LangChain's messages. Other middleware may set some too, before ours or after it."""

from dataclasses import replace
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AnyMessage, BaseMessage, SystemMessage

from obsmem.integrations.langchain_messages import as_parts
from obsmem_processors.rendering.beside import Beside
from obsmem_processors.rendering.common import is_signed_thinking, to_mark
from obsmem_processors.rendering.view import View


class Markers(BaseCallbackHandler):
    """Marks the rendered messages of a view, and again as the model starts, when the request is complete."""

    run_inline = True

    def __init__(self, view: View, messages: list[AnyMessage]) -> None:
        cached = messages[:-1] if view.note else messages
        for message in cached:  # Only a part can be marked, and a message must keep its form as the marker moves on.
            message.content = as_parts(message.content) or ""
        self._view = view
        self._memory = as_parts(cached[0].content) if view.blocks else []
        self._end = [part for last in cached[-1:] for part in as_parts(last.content) if not is_signed_thinking(part)]
        self._mark(view.beside)

    def watching(self, model: BaseChatModel) -> BaseChatModel:
        if not isinstance(model, BaseChatModel) or not isinstance(callbacks := model.callbacks or [], list):
            return model
        return model.model_copy(update={"callbacks": [*callbacks, self]})

    def on_chat_model_start(self, serialized: dict[str, Any], messages: list[list[BaseMessage]], **call: Any) -> None:
        sent = call.get("invocation_params") or {}
        system = [message.content for message in messages[0] if isinstance(message, SystemMessage)]
        self._mark(
            Beside.of({"system": system, "tools": sent.get("tools"), "cache_control": sent.get("cache_control")})
        )

    def _mark(self, beside: Beside) -> None:
        for part in self._memory + self._end:
            part.pop("cache_control", None)
        for part in to_mark(replace(self._view, beside=beside), [], self._memory, self._end):
            part["cache_control"] = dict(beside.end_marker or {"type": "ephemeral"})
