"""Observes tool calls and machine output: what was called, with what, and what it showed, errors first."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from obsmem_processors.digest import findings
from obsmem_processors.observer.budget import LINE_TOKENS
from obsmem_processors.observer.repeats import bounded, template, with_others, without_times
from obsmem_processors.observer.words import shorten
from obsmem_processors.tokens import clip, count_tokens
from obsmem_schemas.entries import Entry, Finding
from obsmem_schemas.events import ToolCall
from obsmem_schemas.observations import Kind, Observation

_FATAL = re.compile(
    r"fatal|panic|critical|emerg|seg(?:mentation )?fault|out ?of ?memory|oomkill|core dump|corrupt|data loss|deadlock"
)
_PLAIN_NUMBER = re.compile(r"[1-9](?<!\d\d)(?!(?<=[45])\d\d(?!\d))\d*")
_FINDING_CHARS = 400
_ARGUMENTS_CHARS = 200
_ECHOED_ARGUMENTS = 16
_MOST_FIELDS = 8
_SHORT_CHARS = 30
_LEAST_TOKENS = 44
_LOG_TOKENS = 500
"""In an output larger than this, lines that differ only in numbers say the same."""
_MISSES = 8
"""So many findings in a row that don't fit end the search for one that does."""


@dataclass(frozen=True, slots=True)
class Call:
    entry: Entry
    call: ToolCall


@dataclass(slots=True)
class _Line:
    entries: list[Entry]
    text: str
    kind: Kind
    rank: float
    count: int = 1
    call: Call | None = None
    alike: list[str] = field(default_factory=list)


def observe_outputs(outputs: Sequence[tuple[Entry, Call | None]]) -> list[Observation]:
    reader = _Reader()
    for entry, call in outputs:
        reader.read(entry, call)
    return [_observation(line) for line in reader.lines]


def observe_call(call: Call, result: Entry | None) -> Observation:
    """A call whose result is observed on other lines, or is not in the job."""
    return Observation(
        text=f"called {call.call.name}({_arguments(call.call)})",
        kind="action",
        actor="assistant",
        priority="medium",
        time=call.entry.time,
        sources=(call.entry.seq, result.seq) if result else (call.entry.seq,),
        rank=0.45,
    )


class _Reader:
    def __init__(self) -> None:
        self.lines: list[_Line] = []
        self._said: dict[tuple[object, ...], _Line] = {}
        self._shown: dict[str, int] = {}
        self._judged: dict[tuple[str | None, str], Finding] = {}

    def read(self, entry: Entry, call: Call | None) -> None:
        """An output's share grows with the root of its size: errors may take three times what the rest may."""
        found = entry.findings or self._findings(entry)
        if len(found) == 1 and not call:
            self._say(entry, found[0], _text(found[0]))
            return
        if len(found) > 1 and call:
            found = _without_echoes(found, call.call)
        start, root = len(self.lines), math.sqrt(entry.raw_tokens)
        spent, repeated = self._read_errors(entry, found, max(min(6 * root, entry.raw_tokens / 5), 2 * _LEAST_TOKENS))
        room = max(min(2 * root, entry.raw_tokens / 6), _LEAST_TOKENS) - 2 * spent
        routine, shown_by = self._read_routine(entry, found, int(room))
        if routine:
            self.lines.append(_Line([entry], routine, "output", 0.2 if spent else 0.3))
        if not call:
            return
        if len(self.lines) == start or (repeated and not spent):
            earlier = repeated or shown_by
            outcome = f"like #{earlier}" if earlier else "no output"
            self.lines.insert(start, _Line([entry], f"errors {outcome}" if repeated else outcome, "output", 0.3))
        self.lines[start].call = call

    def _findings(self, entry: Entry) -> Sequence[Finding]:
        """A stream of one-line outputs is judged once for each pattern, which keeps zeros and HTTP errors apart."""
        text = entry.content
        if len(text) > _FINDING_CHARS or not text.isprintable():
            return findings(text, tool=entry.tool)
        if judged := self._judged.get(pattern := (entry.tool, _PLAIN_NUMBER.sub("1", text))):
            return [Finding(text=text, rank=judged.rank, line=1, error=judged.error)]
        found = findings(text, tool=entry.tool)
        if len(found) == 1 and found[0].text == text:
            self._judged[pattern] = found[0]
        return found

    def _read_errors(self, entry: Entry, found: Sequence[Finding], room: float) -> tuple[int, int | None]:
        """Gives the tokens spent, and an earlier entry that had one of the errors."""
        spent = misses = 0
        repeated = None
        for finding in _errors(found):
            if misses == _MISSES:
                break
            text = _text(finding)
            if earlier := self._said.get(_key(entry, finding, text)):
                repeated = repeated or earlier.entries[0].seq
            elif spent + (tokens := count_tokens(text) + LINE_TOKENS) <= room or not spent:
                spent, misses = spent + tokens, 0
            else:
                misses += 1
                continue
            self._say(entry, finding, text)
        return spent, repeated

    def _read_routine(self, entry: Entry, found: Sequence[Finding], room: int) -> tuple[str, int]:
        """Gives the best of the other findings as one text, and an earlier entry that showed some of them."""
        kept: list[tuple[int, str]] = []
        misses = shown_by = 0
        for finding in (finding for finding in found if not finding.error):
            if room < LINE_TOKENS or misses == _MISSES:
                break
            text = _text(finding)
            key = template(text) if entry.raw_tokens > _LOG_TOKENS else without_times(text)
            if key in self._shown and (len(found) > 1 or len(text) > _SHORT_CHARS):
                shown_by = shown_by or self._shown[key]
                continue
            text += f" (×{finding.count})" if finding.count > 1 else ""
            if (tokens := count_tokens(text) + 1) > room:
                misses += 1
                if kept or room < _LEAST_TOKENS:
                    continue
                text = shorten(text, len(clip(text, room)) - 1)
            self._shown[key] = entry.seq
            kept.append((finding.line, text))
            room -= tokens
        return " … ".join(text for _, text in sorted(kept, key=lambda pair: pair[0])), shown_by

    def _say(self, entry: Entry, finding: Finding, text: str) -> None:
        if line := self._said.get(key := _key(entry, finding, text)):
            line.entries.append(entry)
            line.count += finding.count
            if not finding.error:  # The first error tells when it began, the latest reading how things stand.
                text, line.text = line.text, text
            if finding.count == 1:
                line.alike.append(text)
            return
        rank = 0.3 + 0.4 * finding.rank + 0.12 * bool(_FATAL.search(text.lower())) if finding.error else 0.3
        line = self._said[key] = _Line([entry], text, "error" if finding.error else "output", rank, finding.count)
        self.lines.append(line)


def _observation(line: _Line) -> Observation:
    entry, call = line.entries[0], line.call
    text = with_others(line.text, line.alike) if line.alike else line.text
    sources = [each.seq for each in line.entries]
    if call:
        text = f"({_arguments(call.call)}) → {text}"
        sources.append(call.entry.seq)
    error = line.kind == "error"
    return Observation(
        text=text,
        kind="action" if call and not error else line.kind,
        actor="tool" if entry.role == "system" else entry.role,
        priority="high" if error and _FATAL.search(line.text.lower()) else "medium" if error or call else "low",
        time=entry.time,
        until=max(each.time for each in line.entries) if len(line.entries) > 1 else None,
        count=line.count,
        sources=bounded(sources),
        source=entry.source,
        tool=entry.tool or (call.call.name if call else None),
        rank=round(line.rank + (0.0 if not call else 0.02 if error else 0.15), 3),
    )


def _errors(found: Sequence[Finding]) -> list[Finding]:
    """Short fields, such as "Exit Code: 137", mean little apart, so they become one finding."""
    errors: list[Finding] = []
    fields: list[Finding] = []
    for finding in found:
        if finding.error:
            (fields if len(finding.text) < _SHORT_CHARS and finding.count == 1 else errors).append(finding)
    if fields:
        text = " … ".join(field.text for field in sorted(fields[:_MOST_FIELDS], key=lambda field: field.line))
        errors.append(fields[0].model_copy(update={"text": text}))
    return sorted(errors, key=lambda finding: -finding.rank)


def _text(finding: Finding) -> str:
    return shorten(" ".join(finding.text.split()), _FINDING_CHARS)


def _key(entry: Entry, finding: Finding, text: str) -> tuple[object, ...]:
    return entry.role, entry.tool, entry.source, finding.error, template(text)


def _without_echoes(found: Sequence[Finding], call: ToolCall) -> list[Finding]:
    """Many tools repeat their arguments. An error that only quotes one is still an error without it."""
    arguments = _parsed(call)
    spelled = [call.arguments, *islice(_leaves(arguments), _ECHOED_ARGUMENTS)]
    values = [value[:_ARGUMENTS_CHARS] for value in spelled if len(value) > 12]
    kept = []
    for finding in found:
        rest = finding.text
        for value in values:
            rest = rest.replace(value, "").replace(value[:60], "")
        echo = 4 * len(rest) < 3 * len(finding.text)
        if not echo or (finding.error and any(each.error for each in findings(rest))):
            kept.append(finding)
    return kept


def _arguments(call: ToolCall) -> str:
    """Each gets an equal share, so that a file's content does not crowd out its path."""
    arguments = _parsed(call)
    if not isinstance(arguments, dict) or not arguments:
        return "" if arguments == {} else shorten(" ".join(call.arguments.split()), _ARGUMENTS_CHARS)
    share = max(_ARGUMENTS_CHARS // len(arguments), 60)
    parts = []
    for name, value in arguments.items():
        text = value if isinstance(value, str) else ", ".join(_leaves(value))
        text = shorten(" ".join(text[: 4 * share].split()), share if isinstance(value, str) else min(share, 80))
        parts.append(f"{name}=[{text}]" if isinstance(value, list | dict) else f"{name}={text}")
    return shorten(", ".join(parts), 2 * _ARGUMENTS_CHARS)


def _parsed(call: ToolCall) -> Any:
    try:
        # JSON may spell half a surrogate pair, which no record can hold.
        return json.loads(re.sub(r"\\u[dD][89a-fA-F]\w\w", "", call.arguments))
    except (ValueError, RecursionError):
        return call.arguments


def _leaves(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += reversed(list(value.values()) if isinstance(value, dict) else value)
        else:
            yield value if isinstance(value, str) else json.dumps(value)
