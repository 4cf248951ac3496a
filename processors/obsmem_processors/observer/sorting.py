"""Sorts a job's entries by how they are to be read, and pairs each call with its result."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from obsmem_processors.digest import is_document as is_prose_or_code
from obsmem_processors.observer.calls import Call
from obsmem_processors.observer.passages import reads_as_document
from obsmem_processors.providers.parts import TEXT_TYPES, part_types, restore
from obsmem_processors.subjects.senders import read_alerts, truncated_alerts
from obsmem_schemas.entries import Entry
from obsmem_schemas.subjects import Alert

_QUOTING_BLOCKS = ("search_result", "document")
_LEAST_DOCUMENT_TOKENS = 400
_PROSE_MARKS = 0.025
_PROSE_COLUMNS = 0.1


@dataclass
class Sorted:
    messages: list[Entry] = field(default_factory=list)
    documents: list[Entry] = field(default_factory=list)
    files: list[Entry] = field(default_factory=list)
    """Those whose findings intake has chosen, for their cards."""
    alerts: list[Alert] = field(default_factory=list)
    outputs: list[tuple[Entry, Call | None]] = field(default_factory=list)
    calls: list[tuple[Call, Entry | None]] = field(default_factory=list)
    """Those whose result, if it has come, is not in `outputs`."""


def sort_entries(entries: Sequence[Entry]) -> Sorted:
    parts = Sorted()
    waiting: dict[str, Call] = {}
    for entry in entries:
        for made in entry.tool_calls or ():
            if unanswered := waiting.pop(made.id, None):
                parts.calls.append((unanswered, None))
            waiting[made.id] = Call(entry, made)
        if entry.role != "tool" and not entry.digested:
            entry, quoted = _apart(entry)
            parts.documents += [quoted] if quoted else []
            (parts.documents if reads_as_document(entry) else parts.messages).append(entry)
            continue
        call = waiting.pop(entry.call_id, None) if entry.call_id else None
        if entry.document:
            parts.files.append(entry)
        elif (alerts := read_alerts(entry)) or truncated_alerts(entry)[0]:
            parts.alerts += alerts
        elif _is_prose(entry):
            parts.documents.append(entry)
        else:
            parts.outputs.append((entry, call))
            continue
        if call:
            parts.calls.append((call, entry))
    parts.calls += [(call, None) for call in waiting.values()]
    return parts


def _apart(entry: Entry) -> tuple[Entry, Entry | None]:
    """A user's own words, and the search results or documents that came with them, which have no authority."""
    envelope = entry.native.value if entry.native and entry.role == "user" else None
    blocks = envelope.get("content") if isinstance(envelope, dict) else None
    if part_types(blocks).isdisjoint(_QUOTING_BLOCKS):
        return entry, None
    try:
        texts = [block["text"] for block in restore(blocks or [], entry.content) if block["type"] in TEXT_TYPES]
    except (ValueError, KeyError, TypeError):
        texts = []  # Any producer may write an envelope.
    own, lines = set("\n".join(texts).split("\n")), entry.content.split("\n")
    # Blank lines stand for the other part, so that spans stay right.
    said = "\n".join(line if line in own else "" for line in lines)
    quoted = "\n".join("" if line in own else line for line in lines)
    return entry.model_copy(update={"content": said}), entry.model_copy(update={"content": quoted, "role": "tool"})


def _is_prose(entry: Entry) -> bool:
    """Fields and paths can be all words too, but prose has few of their marks and no columns of values."""
    text = entry.content
    if entry.tokens < _LEAST_DOCUMENT_TOKENS or any(finding.error for finding in entry.findings or ()):
        return False
    if sum(map(text.count, ":={}/|")) > _PROSE_MARKS * len(text):
        return False
    lines = text.split("\n")
    return sum(":   " in line[:40] for line in lines) <= _PROSE_COLUMNS * len(lines) and is_prose_or_code(text)
