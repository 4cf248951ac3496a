"""What the Observer's model reads of a job's entries."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from obsmem_processors.digest import digest, findings, shape_of
from obsmem_processors.model.checks.evidence import Evidence
from obsmem_processors.model.checks.likeness import Wording
from obsmem_processors.model.prompts import defuse_tags
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.findings import Span
from obsmem_schemas.observations import Actor

_WHOLE_ARGUMENTS_CHARS = 4_000
_LABEL_CHARS = 160
_LEAST_PIECE_CHARS = 100
_SPEAKER = re.compile(r"(\w{2,20}): ")
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True)
class ShownEntry:
    """An entry as the model reads it, or a piece of one."""

    entry: Entry
    actor: Actor
    labels: str
    text: str
    first_line: int | None
    """Where `text` starts in the original. None for a digest."""

    def render(self, previous: "ShownEntry | None" = None) -> str:
        """The entry in its tag. The date and the time are given only where they differ from those of `previous`."""
        time = self.entry.time
        clock = f"{time:%H:%M}"
        if previous is None or previous.entry.time.date() != time.date():
            when = f'time="{_WEEKDAYS[time.weekday()]} {time.date()} {clock}"'
        else:
            when = "" if f"{previous.entry.time:%H:%M}" == clock else f"time={clock}"
        tag = " ".join(filter(None, (f"n={self.entry.seq} role={self.actor}", when, self.labels)))
        return f"<entry {tag}>\n{defuse_tags(self.text)}\n</entry>"

    @cached_property
    def tokens(self) -> int:
        """An upper bound, since the time may be left out."""
        return count_tokens(self.render()) + 1

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.text, f"{self.entry.time:%H:%M} {self.labels}", self.entry.time.date())

    @cached_property
    def speaker(self) -> str | None:
        """The name of the person who said it, if it has one."""
        named = _SPEAKER.match(self.text)
        return (self.entry.source or (named and named[1]) or None) if self.actor == "user" else None

    def span_of(self, claim: Wording) -> Span:
        """The line or the finding that has the most of the claim's words."""
        start = self.evidence.text.find(claim.text, 0, len(self.text))
        if self.first_line and start >= 0 and "\n" in self.entry.content and not self.entry.tool_calls:
            return Span(entry=self.entry.seq, line=self.first_line + self.evidence.text.count("\n", 0, start))
        shared, span = max(self._places, key=lambda place: len(place[0] & claim.stems), default=(set(), None))
        if span is None or shared.isdisjoint(claim.stems):
            return Span(entry=self.entry.seq)
        return Span(entry=self.entry.seq, line=span) if isinstance(span, int) else span

    @cached_property
    def _places(self) -> list[tuple[set[str], Span | int]]:
        entry, found = self.entry, self.entry.findings or ()
        if entry.role == "tool" and not entry.digested and "\n" not in self.text and shape_of(entry.content) == "json":
            found = tuple(findings(entry.content, tool=entry.tool))
        # In a digest or in minified JSON, only the findings know a place.
        if self.first_line is None or (found and "\n" not in self.text):
            return [(Wording(each.statement).stems, each.span_in(entry.seq)) for each in found]
        lines = self.text.split("\n")[: None if entry.digested else entry.content.count("\n") + 1]
        return [(Wording(line).stems, number) for number, line in enumerate(lines, self.first_line)]

    def within(self, max_tokens: int) -> Sequence["ShownEntry"]:
        if self.tokens <= max_tokens or len(self.text) < _LEAST_PIECE_CHARS:
            return [self]
        chars = max(_LEAST_PIECE_CHARS // 2, int(len(self.text) * 0.9 * max_tokens / self.tokens))
        pieces: list[ShownEntry] = []
        start, line = 0, self.first_line
        while start < len(self.text):
            end = _break_before(self.text, start + chars // 2, start + chars)
            pieces += replace(self, text=self.text[start:end], first_line=line).within(max_tokens)
            start, line = end, line and line + self.text.count("\n", start, end)
        return pieces


def excerpts_of(entries: Sequence[Entry], originals: Mapping[int, str]) -> list[ShownEntry]:
    """The entries as the agent saw them. Where `originals` has an entry's `seq`, that full text is used instead."""
    calls = {call.id: call for entry in entries for call in entry.tool_calls or ()}
    excerpts = []
    for entry in entries:
        if entry.role == "system":
            continue
        call = calls.get(entry.call_id or "")
        labels = {
            "thread": entry.thread,
            "source": entry.source,
            "tool": entry.tool or (call and call.name),
            "arguments": call and call.arguments.replace('"', "'"),
        }
        lines = [content := originals.get(entry.seq) or entry.content]
        lines += [f"calls {call.name} {_arguments(call.arguments)}" for call in entry.tool_calls or ()]
        if text := "\n".join(lines).strip():
            label = " ".join(f"{name}={_quoted(value)}" for name, value in labels.items() if value)
            blank_lines = content.count("\n", 0, len(content) - len(content.lstrip()))
            is_whole = entry.seq in originals or not entry.digested
            excerpts.append(ShownEntry(entry, entry.role, label, text, 1 + blank_lines if is_whole else None))
    return excerpts


def _arguments(arguments: str) -> str:
    return arguments if len(arguments) <= _WHOLE_ARGUMENTS_CHARS else digest(arguments).text


def _quoted(label: str) -> str:
    return json.dumps(defuse_tags(label[:_LABEL_CHARS]).replace(">", "›"), ensure_ascii=False)


def _break_before(text: str, earliest: int, latest: int) -> int:
    if latest >= len(text):
        return len(text)
    for separator in ("\n\n", "\n", ". ", "。", " "):
        if (found := text.rfind(separator, earliest, latest)) >= 0:
            return found + len(separator)
    return latest
