"""How far the sessions have read each topic. A topic that ends before that has lost records."""

from aiokafka import TopicPartition

from obsmem_schemas.context import Usage
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.topics import Topic, Topics


class Reach:
    def __init__(self, topics: Topics) -> None:
        self._journal = topics.journal
        self._sources = [topics.journal, *topics.inputs]
        self._marks: dict[str, int] = {}

    def add(self, partition: int, usage: Usage) -> None:
        for origin, mark in (*usage.marks.items(), (f"{self._journal.name}:{partition}", usage.version)):
            self._marks[origin] = max(mark, self._marks.get(origin, -1))

    async def beyond_ends(self, cluster: Cluster) -> dict[Topic, int]:
        """The topics whose next record would be taken for a replay, each with its highest mark."""
        ends = await cluster.ends([place for topic in self._sources for place in topic.places])
        found = {}
        for topic in self._sources:
            if any(self._mark(place) >= topic.position(ends[place]) for place in topic.places):
                found[topic] = max(map(self._mark, topic.places))
        return found

    async def confirm(self, cluster: Cluster) -> None:
        for topic in await self.beyond_ends(cluster):
            raise ObsmemError(
                f"{topic.name} ends before records that sessions have taken from it, as if it was restored from an "
                "older backup, so new records would be dropped as repeats. Delete the topic; workers then mend it"
            )

    def _mark(self, place: TopicPartition) -> int:
        return self._marks.get(f"{place.topic}:{place.partition}", -1)
