"""One session with the real intake, `step` and jobs, an archive in memory, and jobs that run when a test says."""

import json
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import cramjam

from obsmem_processors import results
from obsmem_processors.erasure.tracing import trace
from obsmem_processors.intake.admit import Intake
from obsmem_processors.session.state import Session
from obsmem_processors.session.step import step
from obsmem_schemas.entries import Entry
from obsmem_schemas.erasure import Scrubbed, ScrubJob, TraceJob
from obsmem_schemas.events import Command, Event
from obsmem_schemas.jobs import ObserverJob, ReflectorJob, SweepJob, Swept
from obsmem_schemas.journal import Arrival
from obsmem_streams import scrubbing
from obsmem_streams.archive import Archive, body_name
from obsmem_streams.settings import Settings

JOBS = (ObserverJob, ReflectorJob, SweepJob, TraceJob, ScrubJob)


class Objects(dict):
    put = dict.update

    def walk(self, folder):
        return [(path, datetime.now(UTC)) for path in self if path.startswith(f"{folder}/" if folder else "")]

    def delete(self, path):
        self.pop(path, None)


class World:
    def __init__(self, **settings):
        self.settings = Settings(**settings)
        self.objects = Objects()
        with patch("obsmem_streams.archive.storage.open_objects", return_value=self.objects):
            self.archive = Archive(self.settings, "test")
        self.session = Session.empty("s")
        self.now = datetime(2026, 3, 2, 9, tzinfo=UTC)
        self.journal, self.jobs, self.out, self.entries, self.bodies = [], [], [], {}, {}
        self._intake = Intake(self.settings)

    @property
    def log(self):
        return self.session.log

    @property
    def lines(self):
        return [line for block in self.log.blocks for line in block.observations]

    @property
    def text(self):
        return "\n".join(block.text for block in self.log.blocks)

    @property
    def tail(self):
        return [each for seq, each in self.entries.items() if seq > self.log.observed_through or seq in self.log.held]

    def stored(self):
        """All that the session and its archive hold."""
        session = self.session
        parts = (session.head, session.log, *session.unsent, *session.waiting, *self.tail)
        files = (
            bytes(cramjam.zstd.decompress(data)) if path.endswith(".zst") else data
            for path, data in self.objects.items()
        )
        return b"\n".join([*(each.to_json() for each in parts), *files]).decode().lower()

    def say(self, role, content="", **fields):
        """Returns the newest entry's number."""
        self.now += timedelta(seconds=20)
        admitted = self._intake.admit(Event(session="s", role=role, content=content, **fields), self.now)
        entry = admitted.entry
        if admitted.original:
            entry = entry.model_copy(update={"body": body_name("events:0", len(self.journal))})
            self.bodies[entry.body] = admitted.original
        self._arrive(entry=entry)
        return self.session.usage.last_seq

    def look(self, tool, arguments, output, **fields):
        call = {"id": f"call-{len(self.journal)}", "name": tool, "arguments": json.dumps(arguments)}
        self.say("assistant", tool_calls=[call], **fields)
        return self.say("tool", output, tool=tool, call_id=call["id"], **fields)

    def command(self, action, **fields):
        self._arrive(command=Command(session="s", action=action, **fields))

    def flush(self):
        self.command("flush")
        self.drain()

    def erase(self, entry=None, document=None):
        self.command("erase", entry=entry, document=document)
        self.drain()

    def feed(self, record):
        """An arrival's body is written first, as intake does each time that it reads the event."""
        if isinstance(record, Arrival) and record.entry and record.entry.body:
            scrubbing.put_bodies(self.archive, {record.entry.body: self.bodies[record.entry.body]})
        self.journal.append(record)
        self.session, effects = step(self.session, record)
        self.entries |= {each.seq: each for each in effects if isinstance(each, Entry)}
        jobs = [each for each in effects if isinstance(each, JOBS)]
        self.jobs += jobs
        self.out += jobs

    def result_of(self, job, model=None):
        """`model` makes an observer job's lines."""
        common = {"session": "s", "time": self.now}
        if isinstance(job, TraceJob):
            return trace(job, self.archive, self.now)
        if isinstance(job, ScrubJob):
            scrubbing.scrub(self.archive, job)
            return Scrubbed(job=job.id, generation=job.generation, **common)
        if isinstance(job, SweepJob):
            self.archive.sweep("s", job.erasure)
            return Swept(generation=job.erasure.generation, **common)
        job = scrubbing.put_input(self.archive, job)
        if isinstance(job, ReflectorJob):
            return results.reflected(job, self.now)
        return results.observed(job, self.now, model(job), "model") if model else results.observed(job, self.now)

    def finish(self, job, model=None):
        self.out = [each for each in self.out if each is not job]
        self.feed(self.result_of(job, model))

    def drain(self, model=None):
        while self.out:
            self.finish(self.out[0], model)

    def _arrive(self, **content):
        place = {"origin": "events:0", "offset": len(self.journal)}
        self.feed(Arrival(session="s", time=self.now, thresholds=self.settings.thresholds, **place, **content))


def alert(node, status="firing", summary="Node is down"):
    labels = {"alertname": "NodeDown", "instance": node, "severity": "critical"}
    report = {"status": status, "labels": labels, "annotations": {"summary": summary}, "fingerprint": node}
    return json.dumps({"status": status, "alerts": [report | {"startsAt": "2026-03-02T09:00:00Z"}]})


def described(limit, note="none"):
    rest = "\n".join(f"  setting{number}:  value{number}" for number in range(8))
    return f"Name:  web-1\nNamespace:  shop\nNote:  {note}\nLimits:\n  memory:  {limit}\n  cpu:  500m\nOther:\n{rest}\n"


def long_log(word):
    lines = [f"2026-03-02T09:{n // 60:02}:{n % 60:02}Z INFO GET /items 200 after {n}ms" for n in range(60)]
    return "\n".join([*lines[:30], f"2026-03-02T09:00:30Z ERROR cannot reach {word}", *lines[30:]])
