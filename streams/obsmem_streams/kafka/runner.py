"""The job runner: from a job topic back to `journal`. It has its own consumer group, so a slow model stalls only it."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any

import structlog
from aiokafka import ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError
from pydantic import ValidationError

from obsmem_schemas.codec import read_job
from obsmem_schemas.jobs import Job, ObserverJob, Result
from obsmem_schemas.limits import MIB
from obsmem_streams import metrics
from obsmem_streams.jobs import JobProcessor
from obsmem_streams.kafka.clients import Pace, new_consumer
from obsmem_streams.kafka.services import Services, until_archived
from obsmem_streams.kafka.topics import Topic

log = structlog.get_logger()

_RUNNING_BYTES = 128 * MIB
_EXTRACTIVE_AT_ONCE = 8  # They share one core, and overlap only in waiting for the archive and the broker.
_COMMIT_SECONDS = 1
_GRACE_SECONDS = 5


class JobRunner(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, services: Services, processor: JobProcessor, topic: Topic) -> None:
        settings = services.settings
        self._services = services
        self._processor = processor
        self._topic = topic
        self._at_once = settings.jobs_at_once + _EXTRACTIVE_AT_ONCE if settings.model else _EXTRACTIVE_AT_ONCE
        self._uncommitted: dict[TopicPartition, dict[int, asyncio.Task[None]]] = defaultdict(dict)
        self._running: dict[asyncio.Task[None], int] = {}
        self._failure: BaseException | None = None
        self.is_ready = False
        self._consumer = new_consumer(
            settings,
            group_id=topic.name,
            session_timeout_ms=int(settings.session_timeout_seconds * 1000),
            heartbeat_interval_ms=int(min(1, settings.session_timeout_seconds / 4) * 1000),
            max_poll_interval_ms=2**31 - 1,  # Every slot may be taken for as long as the model is slow.
            rebalance_timeout_ms=30_000,
            max_partition_fetch_bytes=MIB // 4,
        )
        metrics.JOBS_RUNNING.labels(topic.name).set_function(lambda: len(self._running))

    async def run(self) -> None:
        self._consumer.subscribe([self._topic.name], listener=self)
        await self._consumer.start()
        committed_at, pace = time.monotonic(), Pace()
        while not self._failure:
            pace.adjust(self._consumer, is_busy=bool(any(self._uncommitted.values()) or not self.is_ready))
            free = self._at_once - len(self._running)
            if free > 0 and sum(self._running.values()) < _RUNNING_BYTES:
                for partition, records in (await self._consumer.getmany(timeout_ms=500, max_records=free)).items():
                    self._start(partition, records)
            else:
                await asyncio.wait(self._running, timeout=_COMMIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if time.monotonic() - committed_at > _COMMIT_SECONDS:
                await self._commit()
                committed_at = time.monotonic()
        raise self._failure

    async def stop(self) -> None:
        if self._running:
            await asyncio.wait(self._running, timeout=_GRACE_SECONDS)
        for task in self._running:
            task.cancel()
        await self._commit()
        await self._consumer.stop()

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        self.is_ready = False
        await self._commit()

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        """Jobs of the partitions that came back run on, so a rebalance wastes none of their model calls."""
        for partition in self._uncommitted.keys() - assigned:
            for task in self._uncommitted.pop(partition).values():
                task.cancel()
        self.is_ready = True

    def _start(self, partition: TopicPartition, records: list[Any]) -> None:
        tasks = self._uncommitted[partition]
        for record in records:
            if record.offset not in tasks:
                tasks[record.offset] = task = asyncio.create_task(self._carry_out(record))
                self._running[task] = len(record.value or b"")
                task.add_done_callback(self._on_done)

    def _on_done(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        if not task.cancelled():
            self._failure = self._failure or task.exception()

    async def _carry_out(self, record: Any) -> None:
        services = self._services
        try:
            job = read_job(record.value or b"")
        except ValidationError as error:
            await services.publisher.publish([services.unreadable(record, error)])
            return
        result = await until_archived(lambda: self._result_of(job))
        await services.publisher.publish([services.to_journal(result)])
        raw_tokens = sum(entry.raw_tokens for entry in job.entries) if isinstance(job, ObserverJob) else 0
        metrics.count_result(result, (result.time - job.time).total_seconds(), raw_tokens)

    async def _result_of(self, job: Job) -> Result:
        """Only this runner may cancel a job. One that a library cancelled would hold up its session for ever."""
        while True:
            attempt = asyncio.create_task(self._processor.run(job))
            try:
                await asyncio.wait([attempt])
            finally:
                attempt.cancel()
            if not attempt.cancelled():
                return attempt.result()
            log.warning("a job was cancelled from within, and runs again")

    async def _commit(self) -> None:
        """Commits each partition up to its first job whose result the broker does not have yet."""
        offsets = {}
        for partition, tasks in self._uncommitted.items():
            for offset in sorted(tasks):
                task = tasks[offset]
                if not task.done() or task.cancelled() or task.exception():
                    break
                offsets[partition] = offset + 1
                del tasks[offset]
        if offsets and not await self._services.identities.replaced([self._topic]):
            with suppress(CommitFailedError, IllegalStateError):  # The partitions have moved; their jobs run again.
                await self._consumer.commit(offsets)
