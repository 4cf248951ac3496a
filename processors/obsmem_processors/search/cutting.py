"""Cuts a session's entries and observations into the units that are indexed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from obsmem_processors.digest import is_document
from obsmem_processors.documents.lines import COUNT, document_subject
from obsmem_processors.documents.outline import span_of
from obsmem_processors.documents.passages import indexed_passages
from obsmem_processors.documents.wording import headline
from obsmem_processors.recall import is_memory_tool, line_end
from obsmem_processors.search.lines import lines_of
from obsmem_processors.search.passages import PASSAGE_BYTES, passages
from obsmem_processors.search.units import Unit, key_of, latest_key, place_key, successor_key, tag_terms
from obsmem_schemas.documents import Document
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Event
from obsmem_schemas.findings import Span
from obsmem_schemas.limits import CALLS_PER_EVENT
from obsmem_schemas.observations import Author, Observation

_ARGUMENT_CHARS = 160
_TYPED_CHARS = 4_000
"""A longer message may be a pasted log."""
_TEXT_CHARS = 2_000
_LEFT_OUT = {"text": "", "arguments": None, "tool": None, "spans": (), "supersedes": (), "state": None, "rank": 0.5}
"""Of an observation: what its unit has, or search never reads."""


@dataclass
class Cutter:
    """Takes a session's entries in order."""

    session: str
    places: int = 0
    calls: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The tool and arguments of each call that has no result yet."""

    def units(self, entry: Entry, original: Entry | Event) -> Iterator[Unit]:
        tool, arguments = self.calls.pop(entry.call_id or "", (None, None))
        tool = entry.tool or tool
        if entry.erased:
            return
        if entry.role == "tool" and is_memory_tool(tool):
            return  # It only repeats what is indexed already.
        shared: dict[str, Any] = {name: getattr(entry, name) for name in ("time", "role", "thread", "source")}
        unit = partial(Unit, session=self.session, tag_terms=tag_terms(entry.tags, with_keys=True), **shared)
        if original.content.strip():
            text = original.content.replace(line_end(original.content), "\n")
            yield from self._content(entry, text, partial(unit, tool=tool, arguments=arguments))
        for number, call in enumerate(original.tool_calls or ()):
            start = _start(call.arguments, _ARGUMENT_CHARS)
            self.calls[call.id] = call.name, start
            if len(self.calls) > CALLS_PER_EVENT:
                del self.calls[next(iter(self.calls))]
            if is_memory_tool(call.name):
                continue
            for part, passage in enumerate(passages(call.arguments)):
                key, span = key_of(self.session, entry.seq, number, part), Span(entry=entry.seq)
                yield unit(key=key, kind="call", text=passage.text, span=span, tool=call.name, is_listed=not part)

    def _content(self, entry: Entry, text: str, unit: partial[Unit]) -> Iterator[Unit]:
        is_said, whole = entry.role != "tool", Span(entry=entry.seq)
        if entry.document:
            yield from self._document(entry, entry.document, text, unit)
        elif len(text) <= PASSAGE_BYTES and is_said:
            yield unit(kind="message", text=text, span=whole, is_listed=True, **self._next_place())
        elif len(text) <= PASSAGE_BYTES:
            yield unit(key=key_of(self.session, entry.seq), kind="line", text=text, span=whole, is_listed=True)
        elif (is_said and len(text) <= _TYPED_CHARS) or is_document(text):
            for number, (words, line, last_line, heading) in enumerate(passages(text)):
                span = Span(entry=entry.seq, line=line, last_line=last_line)
                place = self._next_place()
                yield unit(kind="passage", text=words, span=span, heading=heading, is_listed=not number, **place)
        else:
            yield from self._lines(entry, text, unit)

    def _document(self, entry: Entry, document: Document, text: str, unit: partial[Unit]) -> Iterator[Unit]:
        key, whole = key_of(self.session, entry.seq), Span(entry=entry.seq)
        yield unit(key=key, kind="passage", text=headline(document), span=whole, is_listed=True)
        if document.is_output and not is_document(text):
            yield from (each.model_copy(update={"is_listed": False}) for each in self._lines(entry, text, unit))
            return
        for words, line, last_line, heading in indexed_passages(text, document.places):
            span = span_of(document.places, line, last_line, entry.seq)
            yield unit(kind="passage", text=words, span=span, heading=heading, **self._next_place())

    def _lines(self, entry: Entry, text: str, unit: partial[Unit]) -> Iterator[Unit]:
        """Of a routine line that comes again within an hour, the index keeps the latest. It keeps every failure."""
        tool, arguments = unit.keywords["tool"], unit.keywords["arguments"]
        hour: tuple[object, ...] = self.session, int(entry.time.timestamp() // 3600), tool, entry.thread, entry.source
        hour += unit.keywords["tag_terms"]
        for number, finding in enumerate(lines_of(text, tool)):
            if finding.error or not number:
                key = key_of(self.session, entry.seq, number)
            elif finding.count > 1 and finding.reason in (None, "usual"):
                key = key_of(hour, finding.owner, finding.pattern or finding.text)
            else:
                key = key_of(hour, arguments, finding.statement)
            words, span = _start(finding.statement, _TEXT_CHARS), finding.span_in(entry.seq)
            rank = round(finding.rank, 2)
            yield unit(
                key=key, kind="line", text=words, span=span, count=finding.count, rank=rank, is_listed=not number
            )

    def _next_place(self) -> dict[str, Any]:
        self.places += 1
        return {"place": self.places, "key": place_key(self.session, self.places)}


def observation_units(session: str, observation: Observation, author: Author) -> Iterator[Unit]:
    """A later generation's wording of the same observation replaces an earlier one's."""
    spans, first = observation.spans, min(observation.sources, default=0)
    unit = Unit(
        session=session,
        key=key_of(session, "observation", observation.id),
        kind="observation",
        time=observation.time,
        role=observation.actor,
        text=observation.text,
        span=spans[0] if len(spans) == 1 else Span(entry=spans[0].entry if spans else first),
        is_quote=author != "model" and observation.state is None,
        count=observation.count,
        tool=observation.tool,
        arguments=observation.arguments and _start(observation.arguments, _ARGUMENT_CHARS),
        thread=observation.thread,
        source=observation.source,
        observation=observation.model_copy(update=_LEFT_OUT),
    )
    # A document's own passages say all that was quoted from it, and go when it is replaced.
    if observation.subject != COUNT and not (
        unit.is_quote and observation.subject == document_subject(observation.source)
    ):
        yield unit
    links = [successor_key(session, earlier) for earlier in observation.supersedes]
    if links and observation.subject:
        links.append(latest_key(session, observation.subject))
    yield from (unit.model_copy(update={"key": key, "is_link": True}) for key in links)


def _start(text: str, chars: int) -> str:
    return text if len(text) <= chars else text[:chars] + "…"
