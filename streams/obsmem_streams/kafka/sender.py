"""A client's writes to `events`."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import NamedTuple

from obsmem_schemas.errors import Unavailable
from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.connection import reaching
from obsmem_streams.kafka.identity import Identities
from obsmem_streams.kafka.opening import open_topics
from obsmem_streams.kafka.publisher import Outgoing, Publisher
from obsmem_streams.kafka.topics import AFTER_HEADER, TYPE_HEADER, Topics
from obsmem_streams.settings import Settings

BROKER_SECONDS = 30


class EventRecord(NamedTuple):
    session: str
    value: bytes
    headers: Sequence[tuple[str, bytes]]


class AwaitedMark(NamedTuple):
    """A record's position. Its session has taken it once the session's mark for `origin` has reached that."""

    position: int
    origin: str


class Sender:
    """It keeps working when an operator deletes `events`, or creates it again."""

    topics: Topics

    def __init__(self, settings: Settings, cluster: Cluster) -> None:
        self._settings = settings
        self._cluster = cluster
        self._identities = Identities(cluster)
        self._opened = AsyncExitStack()
        self._opening = asyncio.Lock()

    @property
    def waited_seconds(self) -> float:
        return self._publisher.waited_seconds

    async def open(self) -> None:
        topics = await open_topics(self._settings, self._cluster)
        # A new producer, as the old one's sequence numbers mean nothing to a new topic.
        publisher = Publisher(self._settings)
        self._opened.push_async_callback(publisher.stop)
        await publisher.start()
        self.topics, self._publisher = topics, publisher

    async def close(self) -> None:
        await self._opened.aclose()

    async def send(self, messages: Sequence[EventRecord]) -> list[AwaitedMark]:
        async with reaching(self._settings, BROKER_SECONDS):
            if await self._identities.replaced([events := self.topics.events]):
                async with self._opening:
                    if self.topics.events == events:
                        await self.open()
            events, publisher = self.topics.events, self._publisher
            after = []
            if any(map(_is_command, messages)):
                ends = await self._cluster.ends(events.places)
                after = [(AFTER_HEADER, json.dumps([ends[place] for place in events.places]).encode())]
            records = [
                Outgoing(
                    events.name,
                    events.partition_of(each.session),
                    each.session.encode(),
                    each.value,
                    [*each.headers, *after] if _is_command(each) else each.headers,
                )
                for each in messages
            ]
            offsets = await publisher.publish(records)
            if await self._identities.replaced([events]):
                raise Unavailable(f"{events.name} was deleted during this write; send it again")
        return [
            AwaitedMark(events.position(offset), f"{events.name}:{record.partition}")
            for record, offset in zip(records, offsets, strict=True)
        ]


def _is_command(message: EventRecord) -> bool:
    return (TYPE_HEADER, b"command") in message.headers
