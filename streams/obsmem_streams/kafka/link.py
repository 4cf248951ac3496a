"""Ties a client's reads to its writes, and says why when a read has to give up."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, TypeVar

from aiokafka.errors import GroupAuthorizationFailedError, KafkaError

from obsmem_processors.session.view import SessionReplica
from obsmem_schemas.errors import ObsmemError, Timeout, Unavailable
from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.connection import reaching
from obsmem_streams.kafka.epochs import Epochs
from obsmem_streams.kafka.follower import Follower
from obsmem_streams.kafka.sender import AwaitedMark, EventRecord, Sender
from obsmem_streams.kafka.topics import Topics
from obsmem_streams.settings import Settings

STILL_SECONDS = 30
"""A read gives up, whatever its timeout, if nothing has been written for this long and no worker is running."""
_WATCH_SECONDS = 1
_WRITE_SECONDS = 3
_Found = TypeVar("_Found")


class Link:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._opened = AsyncExitStack()
        self._written: dict[str, AwaitedMark] = {}
        self._is_filled = asyncio.Event()

    @property
    def topics(self) -> Topics:
        return self._sender.topics

    async def open(self) -> None:
        self._cluster = await self._opened.enter_async_context(Cluster(self._settings))
        self._sender = Sender(self._settings, self._cluster)
        self._opened.push_async_callback(self._sender.close)
        await self._sender.open()
        context = self.topics.context
        self.follower = Follower(self._settings, context)
        self._opened.push_async_callback(self.follower.stop)
        async with reaching(self._settings):
            await self.follower.start()
        if context.is_recorded or not context.epoch:
            self._is_filled.set()
        self._opened.callback(asyncio.create_task(self._watch_context()).cancel)

    async def close(self) -> None:
        await self._opened.aclose()

    async def send(self, messages: Sequence[EventRecord]) -> None:
        for message, mark in zip(messages, await self._sender.send(messages), strict=True):
            self._written[message.session] = max(mark, self._written.get(message.session, mark))

    async def after_writes(self, session: str, look: Callable[[SessionReplica], _Found | None]) -> _Found:
        await self._is_filled.wait()
        mark = self._written.get(session, AwaitedMark(-1, ""))
        found = await self.follower.until(
            session, lambda view: look(view) if view.usage.marks.get(mark.origin, -1) >= mark.position else None
        )
        if self._written.get(session) == mark:
            del self._written[session]
        return found

    async def after_all_writes(self) -> None:
        await self._is_filled.wait()
        for session in list(self._written):
            await self.after_writes(session, lambda view: view)

    async def within(self, timeout: float, read: Coroutine[Any, Any, _Found]) -> _Found:
        reading, stall = asyncio.create_task(read), asyncio.create_task(self._until_workers_stand_still())
        try:
            await asyncio.wait([reading, stall], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            if reading.done():
                return reading.result()
            waited = f" within {timeout:g} s"
            if stall.done():
                waited = f": no worker has written to it for {STILL_SECONDS:g} s"
            raise Timeout(
                f"the context topic did not catch up{waited}. What was sent is stored in Kafka; "
                "is `obsmem worker` running?"
            )
        finally:
            reading.cancel()
            stall.cancel()

    async def probe(self, timeout: float) -> None:
        """Asks the leader of each partition that this client uses."""
        async with reaching(self._settings, timeout):
            await self._cluster.ends([*self.topics.events.places, *self.topics.context.places])
        if self._sender.waited_seconds > _WRITE_SECONDS:
            raise Unavailable(f"Kafka at {self._settings.brokers} does not acknowledge writes")

    async def _until_workers_stand_still(self) -> None:
        await asyncio.sleep(_WATCH_SECONDS)
        before = None
        while True:
            with suppress(KafkaError):
                ends = await self._cluster.ends(self.topics.context.places)
                if ends == before and not await self._has_workers():
                    return
                before = ends
            await asyncio.sleep(STILL_SECONDS)

    async def _has_workers(self) -> bool:
        """Whether the groups have members.

        If so, a silence may only mean that they are busy with a very large event.
        """
        with suppress(GroupAuthorizationFailedError):
            groups = (self._settings.topic_prefix + role for role in ("intake", "sessions"))
            return all([await self._cluster.members(group) for group in groups])
        return False

    async def _watch_context(self) -> None:
        """A context topic that was created again is read from its start, once a worker has filled it."""
        context, epochs = self.topics.context, self.topics.epochs
        followed = context.id
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            with suppress(ObsmemError, KafkaError):
                found = (await self._cluster.describe([context.name])).topics.get(context.name)
                if found and (found.id != followed or not self._is_filled.is_set()):
                    self._is_filled.clear()
                    if (await Epochs.read(self._settings, epochs.name)).has(context.name, found.id):
                        self.follower.start_over()
                        followed = found.id
                        self._is_filled.set()
