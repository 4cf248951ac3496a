"""OpenAI's Chat Completions."""

from typing import Any

from obsmem.context import Context
from obsmem.integrations.tool import Tool
from obsmem.proxy.api import Api, Relay, ReplyCall, split_system
from obsmem_processors.providers.parts import Json, without

_SAID_ONCE = ("role", "id", "type", "name", "format")


class ChatRelay(Relay):
    _id: str | None = None
    _shown_calls = 0

    def begin(self) -> None:
        super().begin()
        self._message: Json = {"role": "assistant"}
        self._calls: dict[Any, Json] = {}
        self._places: dict[Any, int] = {}
        self._held: list[Json] = []
        self._finish: str | None = None
        self._usage: Json | None = None

    def take(self, event: Json) -> list[Json]:
        if event.get("error"):
            self._finish = None
            return [event]
        self._id = self._id or event.get("id")
        self._usage = event.get("usage") or self._usage
        if self._round > 1 and self._id:
            event = event | {"id": self._id}
        if event.get("choices"):
            choice = event["choices"][0]
            self._finish = choice.get("finish_reason") or self._finish
            if (delta := self._shown(choice.get("delta") or {})) != (choice.get("delta") or {}):
                event = event | {"choices": [choice | {"delta": delta}]}
        if self._finish:
            self._held.append(event)
        return [] if self._finish else [event]

    def reply(self) -> Json | None:
        message = _joined(self._message) | ({"tool_calls": _joined(list(self._calls.values()))} if self._calls else {})
        choice = {"message": message, "finish_reason": self._finish}
        return {"choices": [choice], "usage": self._usage} if self._finish or self.is_done else None

    def pause(self) -> list[Json]:
        """Some servers put the last words into the chunk that says why they stopped."""
        spoke = [each for each in self._held if each.get("choices") and each["choices"][0].get("delta")]
        return [without(_finished(each, None), "usage") for each in spoke]

    def end(self, shown: Json) -> list[Json]:
        events = [each | {"usage": shown["usage"]} if each.get("usage") else each for each in self._held]
        return [_finished(each, shown["choices"][0]["finish_reason"]) for each in events]

    def failure(self, error: Json) -> Json:
        return error

    def _shown(self, delta: Json) -> Json:
        _add(self._message, without(delta, "tool_calls"))
        if self._round > 1:
            delta = without(delta, "role")  # Clients join what is sent twice.
        if not delta.get("tool_calls"):
            return delta
        pieces = [shown for piece in delta["tool_calls"] if (shown := self._shown_piece(piece))]
        return delta | {"tool_calls": pieces} if pieces else without(delta, "tool_calls")

    def _shown_piece(self, piece: Json) -> Json | None:
        key = piece.get("index", piece.get("id") or next(reversed(self._calls), 0))
        if key not in self._calls and _call(piece).name != self._hidden:
            self._places[key], self._shown_calls = self._shown_calls, self._shown_calls + 1
        _add(self._calls.setdefault(key, {}), without(piece, "index"))
        return piece | {"index": self._places[key]} if key in self._places else None


class Chat(Api):
    format = "openai"
    provider = "openai"
    relay = ChatRelay
    unsupported = {"functions": "use `tools`", "function_call": "use `tool_choice`"}  # noqa: RUF012

    def refusal(self, request: Json) -> tuple[str, str] | None:
        return super().refusal(request) if request.get("n") in (None, 1) else ("n", "a history goes on from one reply")

    def split(self, request: Json) -> tuple[list[Any], list[Any]]:
        return split_system(request["messages"])

    def definition(self, tool: Tool) -> Json:
        return dict(tool.openai())

    def prompt(self, request: Json, system: list[Any], context: Context, note: bool) -> Json:
        return {"messages": system + context.openai(note=note, cache="prompt_cache_options" in request)}

    def messages(self, request: Json, reply: Json) -> list[Json]:
        return [{"role": "assistant"} | reply["choices"][0]["message"]]

    def calls(self, reply: Json) -> list[ReplyCall]:
        return list(map(_call, reply["choices"][0]["message"].get("tool_calls") or ()))

    def shown(self, request: Json, reply: Json, hidden: str) -> Json:
        choice = reply["choices"][0]
        calls = choice["message"].get("tool_calls") or []
        if (kept := [call for call in calls if _call(call).name != hidden]) == calls:
            return reply
        if kept:
            return reply | {"choices": [choice | {"message": choice["message"] | {"tool_calls": kept}}]}
        message = {"content": ""} | without(choice["message"], "tool_calls")
        finish = "stop" if choice["finish_reason"] == "tool_calls" else choice["finish_reason"]
        return reply | {"choices": [choice | {"message": message, "finish_reason": finish}]}


def _call(call: Json) -> ReplyCall:
    function = call.get("function") or {}
    return ReplyCall(call.get("id", ""), function.get("name"), function.get("arguments") or "{}")


def _finished(chunk: Json, reason: str | None) -> Json:
    choice: Json = next(iter(chunk.get("choices") or ()), {})
    return chunk | {"choices": [choice | {"finish_reason": reason}]} if choice.get("finish_reason") else chunk


class _Pieces(list[str]):
    """The streamed pieces of one text. Joining them once, at the end, takes linear time."""


def _add(whole: Json, delta: Json) -> None:
    """Texts grow, objects merge, and a list's items merge if they have the same `index`."""
    for key, value in delta.items():
        if isinstance(value, str) and key not in _SAID_ONCE:
            whole.setdefault(key, _Pieces()).append(value)
        elif isinstance(value, dict):
            _add(whole.setdefault(key, {}), value)
        elif isinstance(value, list):
            items = whole.setdefault(key, [])
            for item in value:
                if not (isinstance(item, dict) and "index" in item):
                    items.append(item)
                    continue
                if not items or any(items[-1].get(name) != item.get(name) for name in ("index", "type")):
                    items.append({})
                _add(items[-1], item)
        elif value not in (None, ""):
            whole[key] = value


def _joined(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _joined(each) for key, each in value.items()}
    if isinstance(value, list):
        return "".join(value) if isinstance(value, _Pieces) else list(map(_joined, value))
    return value
