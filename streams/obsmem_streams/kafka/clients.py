"""Makes every Kafka client. It changes aiokafka's, through private API, so that a frozen broker cannot hold it up.

A broker that is frozen or cut off closes no connection. Kafka moves its partitions within seconds, but aiokafka
waits for each request to time out, and may then ask the same broker where they went. Here a request that is slow
makes the client ask the other brokers, and it hangs up on any that the cluster has given up.
"""

import asyncio
import math
import random
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.client import AIOKafkaClient
from aiokafka.errors import KafkaConnectionError, KafkaError
from aiokafka.protocol.metadata import MetadataRequest

from obsmem_schemas.limits import MIB
from obsmem_streams.kafka.connection import brokers, connection, knock
from obsmem_streams.settings import Settings

_SLOW_SECONDS = 2
_CONNECT_SECONDS = 5
_QUIET_SECONDS = 3
_HEAD_START_SECONDS = 0.5
_METADATA = 2  # A connection of its own, beside aiokafka's two, since a broker answers each in order.
_Choice = TypeVar("_Choice")
_answered_at: dict[str, float] = {}
"""So that a process's clients do not each wait for an address that is silent."""


def new_consumer(settings: Settings, *topics: str, **options: Any) -> AIOKafkaConsumer:
    usual = {"auto_offset_reset": "earliest", "enable_auto_commit": False}
    consumer = AIOKafkaConsumer(*topics, **connection(settings), **usual | options)
    make_watchful(consumer._client, settings)
    return consumer


def new_producer(settings: Settings) -> AIOKafkaProducer:
    compression = None if settings.compression == "none" else settings.compression
    producer = AIOKafkaProducer(
        **connection(settings), enable_idempotence=True, compression_type=compression, max_batch_size=MIB // 2
    )
    make_watchful(producer.client, settings)
    producer._message_accumulator._batch_ttl = math.inf  # Or it fails once a partition has had no leader for 40 s.
    return producer


def new_admin(settings: Settings) -> AIOKafkaAdminClient:
    admin = AIOKafkaAdminClient(**connection(settings))
    make_watchful(admin._client, settings)
    return admin


def make_watchful(client: Any, settings: Settings) -> None:
    """Changes the class of this one client. Patching aiokafka itself would change the host program's clients too."""
    client.__class__ = _WatchfulClient
    client.settings, client.connecting, client.last_to_answer = settings, defaultdict(asyncio.Lock), None


class Pace:
    """Keeps fetches short unless all is quiet, since a partition that is left out of a fetch waits for it to end."""

    def __init__(self) -> None:
        self._busy_at = time.monotonic()

    def adjust(self, consumer: Any, *, is_busy: bool) -> None:
        now = time.monotonic()
        self._busy_at = now if is_busy else self._busy_at
        consumer._fetcher._fetch_max_wait_ms = 100 if now - self._busy_at < _QUIET_SECONDS else 1_000


async def read_to_end(
    settings: Settings, topic: str, starts: dict[int, int], **options: Any
) -> AsyncGenerator[list[Any], None]:
    """Batches of what these partitions hold now, from these offsets on."""
    consumer = new_consumer(settings, fetch_max_wait_ms=100, **options)
    try:
        await consumer.start()
        partitions = [TopicPartition(topic, partition) for partition in starts]
        consumer.assign(partitions)
        ends = await consumer.end_offsets(partitions)
        firsts = await consumer.beginning_offsets(partitions)
        for each in partitions:
            consumer.seek(each, max(starts[each.partition], firsts[each]))
        while unread := [each for each in partitions if await consumer.position(each) < ends[each]]:
            for records in (await consumer.getmany(*unread, timeout_ms=500, max_records=2_000)).values():
                yield records
    finally:
        await consumer.stop()


class _WatchfulClient(AIOKafkaClient):  # type: ignore[misc]
    settings: Settings
    connecting: dict[tuple[int, int], asyncio.Lock]
    last_to_answer: int | None
    _get_conn_lock = nullcontext()  # aiokafka has one lock for all brokers.

    async def bootstrap(self) -> None:
        if len(addresses := set(brokers(self.settings))) > 1:
            in_order = sorted(addresses, key=lambda address: (-_answered_at.get(address, 0), random.random()))
            if not (found := await _first_answer(partial(knock, self.settings), in_order)):
                raise KafkaConnectionError(f"Unable to bootstrap from {in_order}")
            self._bootstrap_servers, _answered_at[found[0]] = [found[0]], time.monotonic()
        await super().bootstrap()
        host, port, _ = self.hosts[0]
        self.last_to_answer = next((b.nodeId for b in self.cluster.brokers() if (b.host, b.port) == (host, port)), None)

    def get_random_node(self) -> Any:
        return self.last_to_answer if self.last_to_answer in self._nodes() else super().get_random_node()

    async def send(self, node_id: int, request: Any, **options: Any) -> Any:
        timer: asyncio.TimerHandle

        def look_around() -> None:
            nonlocal timer
            self.force_metadata_update()
            timer = self._loop.call_later(_SLOW_SECONDS / 2, look_around)

        timer = self._loop.call_later(_SLOW_SECONDS, look_around)
        try:
            return await super().send(node_id, request, **options)
        finally:
            timer.cancel()

    async def _get_conn(self, node_id: int, *, group: int = 0, no_hint: bool = False) -> Any:
        if (known := self._conns.get((node_id, group))) and known.connected():
            return known
        with suppress(TimeoutError):
            async with asyncio.timeout(_CONNECT_SECONDS), self.connecting[node_id, group]:
                return await super()._get_conn(node_id, group=group)
        self.force_metadata_update()
        return None

    async def _metadata_update(self, cluster_metadata: Any, topics: Iterable[str]) -> bool:
        async def ask(node_id: int) -> Any:
            conn = await self._get_conn(node_id, group=_METADATA)
            return conn and await conn.send(MetadataRequest(list(topics) or None, allow_auto_topic_creation=False))

        nodes = sorted(self._nodes(), key=lambda node_id: (node_id != self.last_to_answer, random.random()))
        found = await _first_answer(ask, nodes)
        if not found or not found[1].brokers:
            await asyncio.sleep(self._retry_backoff)
            return False
        self.last_to_answer, metadata = found
        cluster_metadata.update_metadata(metadata)
        alive = {broker[0] for broker in metadata.brokers}
        for key, conn in list(self._conns.items()):
            if key[0] not in alive and conn.connected():
                conn._writer.transport.abort()  # Closing would wait for the broker to read what is unsent.
        return True

    def _nodes(self) -> list[int]:
        return [broker.nodeId for broker in self.cluster.brokers()]


async def _first_answer(ask: Callable[[_Choice], Awaitable[Any]], choices: list[_Choice]) -> tuple[_Choice, Any] | None:
    """Asks the next as soon as one fails or is slow. None if all fail."""

    async def attempt(choice: _Choice) -> tuple[_Choice, Any]:
        with suppress(KafkaError, OSError):
            return choice, await ask(choice)
        return choice, None

    unasked = choices[::-1]
    asking: set[asyncio.Task[tuple[_Choice, Any]]] = set()
    try:
        while unasked or asking:
            if unasked:
                asking.add(asyncio.create_task(attempt(unasked.pop())))
            patience = _HEAD_START_SECONDS if unasked else None
            done, asking = await asyncio.wait(asking, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                if task.result()[1]:
                    return task.result()
        return None
    finally:
        for task in asking:
            task.cancel()
