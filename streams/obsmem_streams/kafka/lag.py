"""Measures each group's backlog at the broker. A consumer's own figure stands still when it is stuck."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from obsmem_schemas.errors import Unavailable
from obsmem_streams import metrics
from obsmem_streams.kafka.connection import connection, reaching
from obsmem_streams.settings import Settings

_ROUND_SECONDS = 2


class LagWatch:
    def __init__(self, settings: Settings, groups: Mapping[str, list[str]]) -> None:
        """`groups` has the topics that each consumer group reads."""
        self._settings = settings
        self._groups = groups
        self.reaches_kafka = False

    async def run(self) -> None:
        while True:
            try:
                await self._watch()
            except Unavailable:
                self.reaches_kafka = False
                metrics.LAG.clear()  # No figure is better than an old one.
                await asyncio.sleep(_ROUND_SECONDS)

    async def _watch(self) -> None:
        admin = AIOKafkaAdminClient(**connection(self._settings))
        consumer = AIOKafkaConsumer(**connection(self._settings))
        async with AsyncExitStack() as stack:
            stack.push_async_callback(admin.close)
            stack.push_async_callback(consumer.stop)
            async with reaching(self._settings):
                await admin.start()
                await consumer.start()
            while True:
                async with reaching(self._settings):
                    for group, topics in self._groups.items():
                        await _measure(admin, consumer, group, topics)
                self.reaches_kafka = True
                await asyncio.sleep(_ROUND_SECONDS)


async def _measure(admin: AIOKafkaAdminClient, consumer: AIOKafkaConsumer, group: str, topics: list[str]) -> None:
    described = await admin.describe_topics(topics)
    places = [TopicPartition(topic["topic"], each["partition"]) for topic in described for each in topic["partitions"]]
    committed = await admin.list_consumer_group_offsets(group, partitions=places)
    firsts, ends = await consumer.beginning_offsets(places), await consumer.end_offsets(places)
    for place, end in ends.items():
        done = max(firsts[place], committed[place].offset if place in committed else 0)
        metrics.LAG.labels(*place).set(end - done)
