"""Sends again the jobs that a session waits for, when they or their results were lost with a deleted topic."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby

from obsmem_processors.session import edits, erasing, tail
from obsmem_processors.session.log import may_use_model
from obsmem_processors.session.state import Effect, Session
from obsmem_schemas.entries import Entry
from obsmem_schemas.erasure import ScrubJob, Traced, TraceJob
from obsmem_schemas.jobs import Job, Observed, ObserverJob, ReflectorJob
from obsmem_schemas.journal import JournalRecord

Remnant = ObserverJob | Observed | ScrubJob | Traced
"""What the topics still hold of a job that is out."""


def is_remnant(session: Session, record: Job | JournalRecord) -> bool:
    head = session.head
    match record:
        case ObserverJob() | Observed():
            first = record.first if isinstance(record, ObserverJob) else record.block.first
            return session.log.observed_through < first <= head.sent_through and first not in head.waiting
        case ScrubJob(id=job) | Traced(job=job):
            return head.erasing is not None and (head.erasing.stage, head.erasing.job) == ("scrubbing", job)
    return False


def jobs_again(session: Session, remnants: Sequence[Remnant], shown: Sequence[Entry], time: datetime) -> list[Effect]:
    """`shown` is the tail as readers have it. A job that is done twice does no harm."""
    jobs: list[Effect] = [each for each in remnants if isinstance(each, ObserverJob | ScrubJob)]
    jobs += _observations(session, remnants, shown, time)
    jobs += _erasures(session, remnants, time)
    if session.head.sweeping:
        jobs += edits.sweep(session, time)[1]
    if reflection := session.head.reflection:
        log, most = session.log, session.head.thresholds.reflect_tokens // 2
        jobs.append(
            ReflectorJob(
                session=session.name,
                time=time,
                id=reflection,
                generation=log.generation,
                blocks=log.blocks,
                pinned=log.pinned,
                max_tokens=most,
                use_model=may_use_model(session, time),
            )
        )
    return jobs


def _observations(
    session: Session, remnants: Sequence[Remnant], shown: Sequence[Entry], time: datetime
) -> Iterator[Effect]:
    """Observer jobs for the entries that no surviving job or result covers, since results must not overlap."""
    left = [*session.waiting, *(each for each in remnants if isinstance(each, ObserverJob | Observed))]
    spans = [each.block if isinstance(each, Observed) else each for each in left]
    covered = {seq for span in spans for seq in range(span.first, span.last + 1)}
    held = {seq for each in left for seq in each.held} | {seq for hold in session.head.holds for seq in hold.seqs}
    out = (each for each in shown if session.log.observed_through < each.seq <= session.head.sent_through)
    for is_covered, run in groupby(out, lambda entry: entry.seq in covered):
        if not is_covered:
            gap = tuple(run)
            for job in tail.send_out(replace(session, unsent=gap), len(gap), time, "idle")[1]:
                assert isinstance(job, ObserverJob)
                yield job.model_copy(update={"held": tuple(sorted(seq for seq in held if seq <= job.last))})


def _erasures(session: Session, remnants: Sequence[Remnant], time: datetime) -> Iterator[Effect]:
    if (state := session.head.erasing) and state.stage == "tracing":
        untraced = state.model_copy(update={"stage": "waiting", "requests": state.requests[: state.taken]})
        # As it stood when the job was cut: nothing that it asks for was out with the Observer.
        before = session.with_head(erasing=untraced, sent_through=session.log.observed_through)
        for job in erasing.advance(before, time)[1]:
            assert isinstance(job, TraceJob)
            yield job.model_copy(update={"id": state.job})
    for traced in (each for each in remnants if isinstance(each, Traced)):
        yield ScrubJob(
            session=session.name,
            time=time,
            id=traced.job,
            generation=traced.generation + 1,
            entries=traced.entries,
            bodies=traced.bodies,
            quoting=traced.quoting,
        )
