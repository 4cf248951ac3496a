"""Folds a batch of one session's journal into everything that must be written for it."""

from collections.abc import Iterable
from dataclasses import dataclass

from obsmem_processors.session.feed import erasures, feed_items, is_erased
from obsmem_processors.session.register import carded
from obsmem_processors.session.rows import Row, is_superseded, new_rows, was_imported
from obsmem_processors.session.state import Session
from obsmem_processors.session.step import step
from obsmem_schemas.context import Entries
from obsmem_schemas.documents import Card
from obsmem_schemas.entries import Entry
from obsmem_schemas.feed import FeedItem
from obsmem_schemas.jobs import Job
from obsmem_schemas.journal import JournalRecord


@dataclass(frozen=True, slots=True)
class Folded:
    session: Session
    jobs: list[Job]
    context: list[Row]
    """In an order that leaves a reader with a whole context after each one."""
    table: list[Row]
    feed: list[FeedItem]
    has_erased: bool
    """Items that the feed already has may have to go."""


def fold(before: Session, records: Iterable[tuple[int, JournalRecord]]) -> Folded:
    """`records` come with their journal offsets. Those that `before` already holds are skipped."""
    after, version = before, before.usage.version
    entries: list[Entry] = []
    cards: list[Card] = []
    jobs: list[Job] = []
    feed: list[FeedItem] = []
    logs = {before.log.version}
    for offset, record in records:
        if offset > version:
            version = offset
            previous, (after, effects) = after, step(after, record)
            feed += feed_items(previous, record, after, effects)
            logs.add(after.log.version)
            for effect in effects:
                if isinstance(effect, Entry):
                    entries.append(effect)
                elif isinstance(effect, Card):
                    cards.append(effect)
                else:
                    jobs.append(effect)
    if version == before.usage.version:
        return Folded(before, [], [], [], [], False)
    after = after.with_usage(version=version)
    context = _card_rows(before, after, cards) + _context_rows(before, after, entries, logs)
    feed = [item for item in feed if not is_erased(item, after.log, after.usage)]
    has_erased = erasures(before.log, before.usage) != erasures(after.log, after.usage)
    return Folded(after, jobs, context, new_rows(before, after), feed, has_erased)


def whole_context(session: Session, held: list[Entry]) -> list[Row]:
    """All of a session's context records, to refill a context topic that was deleted."""
    rows = _context_rows(Session.empty(session.name), session, [*held, *session.unsent], set())
    return [row for row in rows if row.value]


def _card_rows(before: Session, after: Session, finished: list[Card]) -> list[Row]:
    """A card is written once, and deleted when its document is replaced or erased."""
    gone = {card.replaces for card in finished if card.replaces}
    if after.head.first_filing != before.head.first_filing or after.log.erased != before.log.erased:
        gone |= (carded(before) | {card.entry for card in finished}) - carded(after)
    written = [Row("card", card.entry, card.to_json()) for card in finished]
    return written + [Row("card", entry, None) for entry in sorted(gone)]


def _context_rows(before: Session, after: Session, entries: list[Entry], logs: set[int]) -> list[Row]:
    """`logs` are the versions that stood between steps. A worker that crashed may have published any of them."""
    old, new = before.log, after.log
    # One entry a record: the keys then do not depend on batching, so a replay leaves no strays.
    rows = [
        Row("entries", each.seq, Entries(session=after.name, entries=(_shown(each),)).to_json()) for each in entries
    ]
    if new.version != old.version:
        # A reader drops the entries that its log covers, and an imported log may cover fewer than the one before.
        rows.insert(0 if was_imported(before, after) else len(rows), Row("memory", new.version, new.to_json()))
    rows.append(Row("usage", after.usage.version, after.usage.to_json()))

    shown = {*old.held, *range(old.observed_through + 1, min(before.usage.last_seq, new.observed_through) + 1)}
    shown.update(each.seq for each in entries)
    rows += (Row("entries", seq, None) for seq in sorted(shown) if is_superseded("entries", seq, new, 0))
    rows += (Row("memory", version, None) for version in sorted(logs - {0, new.version}))
    if before.usage.version >= 0:
        rows.append(Row("usage", before.usage.version, None))
    return rows


def _shown(entry: Entry) -> Entry:
    """Findings are for the Observer, and as large as the digest itself. A reader needs only the worst, for `state`."""
    if not entry.findings:
        return entry
    worst = next((each for each in entry.findings if each.error and entry.digested), None)
    return entry.model_copy(update={"findings": worst and (worst.model_copy(update={"fields": None}),)})
