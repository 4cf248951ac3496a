"""Which jobs carry lines of the log, for a model to read beside their entries."""

import pytest

from obsmem_processors.blocks import make_block
from obsmem_processors.session.state import Session
from obsmem_processors.session.step import step
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Command
from obsmem_schemas.jobs import Observed
from obsmem_schemas.journal import Arrival
from obsmem_schemas.observations import Observation
from obsmem_schemas.thresholds import Thresholds
from tests.processors.session.driver import START

RENT = Observation(text="Rent is $1,250.", kind="statement", actor="user", priority="low", time=START, sources=(1,))


def cut_job(session, without_model):
    """Sends a message, and a flush from a process that has no model."""
    entry = Entry(time=START, role="user", content="The rent went up.", tokens=9, raw_tokens=9)
    usual = {"session": "s", "time": START, "origin": "events:0", "thresholds": Thresholds()}
    offset = 2 * session.usage.last_seq
    session, _ = step(session, Arrival(offset=offset, entry=entry, without_model=without_model, **usual))
    flush = Command(session="s", action="flush")
    session, [job] = step(session, Arrival(offset=offset + 1, command=flush, without_model=True, **usual))
    return session, job


@pytest.mark.parametrize(
    ("author", "without_model", "expected"),
    [
        ("extractive", True, []),
        ("extractive", None, [RENT.text]),
        ("model", True, [RENT.text]),
        ("fallback", True, [RENT.text]),
    ],
)
def test_a_job_has_them_unless_no_model_is_set_and_none_has_been_tried(author, without_model, expected):
    session, first = cut_job(Session.empty("s"), True)
    block = make_block(first.id, 1, 1, [RENT], author)
    session, _ = step(session, Observed(session="s", time=START, block=block, tail_tokens=9))
    assert [line.text for line in cut_job(session, without_model)[1].related] == expected
