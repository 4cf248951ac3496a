"""The `index` role: it feeds OpenSearch from the context topic and the archive.

Its consumer group only shares out the partitions. Where it stands is kept in the index, so a lost index fills again.
"""

import asyncio
from contextlib import AsyncExitStack

from prometheus_client import Gauge

from obsmem_streams.kafka.backend import KafkaBackend
from obsmem_streams.kafka.clients import new_consumer
from obsmem_streams.kafka.services import Services
from obsmem_streams.search.choice import open_index
from obsmem_streams.search.follower import IndexUpdater
from obsmem_streams.search.keeper import Keeper

_BEHIND = Gauge("obsmem_index_sessions_behind", "Sessions of this worker with something left to index.")
_FAILING = Gauge("obsmem_index_failing", "1 while this worker cannot write to the index.")


class IndexFeeder:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._opened = AsyncExitStack()
        self.is_ready = False

    async def run(self) -> None:
        settings, topics = self._services.settings, self._services.topics
        index = open_index(settings, topics.deployment, None)
        self._opened.callback(index.close)
        sessions = await asyncio.to_thread(KafkaBackend, settings)
        self._opened.push_async_callback(asyncio.to_thread, sessions.close)
        sessions.partitions = set()
        member = new_consumer(
            settings,
            topics.context.name,
            group_id=f"{settings.topic_prefix}index",
            auto_offset_reset="latest",
            session_timeout_ms=round(settings.session_timeout_seconds * 1000),
            heartbeat_interval_ms=round(settings.session_timeout_seconds * 300),
        )
        self._opened.push_async_callback(member.stop)
        await member.start()
        keeper = Keeper(sessions, self._services.archive, index, may_lag=True, is_guest=False)
        follower = IndexUpdater(
            keeper, index, rest=0, wanted=lambda name: topics.context.partition_of(name) in (sessions.partitions or ())
        )
        self._opened.push_async_callback(asyncio.to_thread, follower.stop)
        while True:
            member.pause(*member.assignment())
            await member.getmany(timeout_ms=500)  # A member that never polls is put out of its group.
            if (assigned := {each.partition for each in member.assignment()}) != sessions.partitions:
                sessions.partitions, follower.must_survey = assigned, True
            self.is_ready = True
            _BEHIND.set(follower.behind)
            _FAILING.set(follower.is_failing)

    async def stop(self) -> None:
        await self._opened.aclose()
