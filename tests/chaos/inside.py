"""What runs inside a worker: faults that strike between two writes, and ways to take a repair out."""

import os
import random
import signal
from contextlib import suppress

from aiokafka.errors import KafkaError
from faust.types import TP

from obsmem_processors.session import step
from obsmem_streams.kafka.publisher import Publisher
from obsmem_streams.kafka.repairs import BatchConsumer
from obsmem_streams.kafka.runner import JobRunner
from obsmem_streams.kafka.strays import Strays

DIE_AFTER_WRITE = signal.SIGUSR1
FREEZE_BEFORE_WRITE = signal.SIGUSR2


def prepare(seed, without):
    """A kill from outside seldom falls between a batch's steps, since a worker mostly waits."""
    rng, armed, publish = random.Random(seed), {}, Publisher.publish
    for number in (DIE_AFTER_WRITE, FREEZE_BEFORE_WRITE):
        signal.signal(number, lambda number, _: armed.update({number: rng.choice(_AIMS[number])}))

    def strike(order, records, fault):
        if order in armed and any(record.topic.endswith(armed[order]) for record in records):
            del armed[order]
            os.kill(os.getpid(), fault)

    async def publish_at_risk(self, records):
        strike(FREEZE_BEFORE_WRITE, records, signal.SIGSTOP)
        offsets = await publish(self, records)
        strike(DIE_AFTER_WRITE, records, signal.SIGKILL)
        return offsets

    Publisher.publish = publish_at_risk
    if without:
        REPAIRS[without]()


_AIMS = {DIE_AFTER_WRITE: ("journal", "context", "changelog"), FREEZE_BEFORE_WRITE: ("context", "changelog")}


def _commit_on_delivery():
    """As Faust does, which commits past a record that is still in flight."""
    handle = BatchConsumer.handle

    async def finish_first(self, batch, handler):
        self._finished[TP(batch.topic, batch.partition)] = batch.records[-1].offset + 1
        await handle(self, batch, handler)

    BatchConsumer.handle = finish_first


def _commit_jobs_when_taken():
    async def commit(self):
        if offsets := {partition: max(tasks) + 1 for partition, tasks in self._uncommitted.items() if tasks}:
            with suppress(KafkaError):
                await self._consumer.commit(offsets)

    JobRunner._commit = commit


def _ignore_marks():
    arrive = step._arrive
    step._arrive = lambda session, arrival: arrive(session.with_usage(marks={}), arrival)


def _leave_strays():
    Strays.remove = lambda *_: _nothing()


async def _nothing():
    pass


REPAIRS = {
    "late-commit": _commit_on_delivery,
    "job-prefix": _commit_jobs_when_taken,
    "marks": _ignore_marks,
    "strays": _leave_strays,
}
