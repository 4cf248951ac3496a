"""Anthropic's Messages."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

from obsmem.context import Context
from obsmem.integrations.tool import Tool
from obsmem.proxy.api import Api, Relay, ReplyCall
from obsmem_processors.providers.parts import Json, without

_GROWING = ("text", "thinking", "partial_json")


class AnthropicRelay(Relay):
    _shown_blocks = 0

    def begin(self) -> None:
        super().begin()
        self._message: Json = {}
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._places: dict[int, int] = {}
        self._held: list[Json] = []

    def take(self, event: Json) -> list[Json]:
        match event.get("type"):
            case "message_start":
                self._message = dict(event["message"])
                return [event] if self._round == 1 else []
            case "message_delta" | "message_stop":
                usage = (self._message.get("usage") or {}) | without(event.get("usage") or {})
                self._message |= event.get("delta", {}) | {"usage": usage}
                self._held.append(event)
                return []
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
                if not _is_call_of(self._hidden, event["content_block"]):
                    self._places[event["index"]], self._shown_blocks = self._shown_blocks, self._shown_blocks + 1
            case "content_block_delta":
                self._add(event["index"], event["delta"])
        if "index" not in event:
            return [event]
        place = self._places.get(event["index"])
        return [] if place is None else [event if place == event["index"] else event | {"index": place}]

    def reply(self) -> Json | None:
        if not self._held or self._held[-1]["type"] != "message_stop":
            return None
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, key), pieces in self._pieces.items():
            if key != "partial_json":
                blocks[index][key] = (blocks[index].get(key) or "") + "".join(pieces)
            else:
                with suppress(ValueError):  # The input is empty, or was cut off at `max_tokens`.
                    blocks[index]["input"] = json.loads("".join(pieces))
        return self._message | {"content": [*(self._message.get("content") or ()), *blocks.values()]}

    def end(self, shown: Json) -> list[Json]:
        def as_shown(event: Json) -> Json:
            usage = {"usage": shown["usage"]} if self._round > 1 else {}
            return event | usage | {"delta": event["delta"] | {"stop_reason": shown["stop_reason"]}}

        return [as_shown(event) if "delta" in event else event for event in self._held]

    def failure(self, error: Json) -> Json:
        return error | {"type": "error"}

    def _add(self, index: int, delta: Json) -> None:
        block = self._blocks[index]
        for key, value in without(delta, "type").items():
            if key in _GROWING:
                self._pieces[index, key].append(value)
            elif key == "citation":
                block["citations"] = [*(block.get("citations") or ()), value]
            else:
                block[key] = value


class Anthropic(Api):
    format = "anthropic"
    provider = "anthropic"
    relay = AnthropicRelay
    unsupported = {"thread": "the provider would hold the history; send all of it as `messages`"}  # noqa: RUF012
    no_calls = {"type": "none"}  # noqa: RUF012

    def split(self, request: Json) -> tuple[list[Any], list[Any]]:
        return [], request["messages"]

    def definition(self, tool: Tool) -> Json:
        return dict(tool.anthropic())

    def prompt(self, request: Json, system: list[Any], context: Context, note: bool) -> Json:
        # Our markers last five minutes, and none may stand before one that lasts longer.
        rendered = context.anthropic(note=note, cache=(request.get("cache_control") or {}).get("ttl") in (None, "5m"))
        if not rendered["system"]:
            return {"messages": rendered["messages"]}
        own = request.get("system") or []
        return rendered | {
            "system": ([{"type": "text", "text": own}] if isinstance(own, str) else own) + rendered["system"]
        }

    def messages(self, request: Json, reply: Json) -> list[Json]:
        return [{"role": "assistant", "content": reply["content"]}]

    def calls(self, reply: Json) -> list[ReplyCall]:
        return [
            ReplyCall(block["id"], None if block.get("toolset_name") else block["name"], block["input"])
            for block in reply["content"]
            if block["type"] == "tool_use"
        ]

    def shown(self, request: Json, reply: Json, hidden: str) -> Json:
        if (content := [block for block in reply["content"] if not _is_call_of(hidden, block)]) == reply["content"]:
            return reply
        shown = reply | {"content": content}
        has_ended = shown["stop_reason"] == "tool_use" and not self.calls(shown)
        return shown | {"stop_reason": "end_turn"} if has_ended else shown

    def error(self, status: int, message: str, parameter: str | None = None) -> Json:
        return {"type": "error", "error": without(super().error(status, message)["error"])}


def _is_call_of(tool: str, block: Json) -> bool:
    return block["type"] == "tool_use" and block["name"] == tool and not block.get("toolset_name")
