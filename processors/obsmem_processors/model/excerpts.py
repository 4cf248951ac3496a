"""What the Observer's model reads of a job's entries."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from obsmem_processors.digest import digest, is_document
from obsmem_processors.model.grounding import Evidence
from obsmem_processors.model.prompts import inert
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.entries import Entry

_WHOLE_OUTPUT_TOKENS = 400
_WHOLE_ARGUMENTS_CHARS = 4_000
_LABEL_CHARS = 160
_LEAST_PIECE_CHARS = 100
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True)
class Excerpt:
    """An entry as the model reads it, or a piece of one."""

    entry: Entry
    labels: str
    text: str

    def render(self) -> str:
        return f"<entry n={self.entry.seq} role={self.entry.role} {self.labels}>\n{inert(self.text)}\n</entry>"

    @cached_property
    def tokens(self) -> int:
        return count_tokens(self.render()) + 1

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.text, self.labels)

    def within(self, max_tokens: int) -> Sequence["Excerpt"]:
        if self.tokens <= max_tokens or len(self.text) < _LEAST_PIECE_CHARS:
            return [self]
        chars = max(_LEAST_PIECE_CHARS // 2, int(len(self.text) * 0.9 * max_tokens / self.tokens))
        pieces: list[Excerpt] = []
        start = 0
        while start < len(self.text):
            end = _break_before(self.text, start + chars // 2, start + chars)
            pieces += Excerpt(self.entry, self.labels, self.text[start:end]).within(max_tokens)
            start = end
        return pieces


def excerpts_of(entries: Sequence[Entry], originals: Mapping[int, str]) -> list[Excerpt]:
    """`originals` holds, by `seq`, the whole of messages and documents that entered the tail as extracts."""
    calls = {call.id: call for entry in entries for call in entry.tool_calls or ()}
    excerpts = []
    for entry in entries:
        if entry.role == "system":
            continue
        call = calls.get(entry.call_id or "")
        labels = {
            "time": f"{_WEEKDAYS[entry.time.weekday()]} {entry.time.date()} {entry.time:%H:%M}",
            "thread": entry.thread,
            "source": entry.source,
            "tool": entry.tool or (call and call.name),
            "arguments": call and call.arguments.replace('"', "'"),
        }
        entry, content = _digested(entry)
        lines = [originals.get(entry.seq) or content]
        lines += [f"calls {call.name} {_arguments(call.arguments)}" for call in entry.tool_calls or ()]
        if text := "\n".join(lines).strip():
            label = " ".join(f"{name}={_quoted(value)}" for name, value in labels.items() if value)
            excerpts.append(Excerpt(entry, label, text))
    return excerpts


def _digested(entry: Entry) -> tuple[Entry, str]:
    """The entry keeps the digest's findings, which spares the extractive Observer a second reading."""
    if entry.role != "tool" or entry.digested or entry.tokens <= _WHOLE_OUTPUT_TOKENS or is_document(entry.content):
        return entry, entry.content
    budget = max(_WHOLE_OUTPUT_TOKENS, entry.tokens // 5)
    made = digest(entry.content, budget, tool=entry.tool, raw_tokens=entry.tokens)
    return entry.model_copy(update={"findings": made.findings}), made.text


def _arguments(arguments: str) -> str:
    return arguments if len(arguments) <= _WHOLE_ARGUMENTS_CHARS else digest(arguments).text


def _quoted(label: str) -> str:
    return json.dumps(inert(label[:_LABEL_CHARS]).replace(">", "›"), ensure_ascii=False)


def _break_before(text: str, earliest: int, latest: int) -> int:
    if latest >= len(text):
        return len(text)
    for separator in ("\n\n", "\n", ". ", "。", " "):
        if (found := text.rfind(separator, earliest, latest)) >= 0:
            return found + len(separator)
    return latest
