"""Every transition of a session.

A session's only input is its journal. `step` takes one record and returns the next state with its
effects. It does no I/O and reads no clock, so a replay repeats itself: the same entries get the
same numbers, the same jobs get the same ids, and whatever is sent twice is recognised downstream.

    entries -> unsent -> (cut) -> observer job -> waiting -> blocks -> reflector job -> next generation
"""

from datetime import datetime, timedelta

from obsmem_processors.session import edits, erasing, log, register, restoring, seen, tail
from obsmem_processors.session.state import Session, Stepped
from obsmem_processors.subjects.senders import is_ignored, read_alerts
from obsmem_schemas.erasure import Scrubbed, Traced
from obsmem_schemas.events import Command
from obsmem_schemas.jobs import Observed, Reflected, Swept
from obsmem_schemas.journal import Arrival, JournalRecord, Tick
from obsmem_schemas.state import Head
from obsmem_schemas.transfer import Restoring


def step(session: Session, record: JournalRecord) -> Stepped:
    session, effects = _apply(session, record)
    if not erasing.is_tracing(session):
        session, later = log.advance(session, record.time)
        session, traces = erasing.advance(session, record.time)
        effects += later + traces
    head = session.head
    pending = head.observer_jobs + (head.reflection is not None) + head.sweeping + (head.erasing is not None)
    if pending != head.usage.pending_jobs:
        session = session.with_usage(pending_jobs=pending)
    return session, effects


def next_tick(head: Head) -> datetime | None:
    """When a tick would change this session, if nothing arrives before."""
    return min(filter(None, (_idle_at(head), _expires_at(head))), default=None)


def _apply(session: Session, record: JournalRecord) -> Stepped:
    if _was_erased(session, record):
        # Whoever made this record may have written to the archive after it was swept.
        return edits.sweep(session, record.time)
    match record:
        case Arrival():
            return _arrive(session, record)
        case Tick():
            return _tick(session, record.time)
        case Observed():
            return log.take_observed(session, record), []
        case Reflected():
            return log.take_reflected(session, record), []
        case Swept():
            is_current = session.head.erasure and session.head.erasure.generation == record.generation
            return session.with_head(sweeping=False) if is_current else session, []
        case Traced():
            return erasing.take_traced(session, record)
        case Scrubbed():
            return erasing.take_scrubbed(session, record), []


def _arrive(session: Session, arrival: Arrival) -> Stepped:
    usage, entry = session.usage, arrival.entry
    if arrival.offset <= usage.marks.get(arrival.origin, -1):
        return session, []  # Intake replayed it.
    marked = usage.model_copy(update={"marks": usage.marks | {arrival.origin: arrival.offset}})
    # Commands and notes leave a session's settings as they are, since their sender may not know them.
    brings_settings = not usage.last_seq or (entry is not None and entry.remember is None)
    thresholds = arrival.thresholds if brings_settings else session.head.thresholds
    without_model = arrival.without_model if brings_settings else session.head.without_model
    session = session.with_head(usage=marked, thresholds=thresholds, without_model=without_model)
    if isinstance(arrival, Restoring):
        return restoring.restore(session, arrival)
    if arrival.command:
        return _obey(session, arrival.command, arrival.time)
    if entry is None:
        return session.with_usage(dead_letters=usage.dead_letters + 1), []
    alerts = read_alerts(entry) if arrival.thresholds.ignore_alerts and not entry.call_id else ()
    if alerts and all(is_ignored(alert, arrival.thresholds.ignore_alerts) for alert in alerts):
        return session.with_usage(ignored_alerts=usage.ignored_alerts + 1), []
    if entry.id is not None:
        if seen.is_repeat(session, entry.id):
            return erasing.drop_repeat(session, entry, arrival.time)
        session = seen.with_seen(session, entry.id)
    if entry.document:
        session, filed = register.file(session, entry)
        if filed is None:
            return erasing.drop_repeat(session, entry, arrival.time)
        entry = filed
    return tail.append(session, entry, arrival.time)


def _obey(session: Session, command: Command, time: datetime) -> Stepped:
    match command.action:
        case "flush":
            return tail.flush(session, time)
        case "forget":
            return edits.forget(session, time)
        case "erase":
            return erasing.ask(session, command, time)
        case "reserve":
            return restoring.reserve(session, command.reservation, time) if command.reservation else (session, [])
        case "restore":
            return session, []  # The archive has nothing for it, or it would have come as a `Restoring`.
        case "strike":
            return edits.strike(session, command.observation or ""), []
        case "pin":
            return edits.pin(session, command.observation or ""), []
        case "unpin":
            return edits.unpin(session, command.observation or ""), []


def _tick(session: Session, time: datetime) -> Stepped:
    if (expires_at := _expires_at(session.head)) and time >= expires_at:
        return edits.forget(session, time)
    if (idle_at := _idle_at(session.head)) and time >= idle_at:
        return tail.send_out(session, len(session.unsent), time, "idle")
    return session, []


def _idle_at(head: Head) -> datetime | None:
    if head.usage.active_at and head.usage.last_seq > head.sent_through:
        return head.usage.active_at + timedelta(seconds=head.thresholds.idle_seconds)
    return None


def _expires_at(head: Head) -> datetime | None:
    if head.usage.active_at and head.thresholds.expire_seconds:
        return head.usage.active_at + timedelta(seconds=head.thresholds.expire_seconds)
    return None


def _was_erased(session: Session, record: JournalRecord) -> bool:
    if (erasure := session.head.erasure) is None:
        return False
    match record:
        case Arrival(entry=entry) if entry and entry.body:
            return record.offset <= erasure.marks.get(record.origin, -1)
        case Observed(generation=generation):
            return record.block.last <= erasure.through or (generation is not None and generation < erasure.generation)
        case Reflected() | Scrubbed():
            return record.generation < erasure.generation
    return False
