"""Writes to Kafka by the batch, and returns only when the broker has all of it.

Faust's own producer is not used: it commits offsets before its writes are acknowledged, and only
warns when one is rejected.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from aiokafka.errors import KafkaTimeoutError

from obsmem_streams.kafka.clients import new_producer
from obsmem_streams.kafka.connection import reaching
from obsmem_streams.settings import Settings


class Outgoing(NamedTuple):
    topic: str
    partition: int
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()


class Publisher:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._producer = new_producer(settings)
        self._sent_at: dict[object, float] = {}

    @property
    def waited_seconds(self) -> float:
        """How long the oldest write that the broker has not acknowledged has been out."""
        now = time.monotonic()
        return now - next(iter(self._sent_at.values()), now)

    async def start(self) -> None:
        async with reaching(self._settings):
            await self._producer.start()

    async def publish(self, records: Sequence[Outgoing]) -> list[int]:
        """Returns their offsets. Each partition gets its records in order, and none after one that failed.

        An outage is waited out. What the broker refuses is raised.
        """
        by_partition: dict[tuple[str, int], list[Outgoing]] = defaultdict(list)
        for record in records:
            by_partition[record.topic, record.partition].append(record)
        written = await asyncio.gather(*map(self._write, by_partition.values()))
        offsets = dict(zip(by_partition, map(iter, written), strict=True))
        return [next(offsets[record.topic, record.partition]) for record in records]

    async def stop(self) -> None:
        # Whatever is still unsent was never reported as stored.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._producer.stop(), 3)

    async def _write(self, records: list[Outgoing]) -> list[int]:
        offsets: list[int] = []
        batch = self._producer.create_batch()
        for record in records:
            while not batch.append(key=record.key, value=record.value, timestamp=None, headers=[*record.headers]):
                offsets += await self._send(batch, record)
                batch = self._producer.create_batch()
        return [*offsets, *await self._send(batch, records[0])]

    async def _send(self, batch: Any, place: Outgoing) -> range:
        count = batch.record_count()
        self._sent_at[batch] = time.monotonic()
        try:
            while True:
                with suppress(KafkaTimeoutError):  # It was not queued: an earlier batch still waits for the broker.
                    delivery = await self._producer.send_batch(batch, place.topic, partition=place.partition)
                    break
            first = (await delivery).offset
        finally:
            del self._sent_at[batch]
        return range(first, first + count)
