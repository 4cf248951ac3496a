"""Folds a batch of one session's journal into everything that must be written for it."""

from collections.abc import Iterable
from dataclasses import dataclass

from obsmem_processors.session.register import carded
from obsmem_processors.session.rows import Row, new_rows
from obsmem_processors.session.state import Session
from obsmem_processors.session.step import step
from obsmem_schemas.context import Entries, Log
from obsmem_schemas.documents import Card
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import Job
from obsmem_schemas.journal import JournalRecord


@dataclass(frozen=True, slots=True)
class Folded:
    session: Session
    jobs: list[Job]
    context: list[Row]
    """In an order that leaves a reader with a whole context after each one."""
    table: list[Row]


def fold(before: Session, records: Iterable[tuple[int, JournalRecord]]) -> Folded:
    """`records` come with their journal offsets. Those that `before` already holds are skipped."""
    after, version = before, before.usage.version
    entries: list[Entry] = []
    cards: list[Card] = []
    jobs: list[Job] = []
    for offset, record in records:
        if offset > version:
            version = offset
            after, effects = step(after, record)
            for effect in effects:
                if isinstance(effect, Entry):
                    entries.append(effect)
                elif isinstance(effect, Card):
                    cards.append(effect)
                else:
                    jobs.append(effect)
    if version == before.usage.version:
        return Folded(before, [], [], [])
    after = after.with_usage(version=version)
    context = _card_rows(before, after, cards) + _context_rows(before, after, entries)
    return Folded(after, jobs, context, new_rows(before, after))


def is_superseded(kind: str, number: int, log: Log, usage_version: int) -> bool:
    """Whether a record of the context topic will never be needed again."""
    if kind == "entries":
        return number <= log.observed_through and number not in log.held
    return number < (log.version if kind == "memory" else usage_version)


def _card_rows(before: Session, after: Session, finished: list[Card]) -> list[Row]:
    """A card is written once, and deleted when its document is replaced or erased."""
    gone = {card.replaces for card in finished if card.replaces}
    if after.head.first_filing != before.head.first_filing or after.log.erased != before.log.erased:
        gone |= (carded(before) | {card.entry for card in finished}) - carded(after)
    written = [Row("card", card.entry, card.to_json()) for card in finished]
    return written + [Row("card", entry, None) for entry in sorted(gone)]


def _context_rows(before: Session, after: Session, entries: list[Entry]) -> list[Row]:
    old, new = before.log, after.log
    # One entry a record: the keys then do not depend on batching, so a replay leaves no strays.
    rows = [
        Row("entries", each.seq, Entries(session=after.name, entries=(_shown(each),)).to_json()) for each in entries
    ]
    if new.version != old.version:
        rows.append(Row("memory", new.version, new.to_json()))
    rows.append(Row("usage", after.usage.version, after.usage.to_json()))

    observed = (*old.held, *range(old.observed_through + 1, new.observed_through + 1))
    rows += (Row("entries", seq, None) for seq in observed if seq not in new.held)
    rows += (Row("memory", version, None) for version in range(max(old.version, 1), new.version))
    if before.usage.version >= 0:
        rows.append(Row("usage", before.usage.version, None))
    return rows


def _shown(entry: Entry) -> Entry:
    """Findings are for the Observer, and as large as the digest itself. A reader needs only the worst, for `state`."""
    if not entry.findings:
        return entry
    worst = next((each for each in entry.findings if each.error and entry.digested), None)
    return entry.model_copy(update={"findings": worst and (worst.model_copy(update={"fields": None}),)})
