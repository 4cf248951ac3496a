"""Writes to Kafka by the batch, and returns only when the broker has all of it.

Faust's own producer is not used: it commits offsets before its writes are acknowledged, and only
warns when one is rejected.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaTimeoutError

from obsmem_schemas.limits import MIB
from obsmem_streams.kafka.connection import connection, reaching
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
        self._producer = AIOKafkaProducer(
            **connection(settings), enable_idempotence=True, compression_type="zstd", max_batch_size=MIB // 2
        )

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
        while True:
            try:
                delivery = await self._producer.send_batch(batch, place.topic, partition=place.partition)
            except KafkaTimeoutError:
                continue  # It was not queued: an earlier batch is still waiting for the broker.
            first = (await delivery).offset
            return range(first, first + count)
