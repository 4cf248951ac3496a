"""OpenAI's Responses."""

from typing import Any

from obsmem.context import Context
from obsmem.integrations.tool import Tool
from obsmem.proxy.api import Api, Relay, ReplyCall, split_system
from obsmem_processors.providers.parts import Json, without

_ENDS = ("response.completed", "response.incomplete")
_HELD_THERE = "the provider would hold the history; send all of it as `input`"


class ResponsesRelay(Relay):
    def __init__(self, request: Json, hidden: str) -> None:
        super().__init__(request, hidden)
        self._id: str | None = None
        self._earlier: list[Json] = []
        self._shown_items = 0
        self._sequence = -1

    def begin(self) -> None:
        super().begin()
        self._places: dict[int, int] = {}
        self._done: list[Json] = []
        self._end: Json | None = None

    def take(self, event: Json) -> list[Json]:
        kind = event.get("type")
        if kind in _ENDS:
            self._end = event
            return []
        if "response" in event:
            self._id = self._id or event["response"].get("id")
            if self._round > 1 and kind != "response.failed":
                return []
            event = event | {"response": self._as_one(_as_asked(self._request, event["response"]))}
        if (index := event.get("output_index")) is not None:
            if kind == "response.output_item.done":
                self._done.append(event["item"])
            if "item" in event and index not in self._places and not _is_call_of(self._hidden, event["item"]):
                self._places[index], self._shown_items = self._shown_items, self._shown_items + 1
            if index not in self._places:
                return []
            if self._places[index] != index:
                event = event | {"output_index": self._places[index]}
        return [self._numbered(event)]

    def reply(self) -> Json | None:
        if self._end is None:
            return None
        response: Json = self._end["response"]
        return response | {"output": response.get("output") or self._done}

    def pause(self) -> list[Json]:
        self._earlier += [item for item in (self.reply() or {})["output"] if not _is_call_of(self._hidden, item)]
        return []

    def end(self, shown: Json) -> list[Json]:
        response = self._as_one(shown) | {"output": self._earlier + shown["output"]}
        return [self._numbered((self._end or {}) | {"response": response})]

    def failure(self, error: Json) -> Json:
        cause = error["error"]
        fields = {"code": cause.get("code"), "message": cause.get("message"), "param": cause.get("param")}
        return {"type": "error", "sequence_number": self._sequence + 1, **fields, "error": cause}

    def _as_one(self, response: Json) -> Json:
        return response | {"id": self._id} if self._id else response

    def _numbered(self, event: Json) -> Json:
        self._sequence += 1
        is_right = event.get("sequence_number", self._sequence) == self._sequence
        return event if is_right else event | {"sequence_number": self._sequence}


class Responses(Api):
    format = "responses"
    provider = "openai"
    history = "input"
    relay = ResponsesRelay
    unsupported = {  # noqa: RUF012
        "previous_response_id": _HELD_THERE,
        "conversation": _HELD_THERE,
        "background": "the reply would not pass through the proxy",
    }

    def split(self, request: Json) -> tuple[list[Any], list[Any]]:
        given = request["input"]
        return split_system([{"role": "user", "content": given}] if isinstance(given, str) else given)

    def definition(self, tool: Tool) -> Json:
        return dict(tool.responses())

    def prompt(self, request: Json, system: list[Any], context: Context, note: bool) -> Json:
        return {"input": system + context.responses(note=note, cache="prompt_cache_options" in request)}

    def messages(self, request: Json, reply: Json) -> list[Json]:
        """Reasoning that is neither stored nor sealed cannot be sent back, nor can the ids that are tied to it."""
        items: list[Json] = reply["output"]
        lost = [item for item in items if item["type"] == "reasoning" and not item.get("encrypted_content")]
        if request.get("store") is not False or not lost:
            return items
        kept = [item for item in items if item not in lost]
        return [without(item, "id") if item["type"] in ("message", "function_call") else item for item in kept]

    def calls(self, reply: Json) -> list[ReplyCall]:
        answered = {item.get("call_id") for item in reply["output"] if item["type"].endswith("_output")}
        return [
            ReplyCall(item["call_id"], item["name"], item.get("arguments") or "{}")
            if item["type"] == "function_call" and not item.get("namespace")
            else ReplyCall("", None, "")
            for item in reply["output"]
            if item.get("call_id") not in (None, *answered) or item["type"] == "mcp_approval_request"
        ]

    def shown(self, request: Json, reply: Json, hidden: str) -> Json:
        output = [item for item in reply["output"] if not _is_call_of(hidden, item)]
        return _as_asked(request, reply) | {"output": output}


def _is_call_of(tool: str, item: Json) -> bool:
    return item.get("type") == "function_call" and item.get("name") == tool and not item.get("namespace")


def _as_asked(request: Json, response: Json) -> Json:
    """A response repeats its request's tools, of which the proxy's own is the last."""
    asked = {
        "tools": (response.get("tools") or [])[: len(request.get("tools") or ())],
        "tool_choice": request.get("tool_choice") or "auto",
    }
    return response | {key: value for key, value in asked.items() if key in response}
