"""Notices when a topic is deleted, or created again. Clients address a topic by name, so Kafka does not tell them."""

import asyncio
import time
from collections.abc import Iterable

from obsmem_schemas.errors import ObsmemError
from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.topics import Topic

_FRESH_SECONDS = 0.05  # No topic is deleted, created, written and read in less.


class TopicReplaced(ObsmemError):
    """The worker must start again, to mend what the topic held."""


class Identities:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._asking = asyncio.Lock()
        self._seen_at: dict[Topic, float] = {}

    async def replaced(self, topics: Iterable[Topic]) -> list[str]:
        """The names of those that are gone, or are now another topic. Callers at one time share a request."""
        since = time.monotonic() - _FRESH_SECONDS
        async with self._asking:
            if not (doubted := [topic for topic in topics if self._seen_at.get(topic, 0) < since]):
                return []
            asked_at = time.monotonic()
            found = (await self._cluster.describe(topic.name for topic in doubted)).topics
            same = [topic for topic in doubted if topic.name in found and found[topic.name].id == topic.id]
            self._seen_at |= dict.fromkeys(same, asked_at)
            return [topic.name for topic in doubted if topic not in same]

    async def confirm(self, topics: Iterable[Topic]) -> None:
        if names := await self.replaced(topics):
            raise TopicReplaced(f"deleted: {', '.join(names)}")
