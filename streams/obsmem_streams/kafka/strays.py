"""Deletes the records that a crashed or replaced worker left behind.

Such a worker may write a record after its tombstone, or one that no replay knows of. Readers ignore
these, but compaction would keep them, erased text included. It may also write an entry over its blank.
A rebalance follows every such write.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from aiokafka.errors import KafkaError

from obsmem_processors.session.register import carded
from obsmem_processors.session.rows import Row, is_superseded
from obsmem_schemas.context import Entries
from obsmem_streams.kafka.clients import read_to_end
from obsmem_streams.kafka.publisher import Outgoing
from obsmem_streams.kafka.services import Services
from obsmem_streams.kafka.table import SessionTable, Stored
from obsmem_streams.kafka.topics import read_row, to_rows

_ROUND_SECONDS = 2
_BLANK = b'"erased":true,"size":'


class Strays:
    def __init__(self, services: Services, table: SessionTable) -> None:
        self._services = services
        self._table = table
        self._checked_to: dict[int, int] = {}

    async def remove(self, partitions: set[int], still_owned: Callable[[], bool]) -> None:
        """Gives up at the next rebalance, when the table may be half restored."""
        if still_owned():
            await self._services.publisher.publish([each for number in partitions for each in self._in_table(number)])
        await asyncio.gather(*(self._from_context(partition, still_owned) for partition in partitions))

    def _in_table(self, partition: int) -> list[Outgoing]:
        changelog = self._services.topics.sessions_changelog
        tombstones = []
        for stored in self._table.partition(partition).values():
            rows = stored.tombstones(head) if (head := stored.head) else []
            tombstones += to_rows(changelog, partition, stored.name, rows)
        return tombstones

    async def _unchecked_keys(self, partition: int) -> tuple[dict[bytes, bool], int]:
        """The context topic's live keys since the last check, each with whether it is a blank; and the next offset."""
        topic, end = self._services.topics.context, self._checked_to.get(partition, 0)
        keys: dict[bytes, bool] = {}
        while True:
            with suppress(KafkaError):  # Tidying can wait for a broker that is down.
                async for records in read_to_end(self._services.settings, topic.name, {partition: end}):
                    for record in records:
                        if record.value is None:
                            keys.pop(record.key, None)
                        else:
                            keys[record.key] = _BLANK in record.value
                    end = records[-1].offset + 1
                return keys, end
            await asyncio.sleep(_ROUND_SECONDS)

    async def _from_context(self, partition: int, still_owned: Callable[[], bool]) -> None:
        topic = self._services.topics.context
        keys, end = await self._unchecked_keys(partition)
        live: dict[str, list[Row]] = defaultdict(list)
        for session, row in filter(None, (read_row(key, None) for key in keys)):
            live[session].append(row)
        while live:
            if not still_owned():
                return
            repairs: list[Outgoing] = []
            for session, rows in list(live.items()):
                stored = self._table.stored(partition, session)
                stale, live[session] = _sort(stored, rows)
                blanks = to_rows(topic, partition, session, _blanks(stored))
                repairs += (each for each in blanks if each.key and keys.get(each.key) is False)
                repairs += to_rows(topic, partition, session, stale)
            await self._services.publisher.publish(repairs)
            if live := {session: rows for session, rows in live.items() if rows}:
                await asyncio.sleep(_ROUND_SECONDS)
        self._checked_to[partition] = end


def _blanks(stored: Stored) -> list[Row]:
    if (head := stored.head) is None or not head.usage.erasures_asked:
        return []
    log = stored.session.log
    shown = (each for each in log.blanks if not is_superseded("entries", each.seq, log, head.usage.version))
    return [Row("entries", each.seq, Entries(session=stored.name, entries=(each,)).to_json()) for each in shown]


def _sort(stored: Stored, rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """Divides rows into those to delete now, and those ahead of this worker's state, which a replay may yet reach."""
    if (head := stored.head) is None:
        return [], rows
    current = {"memory": head.log_version, "usage": head.usage.version, "entries": head.usage.observed_through + 1}
    behind = [row for row in rows if row.number < current.get(row.kind, 0)]
    ahead = [row for row in rows if row.kind != "entries" and row.number > current.get(row.kind, row.number)]
    stale = [row for row in behind if is_superseded(row.kind, row.number, stored.session.log, head.usage.version)]
    if cards := [row for row in rows if row.kind == "card" and row.number <= head.usage.observed_through]:
        standing = carded(stored.session)
        stale += (row for row in cards if row.number not in standing)
    return stale, ahead
