"""The log's side of a session: results come in, and reflector jobs go out."""

from collections.abc import Sequence
from datetime import datetime

from obsmem_processors.blocks import make_block
from obsmem_processors.documents.lines import accounted, recounted, with_replacements
from obsmem_processors.fields import updated_fields
from obsmem_processors.session import window
from obsmem_processors.session.register import carded
from obsmem_processors.session.state import Effect, Session, Stepped
from obsmem_processors.sources import cites
from obsmem_processors.subjects.appending import reconciled, without_subjects
from obsmem_processors.subjects.open import open_subjects
from obsmem_schemas.context import Moment
from obsmem_schemas.jobs import Observed, Reflected, ReflectorJob
from obsmem_schemas.limits import LOG_BYTES
from obsmem_schemas.observations import Block, Observation

_HISTORY_MOMENTS = 100
_MOST_STRUCK = 1_000


def take_observed(session: Session, result: Observed) -> Session:
    """The first result for a job wins, and waits for those before it."""
    first = result.block.first
    is_out = session.log.observed_through < first and result.block.last <= session.head.sent_through
    if not is_out or first in session.head.waiting:
        return session
    waiting = sorted((*session.waiting, result), key=lambda each: each.block.first)
    return _count_model_use(session, result).with_waiting(tuple(waiting))


def take_reflected(session: Session, result: Reflected) -> Session:
    """Blocks that were appended while the Reflector worked follow its block."""
    if result.job != session.head.reflection:
        return session
    replaced = [block for block in session.log.blocks if block.last <= result.block.last]
    session = start_generation(session, (result.block, *session.log.blocks[len(replaced) :]))
    session = _count_model_use(session, result).with_head(reflected_through=result.block.last)
    moment = Moment(
        time=result.time,
        cause="reflection",
        tail_tokens=session.usage.tail_tokens,
        log_tokens=session.usage.observation_tokens,
        replaced_tokens=sum(block.tokens for block in replaced),
    )
    return session.with_log(history=_with_moment(session, moment))


def start_generation(session: Session, blocks: Sequence[Block]) -> Session:
    """Also disowns any reflection that is out, since it was made from the old blocks."""
    if session.filings and blocks and (active_at := session.usage.active_at):
        blocks = recounted(blocks, carded(session), session.log.generation + 1, active_at)
    return session.with_log(
        generation=session.log.generation + 1,
        blocks=tuple(blocks),
        changed_at=session.usage.last_seq,
        state=open_subjects(blocks, session.log.subjects),
    ).with_head(reflection=None, log_bytes=sum(len(block.to_json()) for block in blocks))


def remove(session: Session, gone: Sequence[Observation]) -> Session:
    """Starts a generation without these lines, and without the states that they gave."""
    log, ids = session.log, {line.id for line in gone}
    blocks = []
    for block in log.blocks:
        kept = [line for line in block.observations if line.id not in ids]
        if len(kept) < len(block.observations):
            block = make_block(
                f"g{log.generation + 1}:{block.first}-{block.last}", block.first, block.last, kept, block.author
            )
        blocks.append(block)
    session = session.with_log(
        pinned=tuple(each for each in log.pinned if each not in ids),
        struck=(*log.struck, *((min(line.sources), max(line.sources)) for line in gone))[-_MOST_STRUCK:],
        subjects=without_subjects(log.subjects, gone),
    )
    return start_generation(session, blocks)


def advance(session: Session, time: datetime) -> Stepped:
    """Appends the results that are next in line, which finishes their cards, then starts a reflection if one is due."""
    applied = 0
    cards: list[Effect] = []
    for result in session.waiting:
        if result.block.first != session.log.observed_through + 1 or _is_full(session):
            break
        session = _append(session, result)
        cards += result.cards
        applied += 1
    if applied:
        session = session.with_waiting(session.waiting[applied:])
    if session.head.reflection or not _is_over(session, 1):
        return session, cards
    job = ReflectorJob(
        session=session.name,
        time=time,
        id=f"{session.log.generation}.{session.log.version}",
        generation=session.log.generation,
        blocks=session.log.blocks,
        pinned=session.log.pinned,
        max_tokens=session.head.thresholds.reflect_tokens // 2,
        use_model=may_use_model(session, time),
    )
    return session.with_head(reflection=job.id), [*cards, job]


def may_use_model(session: Session, time: datetime) -> bool:
    budget = session.head.thresholds.hourly_model_tokens
    return budget is None or sum(each.model_tokens for each in window.last_hour(session.usage.minutes, time)) < budget


def _is_full(session: Session) -> bool:
    """Results wait for the Reflector here, which bounds the `memory` record."""
    return _is_over(session, 2)


def _is_over(session: Session, times: int) -> bool:
    head = session.head
    # A log that is only a reflection's own work is never too large, or reflection could loop.
    return session.log.observed_through > head.reflected_through and (
        session.usage.observation_tokens >= times * head.thresholds.reflect_tokens
        or head.log_bytes >= times * LOG_BYTES
    )


def _append(session: Session, result: Observed) -> Session:
    if result.withdrawn:
        session = _without_entries(session, result.withdrawn)
    block, subjects = reconciled(session.log, result, session.head.thresholds.ignore_alerts)
    replaced = {card.replaces for card in result.cards}
    if result.cards:
        block = with_replacements(block, result.cards, session.log.blocks)
        block = accounted(block, {card.entry for card in result.cards} - replaced, result.cards[-1].time)
    fields = updated_fields(session.log.fields, result.fields)
    blocks = (*session.log.blocks, block)
    # Jobs that were lost with a topic may have been cut again in fewer or more.
    still_out = max(1, session.head.observer_jobs - 1) if block.last < session.head.sent_through else 0
    was_flushed = block.last == session.head.sent_through and not session.head.holds
    moment = Moment(
        time=result.time,
        cause="observation",
        tail_tokens=session.usage.tail_tokens - result.tail_tokens,
        log_tokens=session.usage.observation_tokens + block.tokens,
        replaced_tokens=result.tail_tokens,
    )
    return (
        session.with_log(
            blocks=blocks,
            subjects=subjects,
            state=open_subjects(blocks, subjects),
            observed_through=block.last,
            changed_at=session.usage.last_seq,
            held=() if was_flushed else result.held,
            blanks=tuple(each for each in session.log.blanks if each.seq > block.last or each.seq in result.held),
            task=result.task,
            fields=tuple(each for each in fields if not (each.span and each.span.entry in replaced)),
            history=_with_moment(session, moment),
        )
        .with_head(observer_jobs=still_out, log_bytes=session.head.log_bytes + len(block.to_json()))
        .with_usage(tail_tokens=moment.tail_tokens)
    )


def _without_entries(session: Session, seqs: Sequence[int]) -> Session:
    """Removes the lines and fields that came from messages which were withdrawn after a job took them."""
    lines = (line for block in session.log.blocks for line in block.observations)
    gone = [line for line in lines if any(cites(line, seq) for seq in seqs)]
    fields = tuple(each for each in session.log.fields if not (each.span and each.span.entry in seqs))
    session = session.with_log(fields=fields)
    return remove(session, gone) if gone else session


def _with_moment(session: Session, moment: Moment) -> tuple[Moment, ...]:
    return (*session.log.history, moment)[-_HISTORY_MOMENTS:]


def _count_model_use(session: Session, result: Observed | Reflected) -> Session:
    usage, model = session.usage, result.model
    session = session.with_usage(fallbacks=usage.fallbacks + (result.block.author in ("fallback", "references")))
    if model is None:
        return session
    tokens = model.input_tokens + model.output_tokens
    return session.with_usage(
        model_tokens=usage.model_tokens + tokens,
        model_input_tokens=usage.model_input_tokens + model.input_tokens,
        model_cached_tokens=usage.model_cached_tokens + model.cached_tokens,
        model_output_tokens=usage.model_output_tokens + model.output_tokens,
        rejected_replies=usage.rejected_replies + model.rejected_replies,
        dropped_observations=usage.dropped_observations + model.dropped_observations,
        dropped_edits=usage.dropped_edits + model.dropped_edits,
        dropped_fields=usage.dropped_fields + model.dropped_fields,
        evicted_observations=usage.evicted_observations + model.evicted_observations,
        model_error=model.error,
        minutes=window.add(usage.minutes, result.time, model=tokens),
    )
