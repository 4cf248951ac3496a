"""What a redaction rule is, and how one reads a value without breaking the quoting around it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

MARKER = "[REDACTED]"

QUOTE = r"""(?:(?:\\{7}|\\{3}|\\)?["'])"""
"""A quote, as it looks inside up to three layers of JSON strings."""
LINE_BREAK = r"(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)"

_OPENING = re.compile(r"""(\\{7}|\\{3}|\\|)"|'|`""")
_STRING_END = r"""(?:[ \t]*+(?:[,:}\]\r\n]|\Z)|\\++["nr]|")"""
_AFTER_STRING = re.compile(_STRING_END)
_QUOTE_OR_BREAK = re.compile(r'(?<!\\)(\\*+)"|[\r\n]|\Z')
_SINGLE_QUOTED = re.compile(rf"""(?![),])(?>(?!{LINE_BREAK})[^'`"\r]|"(?!{_STRING_END})){{0,4096}}+(?=['`])""")
_BARE = re.compile(
    r"""(?>[^\s"'`\\\x1b&;,<]++|\\++(?:/|u(?!00[0-7])[0-9a-f]{4})|[&;,<](?![\w .-]{1,40}=|[\s"'\\/]|\Z))++"""
)


class Secret(NamedTuple):
    start: int
    end: int
    quote: str = ""
    """Goes round the marker where it replaces a JSON number."""


class Rule(NamedTuple):
    cue: str
    """A short sign that a secret may be near, in syntax that both `re` and Rust's engine take: no look-around."""
    read: Callable[[str, re.Match[str]], Iterable[Secret]]
    """Finds the secrets at a cue. Its work is bounded, except over what it then yields."""


class AssignedValue(NamedTuple):
    start: int
    end: int
    text: str
    """Its start, which is enough to judge it by."""
    quoted: bool


def read_value(text: str, start: int, *, surely_opens: bool = False) -> AssignedValue | None:
    """The quoted or bare value at `start`. A quote there may instead close the JSON string that the name is in."""
    if not (opening := _OPENING.match(text, start)):
        end = bare.end() if (bare := _BARE.match(text, start)) else start
        if MARKER not in text[start:end]:
            end = start + len(text[start:end].removesuffix(":").rstrip(")}]"))
    elif opening[1] is None:
        start = opening.end()
        end = quoted.end() if (quoted := _SINGLE_QUOTED.match(text, start)) else start
        end = start + len(text[start:end].rstrip("\\"))
    elif surely_opens or not _AFTER_STRING.match(text, opening.end()):
        start = opening.end()
        end = _closing(text, start, len(opening[1]))
    else:
        return None
    return AssignedValue(start, end, text[start : min(end, start + 200)], bool(opening)) if end > start else None


def _closing(text: str, start: int, escapes: int) -> int:
    """Where a string ends whose quotes have this many backslashes, or where one around it does."""
    for found in _QUOTE_OR_BREAK.finditer(text, start):
        if found[1] is None:
            break
        # Each layer doubles the backslashes before a quote and adds one, so the low run of one bits are its own.
        own = (len(found[1]) ^ (len(found[1]) + 1)) >> 1
        if own <= escapes:
            return found.end() - 1 - own
    return found.start()
