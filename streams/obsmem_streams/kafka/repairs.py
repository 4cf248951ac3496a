"""Everything that we change in Faust, all of it in its consumer. It uses private API.

Faust keeps group membership, co-partitioning, agents and table recovery. Its delivery is replaced,
because as it comes it can lose records:

- It commits past an offset that is still in flight, acknowledges a record whose agent raised, and
  acknowledges those that it skips during a rebalance. Here an offset is committed only when the
  handler of its batch has returned.
- It fetches and seeks in different tasks, and empties its queues when the flow resumes, so records
  can be dropped or overtaken around a rebalance. Here one task does both, and delivers nothing from
  an input topic until recovery has ended.
- Its buffers are bounded in records, not bytes, and one full queue stalls every topic. Here each
  partition has at most one fetch out, which also keeps its order while partitions run side by side.
- It starts two tasks for each record. Here an agent's event is a whole fetch.
- To stop, it blocks the event loop until its consumer's thread ends, which during a rebalance is
  waiting for that loop. Here the consumer leaves its group first.
- It reads what a transaction has aborted, and never commits past the marker that ends one. Here only
  committed records are read, and a partition that has nothing more is committed to where it stands.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

import faust
from aiokafka import TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError
from faust.app.base import BootStrategy as Boot
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from mode import Service

from obsmem_streams.kafka.clients import Pace, make_watchful
from obsmem_streams.kafka.identity import TopicReplaced
from obsmem_streams.kafka.lanes import Committed, Lanes
from obsmem_streams.kafka.services import Services

_GRACE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Batch:
    """One fetch from one partition."""

    topic: str
    partition: int
    records: list[Any] = field(repr=False)  # Faust logs the events that it has trouble with.


class _Thread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"
        make_watchful(consumer._client, cast(BatchApp, self.app).services.settings)
        return consumer


class BatchConsumer(driver.Consumer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._assigned_in = self._resuming_in = self._recovered_in = -1  # Counts of rebalances.
        self._seeks: dict[TP, int] = {}
        self._placed: set[TP] = set()
        self._out: dict[TP, Batch] = {}
        self._handling: set[asyncio.Future[None]] = set()
        self._finished: dict[TP, int] = {}
        self._changed = asyncio.Event()
        self._committed: dict[TP, Committed] = {}
        self._progressed = asyncio.Event()
        self._leaving = False
        self.lanes = Lanes(self._progressed.set)

    @property
    def is_ready(self) -> bool:
        return bool(self._recovered_in == self.app.rebalancing_count)

    async def handle(self, batch: Batch, handler: Callable[[Batch], Awaitable[None]]) -> None:
        """If the handler raises, the partition is never fetched or committed again."""
        partition = TP(batch.topic, batch.partition)
        # A rebalance may have begun while the batch was in Faust's queues. Its next owner fetches it again.
        if self._leaving or not self.is_ready or self._out.get(partition) is not batch:
            return

        async def confirm_and_handle() -> None:
            await cast(BatchApp, self.app).services.confirm_sources()
            await handler(batch)

        task = asyncio.ensure_future(confirm_and_handle())
        self._handling.add(task)
        await asyncio.wait([task])
        self._handling.discard(task)
        if not task.cancelled():
            task.result()
            self._finished[partition] = batch.records[-1].offset + 1
            self._out.pop(partition, None)
            self._progressed.set()
            self._changed.set()

    async def force_commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        news = {
            partition: progress
            for partition, read_to in self._finished.items()
            if (progress := self.lanes.progress(partition, read_to)) != self._committed.get(partition)
        }
        if news:
            # The partitions have moved, or the worker is about to stop.
            with suppress(CommitFailedError, IllegalStateError, TopicReplaced):
                await cast(BatchApp, self.app).services.confirm_sources()
                offsets = {TopicPartition(*partition): tuple(progress) for partition, progress in news.items()}
                await self._thread.call_thread(self._thread._ensure_consumer().commit, offsets)
                self._committed |= news
        return bool(news)

    async def wait_empty(self) -> None:
        """Before partitions move or the worker stops. Cancelling a handler is as safe as a crash."""
        if handling := set(self._handling):
            await asyncio.wait(handling, timeout=_GRACE_SECONDS)
            for task in handling:
                task.cancel()
            await asyncio.wait(handling)
        await self.lanes.cancel()
        await self.force_commit()

    async def leave(self) -> None:
        """Finishes what is in hand and gives up the partitions. Call it before the app is stopped."""
        self._leaving = True
        await self.wait_empty()
        if coordinator := getattr(self._thread._consumer, "_coordinator", None):
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coordinator.close(), self._thread.thread_loop))

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        await self.lanes.cancel()
        self._assigned_in = self.app.rebalancing_count
        for stale in (self._seeks, self._placed, self._out, self._finished, self._committed, self.lanes):
            stale.clear()
        await super().on_partitions_assigned(assigned, generation_id)

    async def seek_wait(self, partitions: Mapping[TP, int]) -> None:
        self._seeks |= partitions
        self._changed.set()

    async def perform_seek(self) -> None:
        self._resuming_in = self._assigned_in

    def on_recovered(self) -> None:
        self._recovered_in = self._resuming_in
        self._changed.set()

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    @Service.task
    async def _commit_handler(self) -> None:
        while not (await self.wait(self._progressed.wait())).stopped:
            await self.sleep(self.commit_interval)
            self._progressed.clear()
            await self.commit()

    @Service.task
    async def _commit_livelock_detector(self) -> None:
        """Faust's watchdog goes by acknowledgements, which are not used."""

    async def _drain_messages(self, fetcher: Any) -> None:
        pace = Pace()
        while not (self.should_stop or fetcher.should_stop):
            self._changed.clear()
            rebalance = self.app.rebalancing_count
            with suppress(IllegalStateError):  # The partitions moved meanwhile.
                fetched = await self._fetch(rebalance) if rebalance == self._assigned_in else None
                pace.adjust(self._thread._ensure_consumer(), is_busy=bool(fetched or self._out or not self.is_ready))
                for key, records in (fetched or {}).items():
                    # After a rebalance every partition is placed anew, so nothing is lost by dropping these.
                    if self.app.rebalancing_count == rebalance and self.flow_active:
                        await self._deliver(TP(*key), records)
                if fetched is not None:
                    self._note_quiet(rebalance)
                    continue
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), 0.05)

    async def _fetch(self, rebalance: int) -> Mapping[Any, list[Any]] | None:
        seeks, self._seeks = self._seeks, {}
        inputs = {each for each in self.assignment() if not self._is_changelog_tp(each)} if self.is_ready else set()
        if unplaced := inputs - self._placed:
            seeks |= await self._thread.call_thread(self._committed_or_first, unplaced)
        if seeks:
            await self._thread.seek_wait(seeks)
            if self.app.rebalancing_count != rebalance:
                return None
            self._placed |= seeks.keys()
        wanted = (self._placed & self._get_active_partitions()) - self._out.keys()
        if not wanted or not self.flow_active:
            return None
        # A fetch cannot be woken when a busy partition comes free, so it is kept short then.
        return await self._getmany(wanted, timeout=0.01 if self._out else 0.2)

    def _note_quiet(self, rebalance: int) -> None:
        assignment = self._thread._ensure_consumer()._subscription.subscription.assignment
        for partition in self._placed - self._out.keys():
            state = assignment and assignment.state_value(partition)
            position = state and state._position  # It moves only in a fetch, and this task makes them all.
            is_sure = position is not None and self.app.rebalancing_count == rebalance and self.flow_active
            if is_sure and position != self._finished.get(partition) and not self._is_changelog_tp(partition):
                self._finished[partition] = position
                self._progressed.set()

    async def _committed_or_first(self, partitions: set[TP]) -> dict[TP, int]:
        consumer = self._thread._ensure_consumer()
        firsts = await consumer.beginning_offsets(list(partitions))
        return {each: await consumer.committed(each) or firsts[each] for each in partitions}

    async def _deliver(self, partition: TP, records: list[Any]) -> None:
        message: Any = self._to_message(partition, records[-1])
        message.key, message.value = None, Batch(partition.topic, partition.partition, records)
        if not self._is_changelog_tp(partition):
            self._out[partition] = message.value
        await self.callback(message)
        await asyncio.sleep(0)


class _Transport(driver.Transport):
    Consumer = BatchConsumer


class BatchApp(faust.App):
    """Its topics must be declared with `acks=False` and the raw serializer, and their values are `Batch`."""

    services: Services

    class BootStrategy(Boot):
        enable_kafka_producer = False

    @property
    def batches(self) -> BatchConsumer:
        assert isinstance(self.consumer, BatchConsumer)
        return self.consumer

    def on_rebalance_end(self) -> None:
        super().on_rebalance_end()
        self.batches.on_recovered()

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)
