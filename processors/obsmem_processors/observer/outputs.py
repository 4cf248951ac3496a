"""Observes tool calls and machine output: what was called, with what, and what it showed, errors first."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from obsmem_processors.digest import findings
from obsmem_processors.observer.budget import LINE_TOKENS
from obsmem_processors.observer.calls import Call, brief_arguments, without_echoes
from obsmem_processors.observer.repeats import bounded, template, with_others, without_times
from obsmem_processors.observer.triage import LOG_TOKENS, ODD_RANK, triage
from obsmem_processors.observer.words import shorten
from obsmem_processors.tokens import clip, count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.findings import Finding
from obsmem_schemas.observations import Kind, Observation

_FATAL = re.compile(
    r"fatal|panic|critical|emerg|seg(?:mentation )?fault|out ?of ?memory|oomkill|core dump|corrupt|data loss|deadlock"
)
_PLAIN_NUMBER = re.compile(r"[1-9](?<!\d\d)(?!(?<=[45])\d\d(?!\d))\d*")
_FINDING_CHARS = 400
_MOST_FATAL = 8
_SHORT_CHARS = 30
_LEAST_TOKENS = 44
_MISSES = 8
"""So many findings in a row that don't fit end the search for one that does."""


@dataclass(slots=True)
class _Line:
    entries: list[Entry]
    text: str
    kind: Kind
    rank: float
    count: int = 1
    fatal: bool = False
    call: Call | None = None
    alike: list[str] = field(default_factory=list)


def observe_outputs(outputs: Sequence[tuple[Entry, Call | None]]) -> list[Observation]:
    reader = _Reader()
    for entry, call in outputs:
        reader.read(entry, call)
    return [_observation(line) for line in reader.lines]


class _Reader:
    def __init__(self) -> None:
        self.lines: list[_Line] = []
        self._said: dict[tuple[object, ...], _Line] = {}
        self._fatal: Counter[int] = Counter()
        self._shown: dict[str, int] = {}
        self._judged: dict[tuple[str | None, str], Finding] = {}

    def read(self, entry: Entry, call: Call | None) -> None:
        """Routine lines get a share that grows with the root of the output's size, and errors a far larger one."""
        found = entry.findings or self._findings(entry)
        if len(found) == 1 and not call:
            self._say(entry, found[0], _text(found[0]), 0)
            return
        if len(found) > 1 and call:
            found = without_echoes(found, call.call)
        start, root = len(self.lines), math.sqrt(entry.raw_tokens)
        error_room = max(min(6 * root, entry.raw_tokens / 5), entry.raw_tokens / 40, 2 * _LEAST_TOKENS)
        errors, others = triage(entry, found)
        spent, repeated = self._read_errors(entry, errors, error_room)
        routine_room = max(min(2.5 * root, entry.raw_tokens / 6) - 2 * spent, root, _LEAST_TOKENS)
        routine, shown_by = self._read_routine(entry, others, int(routine_room))
        if routine:
            self.lines.append(_Line([entry], routine, "output", 0.2 if spent else 0.3))
        if not call:
            return
        if len(self.lines) == start or (repeated and not spent):
            earlier = repeated or shown_by
            outcome = f"like #{earlier}" if earlier else "nothing of note" if entry.content.strip() else "no output"
            self.lines.insert(start, _Line([entry], f"errors {outcome}" if repeated else outcome, "output", 0.3))
        self.lines[start].call = call

    def _findings(self, entry: Entry) -> Sequence[Finding]:
        """A stream of one-line outputs is judged once for each pattern, which keeps zeros and HTTP errors apart."""
        text = entry.content
        if len(text) > _FINDING_CHARS or not text.isprintable():
            return findings(text, tool=entry.tool)
        if judged := self._judged.get(pattern := (entry.tool, _PLAIN_NUMBER.sub("1", without_times(text)))):
            message = text.split(" ", text.count(" ") - judged.text.count(" "))[-1]  # Without its timestamp.
            return [Finding(text=message, rank=judged.rank, line=1, error=judged.error)]
        found = findings(text, tool=entry.tool)
        if len(found) == 1 and text.endswith(found[0].text):
            self._judged[pattern] = found[0]
        return found

    def _read_errors(self, entry: Entry, found: Sequence[Finding], room: float) -> tuple[int, int | None]:
        """Gives the tokens spent, and an earlier entry that had one of the errors."""
        spent = misses = 0
        repeated = None
        for place, finding in enumerate(found):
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
            self._say(entry, finding, text, place)
        return spent, repeated

    def _read_routine(self, entry: Entry, found: Sequence[Finding], room: int) -> tuple[str, int]:
        """Gives the best of the other findings as one text, and an earlier entry that showed some of them."""
        kept: list[tuple[int, str]] = []
        misses = shown_by = 0
        for finding in found:
            if room < LINE_TOKENS or misses == _MISSES:
                break
            text = _text(finding)
            key = template(text) if entry.raw_tokens > LOG_TOKENS else without_times(text)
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

    def _say(self, entry: Entry, finding: Finding, text: str, place: int) -> None:
        if line := self._said.get(key := _key(entry, finding, text)):
            line.entries.append(entry)
            line.count += finding.count
            if not finding.error:  # The first error tells when it began, the latest reading how things stand.
                text, line.text = line.text, text
            if finding.count == 1:
                line.alike.append(text)
            return
        # Of a flood of fatal lines, the best few stand for the rest.
        fatal = finding.error and bool(_FATAL.search(text.lower())) and self._fatal[entry.seq] < _MOST_FATAL
        self._fatal[entry.seq] += fatal
        # An output's tenth error is worth less than another output's first.
        rank = 0.3 + 0.4 * finding.rank + (0.12 if fatal else -0.03 * min(place, 7))
        if not finding.error and finding.rank < ODD_RANK:
            rank = 0.3
        kind: Kind = "error" if finding.error else "output"
        line = self._said[key] = _Line([entry], text, kind, rank, finding.count, fatal)
        self.lines.append(line)


def _observation(line: _Line) -> Observation:
    entry, call = line.entries[0], line.call
    text = with_others(line.text, line.alike) if line.alike else line.text
    sources = [each.seq for each in line.entries]
    if call:
        text = f"({brief_arguments(call.call)}) → {text}"
        sources.append(call.entry.seq)
    error = line.kind == "error"
    return Observation(
        text=text,
        kind="action" if call and not error else line.kind,
        actor="tool" if entry.role == "system" else entry.role,
        priority="high" if line.fatal else "medium" if error or call or line.rank > 0.5 else "low",
        time=entry.time,
        until=max(each.time for each in line.entries) if len(line.entries) > 1 else None,
        count=line.count,
        sources=bounded(sources),
        source=entry.source,
        tool=entry.tool or (call.call.name if call else None),
        rank=round(line.rank + (0.0 if not call else 0.02 if error else 0.15), 3),
    )


def _text(finding: Finding) -> str:
    return shorten(" ".join(finding.text.split()), _FINDING_CHARS)


def _key(entry: Entry, finding: Finding, text: str) -> tuple[object, ...]:
    return entry.role, entry.tool, entry.source, finding.error, template(text)
