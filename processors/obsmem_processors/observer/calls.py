"""Reads a tool call: its arguments in brief, the look that it belongs to, and whether it changes something."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import islice
from typing import Any

from obsmem_processors.digest import without_times
from obsmem_processors.json_data import leaves
from obsmem_processors.prose.words import shorten
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import ToolCall
from obsmem_schemas.observations import Observation

_ARGUMENTS_CHARS = 200
_ECHOED_ARGUMENTS = 16
_WINDOW = r"since|until|start|end|from|to|after|before|last|tail|window|lookback|range|period|duration|step|time\w*"
_WINDOW_NAME = re.compile(rf"(?:{_WINDOW})(?:[_-]?(?:at|time|date|datetime|seconds|minutes|hours|lines))?", re.I)
_WINDOW_VALUE = re.compile(
    r"(?:now)?(?:-\d+|[-+]?[\d.]+ ?(?:[smhdw]|(?:sec|second|min|minute|hour|day|week)s?(?: ago)?))?", re.I
)
_AMOUNT_NAME = re.compile(r"tail|step|second|minute|hour", re.I)
_WINDOW_FLAG = re.compile(r"""\s--(?:since|until|tail)[\w-]*[= ](?:"[^"]*"|'[^']*'|\S+)""")
_COMMAND_NAMES = ("command", "cmd", "action", "verb", "operation", "method", "args")
_SQL_NAMES = ("query", "sql", "statement")
_CHANGING_SQL = re.compile(
    r"\s*(?:insert into|update \S+ set|delete from|(?:alter|create|drop|truncate) (?:table|index|system|user|database)"
    r"|kill (?:query )?\d|select pg_(?:terminate|cancel)_backend)",
    re.I,
)
_NAME_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_CHANGING = frozenset(
    "add apply book cancel cordon create delete deploy disable drain edit enable failover flush insert install kill "  # noqa: SIM905
    "modify patch promote purge put reboot refund reload remove replace resize restart revert rm rollback rotate "
    "scale send set stop terminate uncordon undo update upgrade write".split()
)
_READING = frozenset(
    "cat check describe diff fetch find get grep history list log logs ls plan query read search show status test "  # noqa: SIM905
    "top view".split()
)


@dataclass(frozen=True)
class Call:
    entry: Entry
    call: ToolCall

    @cached_property
    def _arguments(self) -> Any:
        try:
            # JSON may spell half a surrogate pair, which no record can hold.
            given = json.loads(re.sub(r"\\u[dD][89a-fA-F]\w\w", "", self.call.arguments))
        except (ValueError, RecursionError):
            return self.call.arguments
        return {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given

    @cached_property
    def brief(self) -> str:
        """Each argument gets an equal share, so that a file's content does not crowd out its path."""
        arguments = self._arguments
        if not isinstance(arguments, dict) or not arguments:
            return "" if arguments == {} else shorten(" ".join(self.call.arguments.split()), _ARGUMENTS_CHARS)
        share = max(_ARGUMENTS_CHARS // len(arguments), 60)
        parts = []
        for name, value in arguments.items():
            text = value if isinstance(value, str) else ", ".join(_leaf_texts(value))
            text = shorten(" ".join(text[: 4 * share].split()), share if isinstance(value, str) else min(share, 80))
            parts.append(f"{name}=[{text}]" if isinstance(value, list | dict) else f"{name}={text}")
        return shorten(", ".join(parts), 2 * _ARGUMENTS_CHARS)

    @cached_property
    def look(self) -> str:
        """Equal for calls that differ only in the time that they ask about."""
        arguments = self._arguments if isinstance(self._arguments, dict) else {"": self._arguments}
        given = ((name, _WINDOW_FLAG.sub("", "\0".join(_leaf_texts(value)))) for name, value in arguments.items())
        return hashed(self.call.name, sorted(pair for pair in given if not _names_a_time(*pair)))

    @cached_property
    def changes_something(self) -> bool:
        """Told by its SQL, or else by the first verb of the tool's name or of its command."""
        arguments = self._arguments if isinstance(self._arguments, dict) else {}
        if any(_CHANGING_SQL.match(leaf) for name in _SQL_NAMES for leaf in _leaf_texts(arguments.get(name, ""))):
            return True
        command = " ".join(leaf[:80] for name in _COMMAND_NAMES for leaf in _leaf_texts(arguments.get(name, "")))
        said = [*_NAME_PARTS.findall(self.call.name), *command.split()[:6]]
        return next((word in _CHANGING for word in map(str.lower, said) if word in _CHANGING | _READING), False)

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(_leaf_texts(self._arguments))

    def is_echo(self, text: str) -> bool:
        """Whether a text is mostly this call's own arguments, which many tools repeat in their output."""
        rest = text
        for value in islice(_leaf_texts(self._arguments), _ECHOED_ARGUMENTS):
            if len(value) > 3:
                rest = rest.replace(value[:_ARGUMENTS_CHARS], "")
        return 2 * len(rest) < len(text)


def observe_call(call: Call, result: Entry | None) -> Observation:
    """A call whose result is observed on other lines, or is not in the job."""
    return Observation(
        text=f"called {call.call.name}({call.brief})",
        kind="action",
        actor="assistant",
        priority="medium",
        time=call.entry.time,
        sources=(call.entry.seq, result.seq) if result else (call.entry.seq,),
        marks=("change",) if call.changes_something else (),
        rank=0.45,
    )


def look_of(entry: Entry, call: Call | None) -> str:
    """Outputs without a call are one look for each tool and source."""
    return call.look if call else _look_without_call(entry.tool, entry.source)


@lru_cache(maxsize=1_024)
def _look_without_call(tool: str | None, source: str | None) -> str:
    return hashed(tool, source)


def hashed(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=6).hexdigest()


def _names_a_time(name: str, value: str) -> bool:
    if not _WINDOW_NAME.fullmatch(name):
        return False
    # A bare number may be a line or a page.
    is_amount = value.isdigit() and _AMOUNT_NAME.search(name)
    return bool(is_amount or _WINDOW_VALUE.fullmatch(without_times(value).strip(" <>*")))


def _leaf_texts(value: Any) -> Iterator[str]:
    return (leaf if isinstance(leaf, str) else json.dumps(leaf) for leaf in leaves(value))
