"""Makes an export file of what any reader has: the context and the archive. Sessions may go on meanwhile."""

import time
from collections.abc import Generator, Iterable, Iterator
from typing import Protocol

from obsmem_processors.session.feed import erasures
from obsmem_processors.session.restoring import counts_of
from obsmem_schemas.context import Log, Snapshot, Usage
from obsmem_schemas.documents import Card, CardQuery
from obsmem_schemas.entries import Entry
from obsmem_schemas.errors import NotFound, Timeout, Unavailable
from obsmem_schemas.feed import Selection
from obsmem_schemas.transfer import (
    ExportedEntries,
    ExportedGeneration,
    ExportedOriginal,
    ExportedSession,
    ExportedTail,
    SessionPart,
)
from obsmem_streams.archive import Archive, imported_body
from obsmem_streams.originals import kept_entries
from obsmem_streams.transfer.file import encode

_POLL_SECONDS = 0.05


class SessionSource(Protocol):
    def snapshot(self, session: str, timeout: float) -> Snapshot: ...

    def usages(self, timeout: float) -> list[Usage]: ...

    def documents(self, session: str, query: CardQuery, timeout: float) -> list[Card]: ...


def export(
    source: SessionSource, archive: Archive, selection: Selection, timeout: float
) -> Generator[bytes, None, None]:
    """Raises at once if no session matches, since an empty backup is a mistake that shows too late."""
    names = sorted(each.session for each in source.usages(timeout) if each.events and selection.covers(each.session))
    if not names:
        raise NotFound(f"no session matches {selection.sessions!r}")
    return encode(line for name in names for line in _session(source, archive, name, timeout))


def with_imported_body(entry: Entry) -> Entry:
    """A body's name holds an offset, which means nothing in another deployment."""
    return entry.model_copy(update={"body": imported_body(entry.seq)}) if entry.body else entry


def portable(log: Log) -> Log:
    systems = {
        "system": log.system and with_imported_body(log.system),
        "systems": tuple(map(with_imported_body, log.systems)),
    }
    # An import takes two versions. Allowing for that keeps the file the same when it is exported again.
    return log.model_copy(update=systems | {"imported": None, "version": max(log.version, 2)})


def _session(
    source: SessionSource, archive: Archive, name: str, timeout: float
) -> Iterator[ExportedSession | SessionPart]:
    snapshot, cards = _moment(source, name, timeout)
    log, usage = snapshot.log, snapshot.usage
    if not usage.events:
        return
    yield ExportedSession(log=portable(log), usage=Usage(session=name).model_copy(update=counts_of(usage)))
    kept = kept_entries(usage)
    for run in archive.ranges(name):
        if run[0] in kept and run[-1] <= log.observed_through and (entries := archive.entries(name, run)):
            yield from _originals(archive, name, entries)
            yield ExportedEntries(entries=tuple(map(with_imported_body, entries)))
    for entry in snapshot.tail:
        yield from _originals(archive, name, [entry] if entry.seq > log.observed_through else [])
        bare = entry.model_copy(update={"native": None}) if entry.native_archived else entry
        yield ExportedTail(entry=with_imported_body(bare))
    for number in archive.generations(name):
        blocks = archive.generation(name, number) if usage.first_generation <= number < log.generation else ()
        # The first release did not say which generations it had forgotten. One that an erasure ended covers nothing.
        if blocks and (blocks[0].first in kept or not blocks[0].last):
            yield ExportedGeneration(number=number, blocks=blocks)
    yield from cards
    now = source.snapshot(name, timeout)
    if erasures(now.log, now.usage) != erasures(log, usage):
        raise Unavailable(f"something was erased from {name!r} while it was being exported; export it again")


def _moment(source: SessionSource, name: str, timeout: float) -> tuple[Snapshot, list[Card]]:
    """A snapshot and its cards that agree, taken when no erasure is still to reach the archive."""
    deadline = time.monotonic() + timeout
    while True:
        snapshot, cards = source.snapshot(name, timeout), source.documents(name, CardQuery(), timeout)
        usage = snapshot.usage
        # A version that came between the two reads would hide the card of the one before.
        is_torn = any(each.replaces and each.entry > usage.last_seq for each in cards)
        if not is_torn and usage.erasures_done >= usage.erasures_asked:
            return snapshot, [each for each in cards if each.finished and each.entry <= snapshot.log.observed_through]
        if time.monotonic() > deadline:
            raise Timeout(f"{name!r} is still being erased from or replaced after {timeout:g} s; is a worker running?")
        time.sleep(_POLL_SECONDS)


def _originals(archive: Archive, session: str, entries: Iterable[Entry]) -> Iterator[ExportedOriginal]:
    for entry in entries:
        if entry.body and (event := archive.body(session, entry.body)):
            yield ExportedOriginal(entry=entry.seq, event=event)
