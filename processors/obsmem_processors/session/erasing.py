"""Erasing entries from a session.

    waiting    until the jobs that were out have been appended, so that their words are in the log and the archive
    tracing    a job finds the words; meanwhile the log stands still, and the result changes it in one step
    scrubbing  a job takes them out of the archive

From the request until the trace is applied, observer jobs are given none of the log, so no later result quotes it.
"""

from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import takewhile

from obsmem_processors.erasure.blanks import holds, joined, seqs_of
from obsmem_processors.erasure.rewriting import rewritten
from obsmem_processors.session import register, tail
from obsmem_processors.session.cuts import weight
from obsmem_processors.session.log import start_generation
from obsmem_processors.session.state import Session, Stepped
from obsmem_processors.systems import without_systems
from obsmem_schemas.entries import Entry
from obsmem_schemas.erasure import EraseRequest, Erasing, Scrubbed, ScrubJob, Traced, TraceJob
from obsmem_schemas.events import Command
from obsmem_schemas.fields import Extracted
from obsmem_schemas.limits import MIB

_UNSENT_BYTES = MIB
"""A trace job has room for this much of the tail beside the log. A larger tail is observed first."""
_MOST_NAMED = 5_000


def ask(session: Session, command: Command, time: datetime) -> Stepped:
    usage, erasing = session.usage, session.head.erasing or Erasing()
    named = register.versions(session, command.document) if command.document else [command.entry or 0]
    request = EraseRequest(entries=tuple(named), document=command.document, through=usage.last_seq, marks=usage.marks)
    session = _with(session, erasing, requests=(*erasing.requests, request))
    session = session.with_usage(erasures_asked=usage.erasures_asked + 1)
    return tail.send_out(session, len(session.unsent) * (session.head.unsent_bytes > _UNSENT_BYTES), time, "idle")


def is_tracing(session: Session) -> bool:
    return session.head.erasing is not None and session.head.erasing.stage == "tracing"


def advance(session: Session, time: datetime) -> Stepped:
    """Starts a trace for the requests whose entries no observer job is holding."""
    head, log, usage, erasing = session.head, session.log, session.usage, session.head.erasing
    if erasing is None or erasing.stage != "waiting":
        return session, []
    ready = tuple(takewhile(partial(_is_ready, session), erasing.requests))
    if not ready:
        return session, []
    job = TraceJob(
        session=session.name,
        time=time,
        id=f"{log.generation}.{usage.erasures_done}.{len(ready)}.{head.sent_through}",
        generation=log.generation,
        requests=ready,
        first=usage.last_seq - usage.events + 1,
        observed_through=log.observed_through,
        unsent=tuple(each for each in session.unsent if each.seq <= ready[-1].through),
        held=log.held,
        blocks=log.blocks,
        subjects=log.subjects,
        struck=log.struck,
        erased=log.erased,
    )
    return _with(session.with_head(reflection=None), erasing, stage="tracing", job=job.id, taken=len(ready)), [job]


def take_traced(session: Session, result: Traced) -> Stepped:
    log, erasing = session.log, session.head.erasing
    if erasing is None or (erasing.stage, erasing.job) != ("tracing", result.job):
        return session, []
    if not _is_ready(session, erasing.requests[erasing.taken - 1]) or result.generation != log.generation:
        return _with(session, erasing, stage="waiting"), []  # A cut or a strike has overtaken it.
    found = sum(last - first + 1 for first, last in result.entries)
    erasing = erasing.model_copy(update={"requests": erasing.requests[erasing.taken :], "found": found})
    if not found:
        return _finished(session.with_usage(failed_erasures=session.usage.failed_erasures + result.failed), erasing), []
    blanks = [each for each in result.blanks if each.seq > log.observed_through or each.seq in log.held]
    session = _out_of_log(_out_of_tail(session, blanks), result, blanks)
    job = ScrubJob(
        session=session.name,
        time=result.time,
        id=result.job,
        generation=session.log.generation,
        entries=result.entries,
        bodies=result.bodies,
        quoting=result.quoting,
    )
    return _with(session, erasing, stage="scrubbing"), [*blanks, job]


def take_scrubbed(session: Session, result: Scrubbed) -> Session:
    erasing = session.head.erasing
    return (
        _finished(session, erasing)
        if erasing and (erasing.stage, erasing.job) == ("scrubbing", result.job)
        else session
    )


def drop_repeat(session: Session, entry: Entry, time: datetime) -> Stepped:
    """Intake has archived its body already, which may be a copy of an erased one."""
    session = session.with_usage(repeats=session.usage.repeats + 1)
    if not (entry.body and session.usage.erasures_asked):
        return session, []
    generation = session.log.generation
    return session, [
        ScrubJob(session=session.name, time=time, id=entry.body, generation=generation, bodies=(entry.body,))
    ]


def _is_ready(session: Session, request: EraseRequest) -> bool:
    """Whether no observer job is out with an entry that the request may name."""
    return min(request.through, session.head.sent_through) <= session.log.observed_through


def _out_of_tail(session: Session, blanks: list[Entry]) -> Session:
    head, by_seq = session.head, {each.seq: each for each in blanks}
    unsent = tuple(by_seq.get(each.seq, each) for each in session.unsent)
    tokens = sum(map(weight, unsent))
    return (
        replace(session, unsent=unsent)
        .with_head(
            unsent_tokens=tokens,
            unsent_bytes=sum(each.size for each in unsent),
            blanked=tuple(each.seq for each in unsent if each.erased),
        )
        .with_usage(tail_tokens=session.usage.tail_tokens + tokens - head.unsent_tokens)
    )


def _out_of_log(session: Session, result: Traced, blanks: list[Entry]) -> Session:
    log, gone = session.log, result.entries
    for seq in {each.entry for each in session.documents.values()}.intersection(seqs_of(gone)):
        session = register.unfile(session, seq)
    blocks, pinned = rewritten(log, result.lines, result.remade)
    session = session.with_log(
        erased=joined((*log.erased, *gone)),
        erased_lines=(*log.erased_lines, *result.quoting)[-_MOST_NAMED:],
        erased_states=(*log.erased_states, *result.states)[-_MOST_NAMED:],
        blanks=(*log.blanks, *blanks),
        **without_systems(log, lambda seq: holds(gone, seq)),
        task=None,  # The task names no sources, so it may quote the erased entries.
        fields=tuple(
            Extracted(extractor=each.extractor, field=each.field)
            if each.span and holds(gone, each.span.entry)
            else each
            for each in log.fields
        ),
        pinned=pinned,
        subjects=result.subjects,
    )
    return start_generation(session, blocks)


def _finished(session: Session, erasing: Erasing) -> Session:
    usage = session.usage
    return session.with_head(erasing=Erasing(requests=erasing.requests) if erasing.requests else None).with_usage(
        erasures_done=usage.erasures_done + erasing.taken, erased_entries=usage.erased_entries + erasing.found
    )


def _with(session: Session, erasing: Erasing, **changes: object) -> Session:
    return session.with_head(erasing=erasing.model_copy(update=changes))
