"""Judges whether a value could be a secret."""

import re

from obsmem_processors.redaction.rule import MARKER

_PLACEHOLDER = re.compile(
    r"""
    \$[A-Z_]+[A-Z0-9_]*\Z | \$[a-z_]+\Z | \$\{ | \$\( | \{\{ | \{[\w.\[\]!:]*\}?\Z | \#\{
    | %\(\w+ | (?:%[sdrvq]\W?)+\Z | %\w+%\Z
    | <[\w\ .-]*>?\Z | \[[a-zA-Z\ ]*\]?\Z | \([a-z\ ]*\)?\Z | [\W_]+\Z | [xX]{3,}\Z | \$\d\Z
    | (?:~|\.{1,2})?/(?:[a-z._][\w.-]*(?:/[\w.@+-]+)+|[a-z._-]+)/?\Z | [A-Z]:\\ | arn:aws
    | (?i:none|null|nil|undefined|true|false|yes|no|on|off|empty|unset|required|optional|redacted|hidden|masked
        |str|string|bytes|int|bool|boolean|any|text|secretstr|read|write|invalid|missing|expired|incorrect)\.?\Z
    """,
    re.VERBOSE,
)
_CODE = re.compile(
    r"[-*&!(\[{]*[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+(?:[:.]|@[0-9a-f]{6,8})?\Z|[(\[{]"
)
_WORDS = re.compile(
    r"(?>(?:[A-Z]?[a-z]{2,20}+|[A-Z]{2,20}+)\d{0,4}+[-_./: ]*+|[a-zA-Z]?\d{0,4}+[-_./: ]++)++[a-z]?\d{0,4}"
)
_RESOURCE = re.compile(r"(?=(?:.*[-./])?[a-z]{4,}[-./])[a-z0-9]{1,15}(?:[-./][a-z0-9]{1,15})+")
_OPAQUE = re.compile(r"[\w+/=.~:|%!$*@#\\-]+", re.ASCII)


def is_placeholder(value: str) -> bool:
    """A variable, a mask, a path or a type: what stands where a secret would."""
    return MARKER in value or bool(_PLACEHOLDER.match(value))


def is_expression(value: str) -> bool:
    """Whether a value is code: a call, an index, an attribute or the start of a collection."""
    return bool(_CODE.match(value))


def looks_random(value: str) -> bool:
    """Whether a value seems to be made by a machine, unlike a name made of words."""
    if len(value) < 8 or not _OPAQUE.fullmatch(value) or not re.search("[A-Za-z]", value):
        return False
    if _RESOURCE.fullmatch(value):
        return False
    return len(re.findall(r"[a-zA-Z]\d|\d[a-zA-Z]", value)) >= 4 or not _WORDS.fullmatch(value)
