from datetime import UTC, datetime, timedelta

from obsmem_processors.tokens import count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Observation
from tests.scripted_model import Completion

MONDAY = datetime(2026, 3, 2, 9, 15, tzinfo=UTC)


def job_of(*messages, **fields):
    """Each message is a role and a text, and perhaps more fields of its entry."""
    entries = []
    for seq, (role, text, *more) in enumerate(messages, 1):
        tokens = count_tokens(text) + 4
        time = MONDAY + timedelta(minutes=seq)
        entries.append(
            Entry(seq=seq, time=time, role=role, content=text, tokens=tokens, raw_tokens=tokens, **dict(*more))
        )
    return ObserverJob(session="s", time=MONDAY, entries=tuple(entries), **{"max_tokens": 20_000, **fields})


def reply(*observations, task=None):
    return Completion({"observations": observations, "task": task})


def logged(text, number=1, actor="user", kind="statement"):
    """A line that the log already holds."""
    time = MONDAY - timedelta(days=30)
    return Observation(id=f"old.{number}", text=text, kind=kind, actor=actor, priority="high", time=time, sources=(0,))
