"""Measures each group's backlog at the broker. A consumer's own figure stands still when it is stuck."""

import asyncio
from collections.abc import Mapping

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from obsmem_streams import metrics
from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.topics import Topic

_ROUND_SECONDS = 2
_ANSWER_SECONDS = 4


class LagWatch:
    """Measures the backlog again and again. Each round asks every leader and coordinator, so it also tests them."""

    def __init__(self, cluster: Cluster, groups: Mapping[str, list[str]]) -> None:
        """`groups` has the topics that each consumer group reads."""
        self._cluster = cluster
        self._groups = groups
        self.reaches_kafka = False

    async def run(self) -> None:
        while True:
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    for group, topics in self._groups.items():
                        for place, records in (await lags(self._cluster, group, topics)).items():
                            metrics.LAG.labels(*place).set(records)
                self.reaches_kafka = True
            except (TimeoutError, KafkaError):
                self.reaches_kafka = False
                metrics.LAG.clear()  # No figure is better than an old one.
            await asyncio.sleep(_ROUND_SECONDS)


async def lags(cluster: Cluster, group: str, topics: list[str]) -> dict[TopicPartition, int]:
    described = (await cluster.describe(topics)).topics
    if not (places := [place for name, each in described.items() for place in Topic(name, each.partitions).places]):
        return {}
    committed = await cluster.committed(group, places)
    firsts, ends = await cluster.firsts(places), await cluster.ends(places)
    return {place: max(0, end - max(firsts[place], committed[place][0])) for place, end in ends.items()}
