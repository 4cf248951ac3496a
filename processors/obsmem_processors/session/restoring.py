"""A session's side of an import, in two commands.

`reserve` empties the session and moves its numbering past all that the file holds. So while the importer fills the
archive, no reader sees that and no new event collides with it. `restore` then makes it all visible in one step. If the
importer dies between the two, the session is merely empty.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from obsmem_processors.session import edits, register, seen, tail
from obsmem_processors.session.cuts import holds_after, weight
from obsmem_processors.session.state import Effect, Session, Stepped
from obsmem_schemas.context import Imported, Usage
from obsmem_schemas.events import Reservation
from obsmem_schemas.transfer import Restoration, Restoring

COUNTS = (
    *("events", "documents", "raw_tokens", "last_seq", "repeats", "ignored_alerts", "dead_letters", "fallbacks"),
    *("model_tokens", "model_input_tokens", "model_cached_tokens", "model_output_tokens", "rejected_replies"),
    *("dropped_observations", "dropped_edits", "dropped_fields", "evicted_observations"),
    *("erasures_asked", "erasures_done", "erased_entries"),
)
"""The fields of `Usage` that move with a session. The rest follow from its log, or belong to one deployment."""


def counts_of(usage: Usage) -> dict[str, int]:
    return {name: getattr(usage, name) for name in COUNTS}


def reserve(session: Session, wanted: Reservation, time: datetime) -> Stepped:
    if session.usage.events and not wanted.replace:
        return session, []
    effects: list[Effect] = []
    if session.usage.last_seq:
        session, effects = edits.forget(session, time)
    through = max(session.usage.last_seq, wanted.last_seq)
    # This command and the next each take a version, after which the log has the file's.
    version = max(session.log.version, wanted.version - 2)
    session = replace(session, log=session.log.model_copy(update={"version": version})).with_log(
        generation=session.log.generation + wanted.generation,
        observed_through=through,
        imported=Imported(id=wanted.id),
    )
    return session.with_usage(last_seq=through).with_head(sent_through=through, reflected_through=through), effects


def restore(session: Session, arrival: Restoring) -> Stepped:
    """Does nothing if an event, or another import, has come since the reservation."""
    assert arrival.command and arrival.command.reservation
    reserved, saved = Imported(id=arrival.command.reservation.id), arrival.restoration
    if session.usage.events or session.log.imported != reserved:
        return session, []
    session = session.with_log(
        **dict(saved.log)
        | {"generation": session.log.generation, "imported": reserved.model_copy(update={"finished": True})}
    )
    erasure = session.head.erasure
    session = session.with_head(
        thresholds=arrival.thresholds,
        log_bytes=sum(len(block.to_json()) for block in saved.log.blocks),
        reflected_through=0,
        erasure=erasure and erasure.model_copy(update={"through": 0}),  # The entries' numbers are in use again.
    )
    # Quiet is counted from now, or an old backup would expire as it arrived.
    session = _with_tail(session, saved).with_usage(**counts_of(saved.usage), active_at=arrival.time)
    session = register.with_filings(_with_ids(session, saved.event_ids), saved.filings)
    session, jobs = tail.send_out(session, tail.due(session), arrival.time, "size")
    return session, [*saved.tail, *saved.cards, *jobs]


def _with_tail(session: Session, saved: Restoration) -> Session:
    """Restores the tail. Entries that were with the Observer at the export count as unsent again."""
    held, unsent = saved.tail[: len(saved.log.held)], saved.tail[len(saved.log.held) :]
    tokens = sum(map(weight, unsent))
    return (
        replace(session, unsent=unsent)
        .with_head(
            sent_through=saved.log.observed_through,
            unsent_tokens=tokens,
            unsent_bytes=sum(entry.size for entry in unsent),
            holds=holds_after((), held, unsent, "size") if held else (),
        )
        .with_usage(tail_tokens=tokens)
    )


def _with_ids(session: Session, event_ids: Sequence[str]) -> Session:
    for event_id in event_ids:
        session = seen.with_seen(session, event_id)
    return session
