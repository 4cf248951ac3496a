"""Samples of every item and block type that the installed SDKs declare, made from their own definitions."""

import types
from collections.abc import Iterable
from itertools import count
from typing import Any, Literal, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict

PNG = "iVBORw0KGgo" + "A" * 400
CALL_ID = "call_1"
SAID = frozenset({"text", "content", "output", "result", "stdout", "stderr", "logs", "refusal", "snippet", "lines"})
"""The fields that hold what a tool or a person said."""

_FIXED = {
    **dict.fromkeys(("call_id", "tool_use_id", "tool_call_id", "approval_request_id"), CALL_ID),
    **dict.fromkeys(("image_url", "audio_url"), f"data:image/png;base64,{PNG}"),
    "url": "https://example.com/page",
    "arguments": '{"pod": "api"}',
    "name": "logs",
}
# A marker is ours to set, logprobs are dropped, and the others name a second item or replace a field.
_LEFT_OUT = (
    "logprobs",
    "cache_control",
    "prompt_cache_breakpoint",
    "caller",
    "file_data",
    "function_call",
    "audio",
    "refusal",
)


class Sampler:
    """Each text is different, and `said` collects those that must be found again."""

    def __init__(self, pick):
        self._pick = pick
        self._numbers = count()
        self.said = []
        self.widest = 1

    def sample(self, hint, key="", kind=None):
        origin, arguments = get_origin(hint), get_args(hint)
        if is_typeddict(hint):
            return self._object(hint)
        if origin in (Union, types.UnionType):
            choices = [each for each in arguments if _is_json(each)]
            self.widest = max(self.widest, len(choices))
            return self.sample(choices[self._pick % len(choices)], key, kind)
        if origin is Literal:
            return arguments[0]
        if origin is dict or hint in (object, Any):
            return {"pod": "api"}
        if origin is not None:
            return [self.sample(each, key, kind) for each in members(arguments[0])[:6]]
        return self._text(key, kind) if hint is str else hint(1)

    def _object(self, hint):
        hints, extras = get_type_hints(hint), get_type_hints(hint, include_extras=True)
        kind = kind_of(hint)
        keys = [key for key in hints if key not in _LEFT_OUT or get_origin(extras[key]) is Required]
        if "role" in hints:
            keys = [key for key in keys if key != "status" or get_origin(extras[key]) is Required]
        if kind == "mcp_call":
            keys.remove("approval_request_id")
        return {key: self.sample(hints[key], key, kind) for key in keys}

    def _text(self, key, kind):
        if (kind, key) in (("base64", "data"), ("image_generation_call", "result"), (None, "data")):
            return PNG
        if key in _FIXED:
            return _FIXED[key]
        word = f"{key.replace('_', '')}{next(self._numbers)}x"
        if key in SAID or (kind, key) == ("text", "data"):
            self.said += [word] * (kind not in ("summary_text", "reasoning_text"))
            return f"Here is {word}\nand its second line."
        return word


def members(union):
    choices = get_args(union) if get_origin(union) in (Union, types.UnionType) else (union,)
    return [each for each in choices if _is_json(each)]


def kind_of(hint):
    hints = get_type_hints(hint)
    declared = members(hints["type"])[0] if "type" in hints else None
    return get_args(declared)[0] if get_origin(declared) is Literal else None


def samples(hint):
    """The type with each choice that its fields offer, and the words that each says."""
    for pick in count():
        sampler = Sampler(pick)
        yield sampler.sample(hint), sampler.said
        if pick + 1 >= min(sampler.widest, 6):
            return


def _is_json(hint):
    """The SDKs also take their own response objects, and files."""
    origin = get_origin(hint)
    if is_typeddict(hint) or hint in (str, int, float, bool, object) or origin in (Literal, dict, Union):
        return True
    return (
        origin is not None
        and origin.__name__ != "IO"
        and (issubclass(origin, Iterable) or "Sequence" in origin.__name__)
    )
