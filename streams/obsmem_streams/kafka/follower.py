"""Follows the context topic. A partition is read, from its start, once one of its sessions is asked for."""

import asyncio
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import TypeVar

from aiokafka import TopicPartition

from obsmem_processors.session.view import SessionReplica
from obsmem_schemas.context import Usage
from obsmem_schemas.errors import Unavailable
from obsmem_streams.kafka.clients import new_consumer
from obsmem_streams.kafka.topics import Topic, read_row
from obsmem_streams.settings import Settings

_Found = TypeVar("_Found")


class Follower:
    def __init__(self, settings: Settings, topic: Topic) -> None:
        self._topic = topic
        self._consumer = new_consumer(settings, fetch_max_wait_ms=100)
        self._caught_up: set[int] = set()
        self._changed = asyncio.Event()
        self._reading: asyncio.Task[None] | None = None
        self._changes: dict[str, int] = {}
        self._change_count = 0
        self.views: dict[str, SessionReplica] = {}
        self.listeners: list[Callable[[str], None]] = []

    async def start(self) -> None:
        await self._consumer.start()
        partitions = self._places(range(self._topic.partitions))
        self._consumer.assign(partitions)
        self._consumer.pause(*partitions)
        self._reading = asyncio.create_task(self._read())

    async def stop(self) -> None:
        if self._reading:
            self._reading.cancel()
        await self._consumer.stop()

    def start_over(self) -> None:
        """Forgets all and reads from the start, for a context topic that has been created again."""
        self.views.clear()
        self._changes.clear()
        self._caught_up.clear()
        for partition in self._consumer.assignment():
            self._consumer.seek(partition, 0)
        self._wake()

    async def follow(self, session: str | None) -> None:
        """Returns once this session's partition, or every one, has been read to where it ends now."""
        await self.follow_partitions(None if session is None else {self._topic.partition_of(session)})

    async def follow_partitions(self, partitions: set[int] | None) -> None:
        wanted = set(range(self._topic.partitions)) if partitions is None else partitions
        if new := self._places(wanted - self._caught_up):
            self._consumer.resume(*new)
            for partition, end in (await self._consumer.end_offsets(new)).items():
                while await self._consumer.position(partition) < end:
                    await self._next_change()
            await asyncio.sleep(0)  # The position moves just before the records are applied.
            self._caught_up |= wanted

    def changes(self, after: int) -> tuple[int, list[Usage]]:
        """The sessions that have changed since the change numbered `after`, and the number of the last."""
        names = [name for name, _ in takewhile(lambda item: item[1] > after, reversed(self._changes.items()))]
        return self._change_count, [self.views[name].usage for name in reversed(names)]

    async def until(self, session: str, look: Callable[[SessionReplica], _Found | None]) -> _Found:
        await self.follow(session)
        while (found := look(self.views.get(session) or SessionReplica(session))) is None:
            await self._next_change()
            await self.follow(session)
        return found

    async def _next_change(self) -> None:
        if self._reading and self._reading.done():
            raise Unavailable(f"cannot read {self._topic.name}: {self._reading.exception()}")
        await self._changed.wait()

    async def _read(self) -> None:
        try:
            while True:
                for records in (await self._consumer.getmany(timeout_ms=200, max_records=5_000)).values():
                    for session, row in filter(None, (read_row(record.key, record.value) for record in records)):
                        view = self.views.get(session) or self.views.setdefault(session, SessionReplica(session))
                        if view.apply(row) and row.kind == "usage":
                            self._change_count += 1
                            self._changes.pop(session, None)
                            self._changes[session] = self._change_count
                            for listener in self.listeners:
                                listener(session)
                self._wake()
                await asyncio.sleep(0)
        finally:
            self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _places(self, partitions: Iterable[int]) -> list[TopicPartition]:
        return [TopicPartition(self._topic.name, partition) for partition in partitions]
