"""Finds a session's originals, in its tail and in the archive."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from obsmem_processors.erasure.blanks import holds
from obsmem_processors.occurrences import occurrences
from obsmem_processors.pointers import JsonText
from obsmem_processors.recall import (
    describe_entry,
    grep_originals,
    is_memory_tool,
    line_range,
    matches,
    page_of,
    text_of,
    with_successor,
    with_successors,
    without_echoes,
)
from obsmem_schemas.context import Snapshot, Usage
from obsmem_schemas.documents import Card
from obsmem_schemas.entries import Entry
from obsmem_schemas.errors import NotFound
from obsmem_schemas.events import Event
from obsmem_schemas.recall import OccurrenceQuery, Recalled, RecallQuery
from obsmem_streams.archive import Archive


def recall(archive: Archive, snapshot: Snapshot, query: RecallQuery, cards: Callable[[], Sequence[Card]]) -> Recalled:
    """`cards` gives the session's current cards. It is called only if the query names a document's entry."""
    session = snapshot.log.session
    if query.entry and holds(snapshot.log.erased, query.entry):
        raise NotFound(f"entry {query.entry} was erased")
    entries = with_successors(
        each for each in _newest_first(archive, snapshot, query.entry) if not holds(snapshot.log.erased, each.seq)
    )
    if query.entry:  # Its later versions have not been read.
        entries = (with_successor(each, _latest(each, cards())) if each.document else each for each in entries)
    if query.grep is not None and query.path is None:
        return _grep_originals(archive, snapshot, entries, query.grep, query)
    entry = next((each for each in entries if query.entry or matches(each, query)), None)
    if entry is None and query.entry is None:
        raise NotFound(f"the session has nothing from {query.source!r}")
    original = original_of(archive, session, entry) if entry else None
    if entry is None or original is None:
        if (seq := entry.seq if entry else query.entry) in kept_entries(snapshot.usage):
            raise NotFound(f"entry {seq} is not in the archive: it expired, or the workers use another archive")
        raise NotFound(f"the session has no entry {query.entry}")
    text = text_of(original)
    if query.path is not None:
        text = JsonText(text).open(query.path)
    if query.grep is not None:
        return _grep([(entry, text)], query.grep, query)
    page = page_of(text if query.lines is None else line_range(text, query.lines), query.page)
    return page.model_copy(update={"about": describe_entry(entry)})


def with_natives(archive: Archive, snapshot: Snapshot) -> Snapshot:
    """Brings back the envelopes that were too large for a record."""
    if not any(entry.native_archived for entry in snapshot.tail):
        return snapshot

    def whole(entry: Entry) -> Entry:
        body = archive.body(snapshot.log.session, entry.body) if entry.native_archived and entry.body else None
        return entry.model_copy(update={"native": body.native}) if body else entry

    return snapshot.model_copy(update={"tail": tuple(map(whole, snapshot.tail))})


def kept_entries(usage: Usage) -> range:
    """Leaves out what was erased, even if the sweep has not run yet."""
    return range(usage.last_seq - usage.events + 1, usage.last_seq + 1)


def oldest_first(archive: Archive, snapshot: Snapshot, start: int) -> Iterator[Entry]:
    """The entries from `start` on, less those that have expired."""
    log = snapshot.log
    if max(start, kept_entries(snapshot.usage).start) <= log.observed_through:
        for run in _runs(archive, snapshot):
            if run[-1] >= start:
                yield from (each for each in archive.entries(log.session, run) if each.seq >= start)
    yield from (each for each in snapshot.tail if each.seq > log.observed_through and each.seq >= start)


def _latest(document: Entry, cards: Sequence[Card]) -> int:
    return next((card.entry for card in cards if card.name == document.source), document.seq)


def _newest_first(archive: Archive, snapshot: Snapshot, seq: int | None) -> Iterator[Entry]:
    log = snapshot.log
    yield from (each for each in reversed(snapshot.tail) if each.seq > log.observed_through and seq in (None, each.seq))
    for run in reversed(_runs(archive, snapshot)):
        if seq is None or seq in run:
            yield from (each for each in reversed(archive.entries(log.session, run)) if seq in (None, each.seq))


def _runs(archive: Archive, snapshot: Snapshot) -> list[range]:
    kept, log = kept_entries(snapshot.usage), snapshot.log
    return [run for run in archive.ranges(log.session) if run[0] in kept and run[-1] <= log.observed_through]


def _grep_originals(
    archive: Archive, snapshot: Snapshot, entries: Iterable[Entry], wanted: str, query: RecallQuery
) -> Recalled:
    """Searches the originals. Where one has expired, its digest is searched instead."""
    observed = range(kept_entries(snapshot.usage).start, snapshot.log.observed_through + 1)
    runs = _runs(archive, snapshot)
    if query.entry is None:
        expired = max(len(observed) - sum(map(len, runs)), 0)
    else:
        expired = int(query.entry in observed and not any(query.entry in run for run in runs))

    # Earlier recalls only repeat other entries, so they are searched only when asked for by number or by tool.
    with_echoes = query.entry is not None or is_memory_tool(query.tool)

    def texts() -> Iterator[tuple[Entry, str]]:
        nonlocal expired
        for entry in (each for each in (entries if with_echoes else without_echoes(entries)) if matches(each, query)):
            original = original_of(archive, snapshot.log.session, entry)
            expired += original is None
            yield entry, text_of(original or entry, with_echoes=with_echoes)

    found = _grep(texts(), wanted, query)
    return found.model_copy(update={"expired": expired})


def _grep(originals: Iterable[tuple[Entry, str]], wanted: str, query: RecallQuery) -> Recalled:
    if isinstance(query, OccurrenceQuery):
        return occurrences(originals, wanted)
    if query.summary:
        from obsmem_processors.search.summary import grep_summary  # It loads the digest.

        return page_of(grep_summary(originals, wanted), query.page)
    found = grep_originals(originals, wanted)
    return page_of(found.text, query.page).model_copy(update={"is_cut": found.is_cut})


def original_of(archive: Archive, session: str, entry: Entry) -> Entry | Event | None:
    """None if it has expired."""
    return archive.body(session, entry.body) if entry.body else entry
