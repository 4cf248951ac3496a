"""Keeps a command behind all that was acknowledged before it, on every partition.

Another producer may put a session's events on any partition. So the sender of a command notes where each
partition of `events` ends, and intake holds the command until its group has journaled the session's records up to
there. A command waits only for what was written before it, so no two can wait for each other.
"""

import asyncio

from aiokafka import TopicPartition

from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.incoming import Incoming
from obsmem_streams.kafka.lanes import Committed
from obsmem_streams.kafka.topics import Topics

_POLL_SECONDS = 0.05
_NOT_BEGUN = Committed(-1, "")


class Barrier:
    def __init__(self, cluster: Cluster, topics: Topics, group: str) -> None:
        self._cluster = cluster
        self._group = group
        self._inputs = [place for topic in topics.inputs for place in topic.places]
        self._plain = topics.plain.places if topics.plain else []
        self._progress: dict[TopicPartition, Committed] = {}
        self._polling: asyncio.Future[None] | None = None

    async def hold(self, commands: list[Incoming]) -> None:
        """Marks as slow each command that must wait for other partitions, so that it goes into a lane."""
        if not commands:
            return
        ends, _ = await asyncio.gather(self._cluster.ends(self._inputs), self._read_progress())
        for each in commands:
            # No sender knows of `plain_topic`, so a command waits for all that it holds now.
            awaited = each.awaited | {place: ends[place] for place in self._plain}
            awaited.pop(TopicPartition(each.record.topic, each.record.partition), None)
            each.awaited = {place: min(offset, ends.get(place, 0)) for place, offset in awaited.items()}
            each.is_slow = not self._has_passed(each)

    async def wait(self, command: Incoming) -> None:
        while not self._has_passed(command):
            if self._polling is None or self._polling.done():
                self._polling = asyncio.ensure_future(self._read_progress(_POLL_SECONDS))
            await asyncio.shield(self._polling)  # All the commands that wait share it.

    def _has_passed(self, command: Incoming) -> bool:
        return all(
            self._progress.get(place, _NOT_BEGUN).has_passed(command.session or "", offset)
            for place, offset in command.awaited.items()
        )

    async def _read_progress(self, after_seconds: float = 0) -> None:
        await asyncio.sleep(after_seconds)
        committed = await self._cluster.committed(self._group, self._inputs)
        self._progress = {place: Committed(*each) for place, each in committed.items()}
