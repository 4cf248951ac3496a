"""What users change by hand: erasing a session, and striking or pinning an observation."""

from datetime import datetime

from obsmem_processors.session.log import remove
from obsmem_processors.session.state import Session, Stepped
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.context import Log, Usage
from obsmem_schemas.jobs import Erasure, SweepJob
from obsmem_schemas.state import Head

_LINE_TOKENS = 30  # What an observation's date, priority and sources may add to its text.


def forget(session: Session, time: datetime) -> Stepped:
    """Empties the session. Its numbering goes on, so that a late result is not taken for a new one."""
    old, through = session.head, session.usage.last_seq
    generation = session.log.generation + 1
    log = Log(session=session.name, version=session.log.version + 1, generation=generation, observed_through=through)
    usage = Usage(
        session=session.name,
        generation=generation,
        first_generation=generation,
        last_seq=through,
        observed_through=through,
        marks=old.usage.marks,
    )
    head = Head(
        usage=usage,
        thresholds=old.thresholds,
        sent_through=through,
        log_version=log.version,
        first_block=old.first_block + old.block_count,
        reflected_through=through,
        seen_pages=old.seen_pages,
        first_seen_page=old.seen_pages,
        filings=old.filings,
        first_filing=old.filings,
        erasure=Erasure(through=through, generation=generation, marks=usage.marks),
    )
    return sweep(Session(head, log), time)


def sweep(session: Session, time: datetime) -> Stepped:
    assert session.head.erasure
    return session.with_head(sweeping=True), [SweepJob(session=session.name, time=time, erasure=session.head.erasure)]


def strike(session: Session, observation_id: str) -> Session:
    gone = [each for block in session.log.blocks for each in block.observations if each.id == observation_id]
    return remove(session, gone) if gone else session


def pin(session: Session, observation_id: str) -> Session:
    """Pins may fill a quarter of `reflect_tokens`, which leaves a reflection room for the rest."""
    texts = {each.id: each.text for block in session.log.blocks for each in block.observations}
    if observation_id not in texts or observation_id in session.log.pinned:
        return session
    pinned = (*session.log.pinned, observation_id)
    tokens = sum(count_tokens(texts.get(each, "")) + _LINE_TOKENS for each in pinned)
    if tokens > session.head.thresholds.reflect_tokens // 4:
        return session
    # A reflection that is out knows nothing of this pin.
    return session.with_log(pinned=pinned).with_head(reflection=None)


def unpin(session: Session, observation_id: str) -> Session:
    if observation_id not in session.log.pinned:
        return session
    return session.with_log(pinned=tuple(each for each in session.log.pinned if each != observation_id))
