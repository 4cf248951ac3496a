"""What each provider accepts: its SDK's types, with no unknown key, and the rules that types cannot state."""

import re
import types
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import Any, Literal, Required, Union, get_args, get_origin

from anthropic.types import MessageParam, TextBlockParam
from anthropic.types.beta import BetaMessageParam
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import ResponseInputItemParam
from typing_extensions import get_type_hints, is_typeddict

_MARKERS = ("cache_control", "prompt_cache_breakpoint")


@cache
def _fields(typed_dict):
    hints = get_type_hints(typed_dict, include_extras=True)
    required = {key for key, hint in hints.items() if get_origin(hint) is Required}
    return get_type_hints(typed_dict), required


def conforms(value, hint):
    """pydantic would pass unknown keys, and never looks inside an Iterable."""
    origin, arguments = get_origin(hint), get_args(hint)
    if is_typeddict(hint):
        hints, required = _fields(hint)
        has_keys = isinstance(value, dict) and required <= value.keys() <= hints.keys()
        return has_keys and all(conforms(each, hints[key]) for key, each in value.items())
    if origin in (Union, types.UnionType):
        return any(conforms(value, each) for each in arguments)
    if origin is Literal:
        return value in arguments
    if origin is not None and origin is not dict and (issubclass(origin, Iterable) or "Sequence" in origin.__name__):
        return isinstance(value, list) and all(conforms(each, arguments[0]) for each in value)
    return hint is Any or (hint is float and isinstance(value, int)) or isinstance(value, origin or hint)


def check_openai(messages):
    waiting, seen = set(), set()
    for message in messages:
        assert conforms(message, ChatCompletionMessageParam), message
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
            continue
        assert not waiting, f"unanswered: {waiting}"
        assert message.get("content") or message.get("tool_calls"), message
        for call in message.get("tool_calls", ()):
            assert call["id"] not in seen and len(call["id"]) <= 40
            assert re.fullmatch(r"[\w-]{1,64}", call[call["type"]]["name"], re.ASCII)
            waiting.add(call["id"])
            seen.add(call["id"])
    assert not waiting
    assert count_markers(messages) <= 4


def check_responses(items):
    waiting, seen = {}, set()
    for item, following in pairwise([*items, {"role": "user"}]):
        assert conforms(item, ResponseInputItemParam), item
        kind = item.get("type", "message")
        if kind.endswith(("_output", "_approval_response")):
            if call_id := item.get("call_id") or item.get("approval_request_id") or item.get("id"):
                assert _stem(waiting.pop(call_id)) == _stem(kind)
        elif call_id := item.get("call_id") or (kind == "mcp_approval_request" and item["id"]):
            assert call_id not in seen and len(call_id) <= 64
            waiting[call_id] = kind
            seen.add(call_id)
        elif kind == "reasoning":
            assert following.get("role") != "user" and not following.get("type", "").endswith("_output")
            assert following.get("type") != "function_call" or "id" in following, "the reasoning has lost its item"
        elif item.get("role") == "user":
            assert not waiting
    assert not waiting
    assert count_markers(items) <= 4


def _stem(kind):
    return re.sub(r"(_call)?(_output|_request|_response)?$", "", kind)


def check_anthropic(request):
    assert conforms(request["system"], list[TextBlockParam])
    waiting, seen, hosted = [], set(), set()
    for before, message, after in zip(
        [{}, *request["messages"]], request["messages"], [*request["messages"][1:], {}], strict=False
    ):
        assert conforms(message, MessageParam) or conforms(message, BetaMessageParam), message
        if message["role"] == "system":
            assert before.get("role") in ("user", "system") and after.get("role") != "user"
    for index, message in enumerate(each for each in request["messages"] if each["role"] != "system"):
        assert message["role"] == ("user", "assistant")[index % 2]
        blocks = message["content"]
        assert blocks and all(block["text"].strip() for block in blocks if block["type"] == "text")
        assert sorted(block.get("tool_use_id", "") for block in blocks[: len(waiting)]) == sorted(waiting)
        assert all(block["type"] != "tool_result" for block in blocks[len(waiting) :])
        for block in blocks:
            assert block.get("caller", {}).get("tool_id") in (None, *hosted)
            if block["type"].endswith("_tool_use"):
                hosted.add(block["id"])
            elif block["type"].endswith("_tool_result"):
                assert message["role"] == "assistant"
                hosted.remove(block["tool_use_id"])
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for call_id in waiting:
            assert call_id not in seen and re.fullmatch(r"[\w-]+", call_id, re.ASCII)
            seen.add(call_id)
    assert not waiting
    assert count_markers(request) <= 4


def check_all(context, **options):
    check_openai(context.openai(**options))
    check_responses(context.responses(**options))
    check_anthropic(context.anthropic(**options))


def count_markers(value):
    if isinstance(value, dict):
        return sum(key in _MARKERS or count_markers(each) for key, each in value.items())
    return sum(map(count_markers, value)) if isinstance(value, list) else 0


def as_cached(request):
    """A request as a prompt cache sees it: a run of parts, wherever the markers and the ends of messages are."""
    if isinstance(request, dict):
        return as_cached([{"role": "system", "content": request["system"]}, *request["messages"]])
    run = []
    for message in request:
        field = "output" if "output" in message else "content"
        parts = message.get(field) or []
        head = {key: each for key, each in message.items() if key not in (field, "tool_calls")}
        parts = [parts] if isinstance(parts, str) else [_unmarked(part) for part in parts]
        run += [(head, part) for part in parts + message.get("tool_calls", [])] or [(head, None)] * (len(head) > 1)
    return run


def extends(later, earlier):
    before = as_cached(earlier)
    return as_cached(later)[: len(before)] == before


def _unmarked(part):
    return {key: each for key, each in part.items() if key not in _MARKERS}
