"""What a field of a record is for, judged by its name, and whether its value means trouble."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from obsmem_processors.digest.pieces import excerpt
from obsmem_processors.digest.severity import Severity, assess


class Role(Enum):
    NAME = auto()
    STATE = auto()
    OTHER = auto()
    NOISE = auto()


_ROLES = {
    Role.NOISE: r"uid|uuid|etag|hash|sha\d*|checksum|fingerprint|(?:resource|api)version|selflink|generatename"
    r"|(?:container|image|node)_?id|.*(?:avatar|_url)",
    Role.NAME: r"(?:alert|alarm|rule|monitor|operation|display|full|host|service|span|job)?_?name"
    r"|title|id|key|pod|host|instance|service",
    Role.STATE: r"status|state|phase|reason|message|msg|errors?|level|severity|type|result|conclusion|outcome|health"
    r"|ready|summary|(?:exit|status|return|error)_?code|stderr|restarts|restart_?count"
    r"|(?:new_?|current_?)?state(?:_?value|_?reason)?",
}
_ROLE_PATTERNS = [(role, re.compile(pattern)) for role, pattern in _ROLES.items()]
_SHOULD_BE_ZERO = re.compile(r"(?:exit|return)_?(?:code|status)|errors?|failed|failures|unavailablereplicas")
_SHOULD_BE_TRUE = re.compile(r"(?:^|\.)(?:ready|healthy|success|ok|available|passed|up)(?:\.status)?$")
_SHOULD_BE_FALSE = re.compile(r"(?:^|\.)(?:(?:is_?)?error|failed|timed_?out|unschedulable|\w+pressure)(?:\.status)?$")
_BAD_STATES = frozenset(
    {"warning", "pending", "unknown", "terminating", "critical", "down", "degraded", "red", "alarm", "alerting"}
    | {"timeout", "lost", "false", "outofsync"}
)
_SETTINGS = re.compile(r"(?:^|\.)(?:spec|args|command|env|labels)\.|policy$|path$|url$")
_DEEP_SETTING = re.compile(r"(?:^|\.)(?:metadata\.annotations|spec\.(?!containers(?:\[\d+\])?\.resources).+)\.")
_FRACTION = re.compile(r"(\d+)/(\d+)")


def _leaf(key: str) -> str:
    return key.rpartition(".")[2].lower().replace(" ", "_")


@lru_cache(maxsize=4096)
def role_of(key: str) -> Role:
    leaf = _leaf(key)
    if _DEEP_SETTING.search(key) and leaf != "image":
        return Role.NOISE
    return next((role for role, pattern in _ROLE_PATTERNS if pattern.fullmatch(leaf)), Role.OTHER)


def is_trouble(key: str, value: str) -> bool:
    role, lower = role_of(key), value.lower()
    if lower in ("true", "false"):
        return bool((_SHOULD_BE_FALSE if lower == "true" else _SHOULD_BE_TRUE).search(key.lower()))
    if value.isascii() and value.lstrip("-").isdigit():
        leaf = _leaf(key)
        if leaf in ("status", "status_code", "statuscode", "code"):
            return len(value) == 3 and value >= "500"
        return value != "0" and bool(_SHOULD_BE_ZERO.fullmatch(leaf))
    if role == Role.STATE:
        if lower in _BAD_STATES or (_leaf(key) in ("error", "stderr") and lower not in ("none", "null", "-")):
            return True
        if fraction := _FRACTION.fullmatch(value):
            return fraction[1] != fraction[2]
    elif role == Role.NOISE or _SETTINGS.search(key.lower()):
        return False
    return assess(value)[0] >= (Severity.ERROR if role == Role.NAME else Severity.TROUBLE)


def short_names(keys: Sequence[str]) -> dict[str, str]:
    """Each dotted path cut to its last part, or to its last two where one would be ambiguous."""
    leaves = Counter(key.rpartition(".")[2] for key in keys)
    return {key: ".".join(key.split(".")[-1 if leaves[key.rpartition(".")[2]] == 1 else -2 :]) or key for key in keys}


def pairs(named: Sequence[tuple[str, str]], max_chars: int) -> str:
    shown = []
    for name, value in named:
        if max_chars <= 0:
            shown.append("…")
            break
        focus = assess(value)[1] if len(value) > 240 else 0
        shown.append(f"{excerpt(name, 80)}={excerpt(value, 240, focus)}")
        max_chars -= len(shown[-1]) + 1
    return " ".join(shown)
