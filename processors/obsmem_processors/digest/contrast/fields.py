"""What a field of a record is for, judged by its name, and whether its value tells of a failure."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from enum import IntEnum
from functools import lru_cache

from obsmem_processors.digest.records import FieldName
from obsmem_processors.digest.severity import Severity, judge, sounds_bad


class FieldRole(IntEnum):
    """In the order in which fields are worth showing."""

    NAME = 0
    STATE = 1
    MESSAGE = 2
    TIME = 3
    OTHER = 4
    DETAIL = 5
    """A deep setting, worth showing only where it differs from its peers'."""
    NOISE = 6


_ROLES = {
    FieldRole.NOISE: r"uid|uuid|etag|hash|sha\d*|checksum|fingerprint|(?:resource|api|event)version|selflink"
    r"|generatename|(?:container|image|node|event|request|req|trace|span)id|.*(?:avatar|surl)|generation|observedgeneration",
    FieldRole.NAME: r"(?:alert|alarm|rule|monitor|operation|display|full|host|service|span|job|event|test|file"
    r"|user)?name"
    r"|title|id|key|pod|host|instance|service|test|address|path|file|unit|command|names|namespace",
    FieldRole.STATE: r"status|state|laststate|phase|reason|errors?|level|levelname|severity|type|result|conclusion"
    r"|outcome|health|ready|(?:exit|status|return|error)code|restarts|restartcount|actions?|active|sub"
    r"|(?!desired|target).*stat(?:e|us)(?:value|reason)?",
    FieldRole.MESSAGE: r"|msg|message|output|log|text|line|body|event|summary|stderr|errormessage"
    r"|(?:.*status)?description",
    FieldRole.TIME: r"t|ts|time|@?timestamp|date|datetime|created(?:at)?"
    r"|(?:event|start|log|last|realtime)time(?:stamp)?",
}
_ROLE_PATTERNS = [(role, re.compile(pattern)) for role, pattern in _ROLES.items()]
_NOT_LETTERS = re.compile(r"[\s_-]")
_COUNTS_FAILURES = re.compile(
    r"(?:exit|return)(?:code|status)|rc|(?!max|allow|on|ignore).*(?:errors|failures|failed)(?:total|count)?|error|rejected.*|unavailablereplicas"
)
_HOLDS_FAILURE = re.compile(r"(?:last)?(?:err|errors?|exception|failure|fault)(?:code|message|msg|type|reason)?")
_SHOULD_BE_TRUE = re.compile(r"ready|healthy|success(?:ful)?|ok|available|passed|up|running|podscheduled")
_SHOULD_BE_FALSE = re.compile(
    r"(?:is|has)?error|fail(?:ed|ure)|firing|timedout|unschedulable|oomkilled|\w+(?:pressure|detected)"
)
_BAD_STATES = frozenset(
    {"warning", "pending", "unknown", "terminating", "critical", "down", "degraded", "red", "alarm", "alerting"}
    | {"timeout", "lost", "outofsync", "blocked", "crit"}
)
_BAD_ENDING = re.compile(r"(?:exited|restarting) \([1-9]")
_NOTHING = frozenset({"none", "null", "nil", "<nil>", "<none>", "-", "0", "no", "ok", "n/a"})
_SETTINGS = re.compile(
    r"spec|args|command|cmd|env|environment|labels|annotations|tolerations|config|settings|options|parameters|rules"
    r"|.*(?:policy|path|url|probe|threshold|strategy)|liveness|readiness|startup|expr|query|description|title"
)
_RULE_FIELDS = frozenset({"expr", "query", "condition", "threshold"})
_QUIET_LEVELS = frozenset({"info", "debug", "trace", "notice", "normal", "information", "10", "20", "30"})
_WARNINGS = frozenset({"warn", "warning", "40"})
_LEVELS = frozenset({"level", "levelname", "severity", "type"})
_FRACTION = re.compile(r"(\d+)/(\d+)")
_WRAPPERS = frozenset({"metadata", "spec", "data", "attributes", "properties", "tags", "fields", "metric", "labels"})
_NAME_CHARS = 80
_TENSE = re.compile(r"(?i)last|prev|before|after|old|new|desired")


@lru_cache(maxsize=8_192)
def _plain(part: str) -> str:
    return _NOT_LETTERS.sub("", part.partition("[")[0]).lower()


@lru_cache(maxsize=8_192)
def role_of(name: FieldName) -> FieldRole:
    leaf = _plain(name[-1])
    if "annotations" in name[1:-1]:
        return FieldRole.NOISE
    if name[0] == "spec" and len(name) > 2 and leaf != "image" and "resources" not in name:
        return FieldRole.DETAIL
    if leaf == "name" and len(name) > 1 and _plain(name[-2]) in ("state", "status"):
        return FieldRole.STATE
    return next((role for role, pattern in _ROLE_PATTERNS if pattern.fullmatch(leaf)), FieldRole.OTHER)


@lru_cache(maxsize=8_192)
def is_setting(name: FieldName) -> bool:
    """Whether a field is configuration. One such as `restartPolicy: OnFailure` reports no failure."""
    return any(_SETTINGS.fullmatch(_plain(part)) for part in name)


def are_rules(names: Iterable[FieldName]) -> bool:
    """Records that define when to alert, whose severity is that of an alert that may never fire."""
    return any(_plain(name[-1]) in _RULE_FIELDS for name in names)


def is_quiet(row: dict[FieldName, str]) -> bool:
    return any(_plain(name[0]) in _LEVELS and value.lower() in _QUIET_LEVELS for name, value in row.items())


def is_warning(row: dict[FieldName, str]) -> bool:
    return any(_plain(name[-1]) in ("level", "levelname") and value.lower() in _WARNINGS for name, value in row.items())


def severities(name: FieldName, values: Collection[str], *, in_rule: bool) -> dict[str, Severity]:
    """The severity of each of a field's distinct values that tells of a failure."""
    role, leaf = role_of(name), _plain(name[-1])
    if (
        is_setting(name)
        or role >= FieldRole.DETAIL
        or (in_rule and leaf not in ("state", "health", "lasterror", "status"))
    ):
        return {}
    subject = _plain(name[-2]) if leaf == "status" and len(name) > 1 else leaf
    named_for_it = any(_HOLDS_FAILURE.fullmatch(_plain(part)) for part in name[-2:])
    is_telling = any(each.fullmatch(subject) for each in (_COUNTS_FAILURES, _SHOULD_BE_TRUE, _SHOULD_BE_FALSE))
    if not (role == FieldRole.STATE or named_for_it or is_telling or leaf.endswith("code")):
        values = list(filter(sounds_bad, values))
    judged = ((value, _severity(role, leaf, subject, value, named_for_it=named_for_it)) for value in values if value)
    return {value: severity for value, severity in judged if severity >= Severity.TROUBLE}


def _severity(role: FieldRole, leaf: str, subject: str, value: str, *, named_for_it: bool) -> Severity:
    lower = value.lower()
    if lower in ("true", "false"):
        wrong = (_SHOULD_BE_FALSE if lower == "true" else _SHOULD_BE_TRUE).fullmatch(subject)
        return Severity.TROUBLE if wrong else Severity.NONE
    if value.isascii() and value.lstrip("-").isdigit():
        if leaf == "level":
            return Severity.ERROR if value in ("50", "60") else Severity.NONE
        if leaf.endswith(("status", "statuscode")) or leaf == "code":
            return Severity.ERROR if len(value) == 3 and value[0] == "5" else Severity.NONE
        return Severity.ERROR if value != "0" and _COUNTS_FAILURES.fullmatch(leaf) else Severity.NONE
    severity = max(map(judge, value.split("\n"))) if "\n" in value else judge(value)
    if named_for_it:
        return Severity.NONE if lower in _NOTHING else max(severity, Severity.ERROR)
    if role == FieldRole.STATE:
        fraction = _FRACTION.fullmatch(value) if leaf == "ready" else None
        is_bad = (
            lower.partition(" (")[0] in _BAD_STATES
            or _BAD_ENDING.match(lower)
            or (fraction and fraction[1] != fraction[2])
        )
        return max(severity, Severity.TROUBLE if is_bad else Severity.NONE)
    if role == FieldRole.MESSAGE and (leaf or re.search(r"(?m)(?:^|, )Warning[ ,]", value)):
        return severity
    # Elsewhere, as in a title or a commit's message, people write about failures.
    return severity if severity >= Severity.ERROR and (role != FieldRole.NAME or " " in value) else Severity.NONE


def distinct(row: dict[FieldName, str], names: Iterable[FieldName]) -> list[FieldName]:
    """Leaves out each field that repeats the value of an earlier one."""
    firsts: dict[object, FieldName] = {}
    for name in names:
        value = row.get(name, "")
        firsts.setdefault(value if len(value) > 8 or value.lower() == "false" else name, name)
    return list(firsts.values())


def names_of_parts(row: dict[FieldName, str], failing: Iterable[FieldName]) -> list[FieldName]:
    """The fields that name the part of a record, such as one of its containers, in which the first failure is."""
    first = next(iter(failing), ())
    return [name for depth in range(1, len(first)) if (name := (*first[:depth], "name")) in row]


def short_names(names: Collection[FieldName]) -> dict[FieldName, str]:
    """Each path cut to the end that tells it from the others. A part such as `lastState` always stays."""
    ends = Counter(name[-length:] for name in names for length in range(1, len(name) + 1))
    short = {}
    for name in names:
        length = next((length for length in range(1, len(name)) if ends[name[-length:]] == 1), len(name))
        if length == 1 < len(name) and name[-2] not in _WRAPPERS and role_of(name) != FieldRole.STATE:
            length = 2
        kept = [part for part in name[:-length] if _TENSE.match(part)] + list(name[-length:])
        short[name] = _end_of(".".join(filter(None, kept)))
    return short


def _end_of(name: str) -> str:
    """Cut between words, since the end of a number would pass for another number."""
    return name if len(name) <= _NAME_CHARS else "…" + re.sub(r"^\S* ", "", name[-_NAME_CHARS:])
