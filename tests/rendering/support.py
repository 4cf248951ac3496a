"""Contexts made from messages by the real intake, with no session in between."""

import json
from datetime import UTC, datetime

from obsmem.context import Context
from obsmem_processors.blocks import make_block
from obsmem_processors.intake.admit import Intake
from obsmem_processors.intake.parse import parse_event
from obsmem_processors.intake.settings import IntakeSettings
from obsmem_processors.providers import to_events
from obsmem_processors.systems import with_system
from obsmem_schemas.context import Log, Snapshot, Usage
from obsmem_schemas.observations import Observation

NOW = datetime(2026, 3, 5, 9, 0, tzinfo=UTC)
_INTAKE = Intake(IntakeSettings())


def admit(raw_events):
    entries = (_INTAKE.admit(parse_event(raw, 2**26), NOW).entry for raw in raw_events)
    return [entry.model_copy(update={"seq": seq}) for seq, entry in enumerate(entries, 1)]


def entries_of(*messages, format=None):
    events = [event for message in messages for event in to_events(message, format)]
    return admit(json.dumps(event | {"session": "s"}).encode() for event in events)


def context_of(entries, *, log=None, **options):
    log = Log(session="s", **log or {})
    for index, entry in enumerate(entries):
        if entry.role == "system":
            log = log.model_copy(update=with_system(log, entry, entries[: index + 1]))
    snapshot = Snapshot(log=log, tail=entries, usage=Usage(session="s", last_seq=len(entries)))
    return Context(snapshot, **{"now": NOW} | options)


def seen(*messages, **options):
    return context_of(entries_of(*messages), **options)


def block(number, text="The deploy was rolled back.", time=NOW):
    said = Observation(text=text, kind="statement", actor="user", priority="high", time=time, sources=(number,))
    return make_block(f"b{number}", number, number, [said] if text else [], "extractive")


def user(text, **fields):
    return {"role": "user", "content": text, **fields}


def assistant(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def call(*ids, name="logs", arguments="{}"):
    return assistant("", tool_calls=[{"id": id, "name": name, "arguments": arguments} for id in ids])


def result(call_id, text="ok", **fields):
    return {"role": "tool", "content": text, "call_id": call_id, **fields}


def log_lines(count):
    return "\n".join(f"2026-03-02T09:15:{n % 60:02} INFO GET /health 200 in {n} ms" for n in range(count))
