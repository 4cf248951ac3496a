"""What is open at the moment of a reading. The log's state is as of its last block, so the tail may have changed it.

The Observer is slow to load, and many readings never need it, so each function imports its own part.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from obsmem_processors.subjects.senders import read_alerts
from obsmem_processors.tokens import AMPLE_TOKENS
from obsmem_schemas.context import Log
from obsmem_schemas.entries import Entry
from obsmem_schemas.subjects import OpenSubject

_MAY_LIFT = re.compile(r"\b(?:now|again|go ahead|freeze|what i|my (?:\w+ )?(?:order|rule|instruction))\b", re.I)
_LIFTING_CHARS = 1_500


def open_now(log: Log, tail: Sequence[Entry], now: datetime) -> tuple[OpenSubject, ...]:
    """As it would be if the tail were observed at once."""
    from obsmem_processors.subjects.open import open_subjects

    ahead = with_tail_observed(log, tail, now)
    unborn = {line.id for block in ahead.blocks[len(log.blocks) :] for line in block.observations}
    state = _in_force(open_subjects(ahead.blocks, ahead.subjects), now)
    return tuple(
        each.model_copy(update={"observation": None}) if each.observation in unborn else each for each in state
    )


def with_tail_observed(log: Log, tail: Sequence[Entry], now: datetime) -> Log:
    """The blocks and subjects as they would be if the tail were observed at once, without a model."""
    if not tail:
        return log
    from obsmem_processors.results import observed
    from obsmem_processors.subjects.appending import reconciled
    from obsmem_schemas.jobs import ObserverJob

    job = ObserverJob(session=log.session, time=now, entries=tuple(tail), max_tokens=AMPLE_TOKENS)
    block, subjects = reconciled(log, observed(job, now))
    return log.model_copy(update={"blocks": (*log.blocks, block), "subjects": subjects})


def untouched(log: Log, tail: Sequence[Entry], now: datetime) -> tuple[OpenSubject, ...]:
    """What the log has open and the tail does not report on. This is quick enough for every request's note."""
    kinds = {subject.kind for subject in log.state}
    touched = {entry.remember.replaces for entry in tail if entry.remember}
    if "alert" in kinds:
        touched.update(alert.key for entry in tail for alert in read_alerts(entry))
    if "order" in kinds:
        touched.update(_lifted_in(tail, _in_force(log.state, now)))
    if "look" in kinds and tail:
        from obsmem_processors.observer.calls import Call, look_of

        touched.update(Call(entry, call).look for entry in tail for call in entry.tool_calls or ())
        touched.update(look_of(entry, None) for entry in tail if entry.role == "tool" and not entry.call_id)
    return _in_force((each for each in log.state if touched.isdisjoint({each.subject, each.observation or ""})), now)


def _lifted_in(tail: Sequence[Entry], state: Sequence[OpenSubject]) -> list[str]:
    brief = (entry.content for entry in tail if entry.role == "user" and len(entry.content) <= _LIFTING_CHARS)
    if not (said := [text for text in brief if _MAY_LIFT.search(text)]):
        return []
    from obsmem_processors.subjects.lifting import lifted

    orders = {each.subject: each.text for each in state if each.kind == "order"}
    return [name for text in said for name in lifted(text, orders) or ()]


def _in_force(state: Iterable[OpenSubject], now: datetime) -> tuple[OpenSubject, ...]:
    return tuple(each for each in state if each.valid_until is None or each.valid_until > now)
