"""Finds a session's originals, in its tail and in the archive."""

from collections.abc import Iterator

from obsmem_processors.pointers import JsonText
from obsmem_processors.recall import line_range, matches, page_of, search, text_of
from obsmem_schemas.context import Snapshot
from obsmem_schemas.entries import Entry
from obsmem_schemas.errors import NotFound
from obsmem_schemas.recall import Recalled, RecallQuery
from obsmem_streams.archive import Archive


def recall(archive: Archive, snapshot: Snapshot, query: RecallQuery) -> Recalled:
    session = snapshot.log.session
    entries = _newest_first(archive, snapshot, query.entry)
    if query.grep is not None and query.path is None:
        originals = ((each, _text(archive, session, each)) for each in entries if matches(each, query))
        # Where only the digest is left, that is searched.
        return page_of(search(((each, text or each.content) for each, text in originals), query.grep), query.page)
    entry = next(entries, None)
    text = _text(archive, session, entry) if entry else None
    if entry is None or text is None:
        if query.entry in _numbers(snapshot):
            raise NotFound(f"entry {query.entry} is not in the archive: it expired, or the workers use another archive")
        raise NotFound(f"the session has no entry {query.entry}")
    if query.path is not None:
        text = JsonText(text).open(query.path)
    if query.grep is not None:
        return page_of(search([(entry, text)], query.grep), query.page)
    return page_of(text if query.lines is None else line_range(text, query.lines), query.page)


def with_natives(archive: Archive, snapshot: Snapshot) -> Snapshot:
    """Brings back the envelopes that were too large for a record."""
    if not any(entry.native_archived for entry in snapshot.tail):
        return snapshot

    def whole(entry: Entry) -> Entry:
        body = archive.body(snapshot.log.session, entry.body) if entry.native_archived and entry.body else None
        return entry.model_copy(update={"native": body.native}) if body else entry

    return snapshot.model_copy(update={"tail": tuple(map(whole, snapshot.tail))})


def _numbers(snapshot: Snapshot) -> range:
    """Leaves out what was erased, even if the sweep has not run yet."""
    return range(snapshot.usage.last_seq - snapshot.usage.events + 1, snapshot.usage.last_seq + 1)


def _newest_first(archive: Archive, snapshot: Snapshot, seq: int | None) -> Iterator[Entry]:
    observed_through = snapshot.log.observed_through
    yield from (each for each in reversed(snapshot.tail) if each.seq > observed_through and seq in (None, each.seq))
    for run in reversed(archive.ranges(snapshot.log.session)):
        if run[0] in _numbers(snapshot) and run[-1] <= observed_through and (seq is None or seq in run):
            yield from (
                each for each in reversed(archive.entries(snapshot.log.session, run)) if seq in (None, each.seq)
            )


def _text(archive: Archive, session: str, entry: Entry) -> str | None:
    original = archive.body(session, entry.body) if entry.body else entry
    return None if original is None else text_of(original)
