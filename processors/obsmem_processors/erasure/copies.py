"""Finds the entries that a request names, and the copies of them that obsmem itself has made."""

import binascii
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from obsmem_processors.erasure.blanks import holds
from obsmem_processors.erasure.history import SessionPast
from obsmem_processors.erasure.quoting import telling, words_of
from obsmem_processors.recall import is_memory_tool
from obsmem_schemas.entries import Entry
from obsmem_schemas.erasure import EraseRequest


@dataclass
class Found:
    seqs: set[int] = field(default_factory=set)
    entries: dict[int, Entry] = field(default_factory=dict)
    """Those of them that have not expired."""
    words: set[str] = field(default_factory=set)
    """Of the entries that were asked for. A copy's other words are not secret."""
    bodies: list[str] = field(default_factory=list)

    def take(self, history: SessionPast, entry: Entry) -> None:
        self.entries[entry.seq] = entry
        self.words |= words_of(entry)
        if body := history.body(entry):
            self.words |= words_of(body)


def find(history: SessionPast) -> Found:
    job, found = history.job, Found()
    asked = {seq for each in job.requests for seq in each.entries if job.first <= seq <= each.through}
    documents = {each.document: each.through for each in job.requests if each.document}
    named_bodies: set[str | None] = set()
    own_calls: set[str] = set()
    attached = []
    for entry in history.entries():
        named_bodies.add(entry.body)
        own_calls.update(call.id for call in entry.tool_calls or () if is_memory_tool(call.name))
        is_echo = entry.role == "tool" and (entry.call_id in own_calls or is_memory_tool(entry.tool))
        if entry.erased:
            continue
        if entry.seq in asked or entry.seq <= documents.get(entry.source or "", 0):
            found.take(history, entry)
        elif is_echo and found.entries and _repeats(history, entry, found.words):
            found.entries[entry.seq] = entry
        elif entry.document and entry.document.attached:
            attached.append(entry)
    _add_attachments(history, found, attached)
    found.seqs = {seq for seq in (*asked, *found.entries, *_expired(history, documents)) if not holds(job.erased, seq)}
    found.bodies = [each.body for each in found.entries.values() if each.body]
    if found.seqs:
        found.bodies += _resent(history, found, sorted(history.originals.bodies(job.session) - named_bodies))
    return found


def _repeats(history: SessionPast, echo: Entry, words: set[str]) -> bool:
    """Whether a result of `recall` or `search` has erased words. In doubt it does, since it is only a copy anyway."""
    shared = words_of(history.body(echo) or echo) & words
    return bool(telling(shared)) or (bool(words) and shared == words)


def _expired(history: SessionPast, documents: dict[str, int]) -> Iterator[int]:
    """Lines outlive their originals, and then only they tell which entries a name stood for."""
    for line in (line for block in history.job.blocks for line in block.observations if line.source in documents):
        through = documents[line.source or ""]
        yield from (seq for seq in line.sources if seq <= through and not history.runs_within(seq, seq))


def _add_attachments(history: SessionPast, found: Found, attached: list[Entry]) -> None:
    """A file in a provider's message is there twice: as a document, and in the message's envelope."""
    carried = {digest for each in found.entries.values() for digest in _carried(history, each)} if attached else set()
    for entry in attached:
        if entry.document and entry.document.sha256 in carried:
            found.take(history, entry)
    if files := {each.document.sha256 for each in found.entries.values() if each.document}:
        found.entries |= {each.seq: each for each in history.entries() if not files.isdisjoint(_carried(history, each))}


def _carried(history: SessionPast, entry: Entry) -> Iterator[str]:
    """The hash of each string in its envelope, as text and as base64."""
    body = history.body(entry) if entry.native_archived or entry.role != "tool" else None
    native = body.native if body else entry.native
    pending: list[Any] = [native.value] if native else []
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str):
            yield sha256(value.encode(errors="replace")).hexdigest()
            with suppress(binascii.Error, ValueError):
                yield sha256(b64decode(value.rpartition(",")[2])).hexdigest()


def _resent(history: SessionPast, found: Found, unnamed: list[str]) -> Iterator[str]:
    """Intake archives a body before the session can tell that it is a repeat, which leaves a copy without an entry."""
    requests = history.job.requests
    ids = {each.id for each in found.entries.values()} - {None}
    sources = {each.source for each in found.entries.values() if each.document} | {each.document for each in requests}
    for name in (name for name in unnamed if _came_before(name, requests[-1])):
        body = history.originals.body(history.job.session, name)
        if body and (body.id in ids or (body.source and body.source in sources)):
            yield name


def _came_before(body: str, request: EraseRequest) -> bool:
    origin, _, offset = body.rpartition("-")
    return any(each.replace(":", "-") == origin and int(offset) <= mark for each, mark in request.marks.items())
