"""Drives `step` by hand, with scripted job results, and keeps the journal that this makes."""

from datetime import UTC, datetime, timedelta

from obsmem_processors.session.cuts import weight
from obsmem_processors.session.state import Session
from obsmem_processors.session.step import step
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Command, ToolCall
from obsmem_schemas.jobs import Observed, ObserverJob, Reflected, ReflectorJob, Swept
from obsmem_schemas.journal import Arrival, Tick
from obsmem_schemas.observations import Block
from obsmem_schemas.thresholds import Thresholds

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


class Driver:
    def __init__(self, **thresholds):
        self.thresholds = Thresholds(**{"observe_tokens": 100, "reflect_tokens": 100} | thresholds)
        self.session = Session.empty("s")
        self.now = START
        self.journal, self.entries, self.jobs, self.out = [], [], [], []

    @property
    def log(self):
        return self.session.log

    def tail(self):
        """As a reader has it."""
        return [each for each in self.entries if each.seq > self.log.observed_through or each.seq in self.log.held]

    def feed(self, record):
        self.journal.append(record)
        self.session, effects = step(self.session, record)
        for effect in effects:
            if isinstance(effect, Entry):
                self.entries.append(effect)
            else:
                self.jobs.append(effect)
                self.out.append(effect)

    def say(self, role, tokens=10, calls=(), size=50, **fields):
        tool_calls = tuple(ToolCall(id=call, name="tool") for call in calls) or None
        fields = {"content": f"text {len(self.journal)}", "tool_calls": tool_calls, "size": size} | fields
        self._arrive(entry=Entry(time=self.now, role=role, tokens=tokens, raw_tokens=tokens, **fields))

    def command(self, action, observation=None):
        self._arrive(command=Command(session="s", action=action, observation=observation))

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)
        self.feed(Tick(session="s", time=self.now))

    def finish(self, job, tokens=20, **fields):
        if job in self.out:
            self.out.remove(job)
        common = {"session": "s", "time": self.now} | fields
        if isinstance(job, ObserverJob):
            block = self._block(job.id, job.first, job.last, tokens)
            self.feed(Observed(block=block, tail_tokens=sum(map(weight, job.entries)), held=job.held, **common))
        elif isinstance(job, ReflectorJob):
            block = self._block(job.id, job.blocks[0].first, job.blocks[-1].last, tokens)
            self.feed(Reflected(job=job.id, generation=job.generation, block=block, **common))
        else:
            self.feed(Swept(generation=job.erasure.generation, **common))

    def drain(self):
        while self.out:
            self.finish(self.out[0])

    def _block(self, block_id, first, last, tokens):
        text = f"result {len(self.journal)}"  # Differs each time, as a model's would.
        return Block(id=block_id, first=first, last=last, text=text, tokens=tokens, author="model", observations=())

    def _arrive(self, **content):
        place = {"origin": "events:0", "offset": len(self.journal)}
        self.feed(Arrival(session="s", time=self.now, thresholds=self.thresholds, **place, **content))
