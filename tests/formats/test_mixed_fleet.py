"""During an upgrade, a worker of the released version writes a log back without the fields that it does not know."""

from dataclasses import replace
from datetime import UTC, datetime

from obsmem_processors import results
from obsmem_processors.intake.admit import Intake
from obsmem_processors.intake.settings import IntakeSettings
from obsmem_processors.session.fold import fold
from obsmem_processors.session.state import Session
from obsmem_processors.subjects.appending import current_lines
from obsmem_schemas.events import Command, Event
from obsmem_schemas.journal import Arrival
from obsmem_schemas.subjects import Subjects
from obsmem_schemas.thresholds import Thresholds

NOW = datetime(2026, 3, 2, tzinfo=UTC)


def after_reading(session, output):
    call = {"id": f"c{session.usage.last_seq}", "name": "status", "arguments": {"of": "ledger"}}
    events = [
        Event(session="s", role="assistant", content="", tool_calls=[call]),
        Event(session="s", role="tool", tool="status", call_id=call["id"], content=output),
    ]
    parts = [{"entry": Intake(IntakeSettings()).admit(each, NOW).entry} for each in events]
    parts.append({"command": Command(session="s", action="flush")})
    arrivals = [
        (offset, Arrival(session="s", time=NOW, origin="o", offset=offset, thresholds=Thresholds(), **part))
        for offset, part in enumerate(parts, session.usage.version + 1)
    ]
    folded = fold(session, arrivals)
    [job] = folded.jobs
    return fold(folded.session, [(arrivals[-1][0] + 1, results.observed(job, NOW, None, "extractive"))]).session


def test_a_look_whose_lines_lost_their_states_is_followed_on():
    session = after_reading(Session.empty("s"), "ERROR ledger refused the connection")
    [block] = session.log.blocks
    lines = tuple(line.model_copy(update={"state": None}) for line in block.observations)
    older = {"blocks": (block.model_copy(update={"observations": lines}),), "subjects": Subjects()}
    session = after_reading(replace(session, log=session.log.model_copy(update=older)), "ledger is healthy")
    [line] = (each for each in current_lines(session.log.blocks) if each.subject)
    assert "healthy" in line.text
