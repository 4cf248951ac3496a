"""The tail's side of a session: entries come in, and observer jobs go out."""

from dataclasses import replace
from datetime import datetime

from obsmem_processors.providers.attachments import without_link_secrets
from obsmem_processors.related import related_observations
from obsmem_processors.session import window
from obsmem_processors.session.cuts import Cause, cut_point, holds_after, job_runs, weight
from obsmem_processors.session.log import may_use_model
from obsmem_processors.session.state import Effect, Session, Stepped
from obsmem_processors.systems import with_system
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.limits import JOB_BYTES

_SUBJECTS_FOR_MODEL = 30


def append(session: Session, entry: Entry, time: datetime) -> Stepped:
    head, usage = session.head, session.usage
    entry = entry.model_copy(update={"seq": usage.last_seq + 1})
    counts = {
        "last_seq": entry.seq,
        "events": usage.events + 1,
        "raw_tokens": usage.raw_tokens + entry.raw_tokens,
        "tail_tokens": usage.tail_tokens + weight(entry),
        "active_at": max(time, usage.active_at or time),
        "minutes": window.add(usage.minutes, time, raw=entry.raw_tokens, context=entry.tokens),
    }
    session = replace(session, unsent=(*session.unsent, entry)).with_head(
        usage=usage.model_copy(update=counts),
        unsent_tokens=head.unsent_tokens + weight(entry),
        unsent_bytes=head.unsent_bytes + entry.size,
    )
    if entry.role == "system" and (changes := with_system(session.log, entry, session.unsent)):
        session = session.with_log(**changes)
    session, jobs = send_out(session, due(session), time, "size")
    return session, [entry, *jobs]


def flush(session: Session, time: datetime) -> Stepped:
    """Leaves nothing raw, not even what earlier cuts held."""
    session, jobs = send_out(session, len(session.unsent), time, "flush")
    if session.log.held and not session.head.observer_jobs:
        session = session.with_log(held=())
    return session.with_head(holds=()), jobs


def send_out(session: Session, count: int, time: datetime, cause: Cause) -> Stepped:
    """Hands the oldest `count` unsent entries to the Observer."""
    if not count:
        return session, []
    jobs: list[Effect] = []
    may_read_log = _may_reach_a_model(session) and not (session.head.erasing and session.head.erasing.requests)
    holds, rest = session.head.holds, session.unsent
    for run in job_runs(session.unsent[:count]):
        rest = rest[len(run) :]
        holds = holds_after(holds, run, rest, cause)
        jobs.append(
            ObserverJob(
                session=session.name,
                time=time,
                generation=session.log.generation,
                entries=tuple(map(_for_job, run)),
                held=tuple(sorted(seq for hold in holds for seq in hold.seqs)),
                max_tokens=session.head.thresholds.reflect_tokens // 2,
                related=related_observations(session.log.blocks, run) if may_read_log else (),
                state=session.log.state[-_SUBJECTS_FOR_MODEL:] if may_read_log else (),
                use_model=may_use_model(session, time),
            )
        )
    session = replace(session, unsent=rest).with_head(
        sent_through=session.head.sent_through + count,
        unsent_tokens=sum(weight(entry) for entry in rest),
        unsent_bytes=sum(entry.size for entry in rest),
        holds=holds,
        observer_jobs=session.head.observer_jobs + len(jobs),
    )
    return session, jobs


def due(session: Session) -> int:
    """How many of the unsent entries should go to the Observer now."""
    head = session.head
    count = cut_point(session.unsent, head.thresholds) if head.unsent_tokens >= head.thresholds.observe_tokens else 0
    if not count and head.unsent_bytes > JOB_BYTES:
        return len(session.unsent) - 1
    return count


def _may_reach_a_model(session: Session) -> bool:
    """Only a model reads the log beside a job. The job runner may have one although intake has none."""
    is_extractive = all(block.author == "extractive" for block in session.log.blocks) and not session.usage.model_tokens
    return not (session.head.without_model and is_extractive)


def _for_job(entry: Entry) -> Entry:
    """The entry without the signatures in its links, which only the tail needs. A job's entries are archived."""
    if not (entry.attachments and entry.native):
        return entry
    native = entry.native.model_copy(update={"value": without_link_secrets(entry.native.value)})
    return entry.model_copy(update={"native": native})
