"""Deletes from the feed what sessions have erased.

A session does not remember what it has told the feed, so the partition is read. One reading serves every erasure that
is waiting. It is done again after each rebalance, which covers a worker that died first, and one that wrote late.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from aiokafka.errors import KafkaError
from pydantic import ValidationError

from obsmem_processors.session.feed import is_erased, session_of
from obsmem_schemas.feed import FeedItem
from obsmem_streams.kafka.clients import read_to_end
from obsmem_streams.kafka.publisher import Outgoing
from obsmem_streams.kafka.services import Services
from obsmem_streams.kafka.table import SessionTable

_REST = 4
"""It rests this many times as long as it has worked, so that erasures cannot starve the sessions."""
_RETRY_SECONDS = 2


class Scrubber:
    def __init__(self, services: Services, table: SessionTable) -> None:
        self._services = services
        self._table = table
        self._waiting: dict[int, set[str]] = defaultdict(set)
        self._woken = asyncio.Event()

    def note(self, partition: int, session: str) -> None:
        self._waiting[partition].add(session)
        self._woken.set()

    async def run(self, partitions: set[int], still_owned: Callable[[], bool]) -> None:
        """Ends at the next rebalance, when the table may be half restored."""
        while await self._woken.wait() and still_owned():
            self._woken.clear()
            waiting, self._waiting, started = self._waiting, defaultdict(set), time.process_time()
            for partition in waiting.keys() & partitions:
                while not await self._scrub(partition, waiting[partition], still_owned):
                    await asyncio.sleep(_RETRY_SECONDS)
            await asyncio.sleep(_REST * (time.process_time() - started))

    async def _scrub(self, partition: int, sessions: set[str], still_owned: Callable[[], bool]) -> bool:
        topic, keys = self._services.topics.feed, set()
        try:
            async with aclosing(read_to_end(self._services.settings, topic.name, {partition: 0})) as batches:
                async for records in batches:
                    if not still_owned():
                        return True
                    for record in records:
                        if self._is_erased(record, sessions):
                            keys.add(record.key)
                        else:
                            keys.discard(record.key)  # This may be its tombstone.
        except KafkaError:
            return False  # It can wait for a broker that is down.
        await self._services.publisher.publish([Outgoing(topic.name, partition, key, None) for key in keys])
        return True

    def _is_erased(self, record: Any, sessions: set[str]) -> bool:
        name = session_of((record.key or b"").decode(errors="replace"))
        if record.value is None or name not in sessions:
            return False
        session = self._table.stored(record.partition, name).session
        try:
            return is_erased(FeedItem.model_validate_json(record.value), session.log, session.usage)
        except ValidationError:
            return False
