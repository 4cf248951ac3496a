"""Reads a page of the feed topic."""

import asyncio
import glob
from typing import Any

from aiokafka import TopicPartition
from pydantic import ValidationError

from obsmem_processors.session.feed import is_erased, session_of
from obsmem_processors.session.view import SessionReplica
from obsmem_schemas.feed import FeedItem, FeedPage, FeedQuery
from obsmem_streams.cursors import PAGE_BYTES, SCANNED_ITEMS, Cursors
from obsmem_streams.kafka.clients import new_consumer
from obsmem_streams.kafka.connection import reaching
from obsmem_streams.kafka.link import Link
from obsmem_streams.kafka.sender import BROKER_SECONDS
from obsmem_streams.kafka.topics import Topic
from obsmem_streams.settings import Settings


class FeedReader:
    """One consumer serves all callers in turn, so a follower that polls opens no connections."""

    def __init__(self, settings: Settings, link: Link) -> None:
        self._settings = settings
        self._link = link
        self._consumer: Any = None
        self._turn = asyncio.Lock()

    async def page(self, query: FeedQuery) -> FeedPage:
        """The topic holds erased items until compaction, so each is checked against its session."""
        await self._link.after_all_writes()
        async with self._turn:
            page = await self._read(self._link.topics.feed, query)
        now = {
            name: await self._link.after_writes(name, SessionReplica.snapshot)
            for name in {each.session for each in page.items}
        }
        kept = (each for each in page.items if not is_erased(each, now[each.session].log, now[each.session].usage))
        return page.model_copy(update={"items": tuple(kept)})

    async def stop(self) -> None:
        if self._consumer:
            await self._consumer.stop()

    async def _start(self, topic: Topic) -> Any:
        consumer = new_consumer(self._settings, fetch_max_wait_ms=20)
        try:
            await consumer.start()
        except BaseException:
            await consumer.stop()
            raise
        consumer.assign(topic.places)
        consumer.pause(*topic.places)
        return consumer

    async def _read(self, topic: Topic, query: FeedQuery) -> FeedPage:
        cursors = Cursors(topic.id or self._link.topics.deployment, topic.partitions)
        is_one = glob.escape(query.sessions) == query.sessions
        places = [topic.places[topic.partition_of(query.sessions)]] if is_one else topic.places
        async with reaching(self._settings, BROKER_SECONDS):
            self._consumer = self._consumer or await self._start(topic)
            firsts, ends = await self._consumer.beginning_offsets(places), await self._consumer.end_offsets(places)
        positions = cursors.read(query.after, {each.partition: end for each, end in ends.items()})
        gap = any(positions.get(each.partition, first) < first for each, first in firsts.items())
        positions |= {each.partition: max(first, positions.get(each.partition, 0)) for each, first in firsts.items()}
        unread = {each: end for each, end in ends.items() if positions[each.partition] < end}
        for each in unread:
            self._consumer.seek(each, positions[each.partition])
        self._consumer.resume(*unread)
        try:
            async with reaching(self._settings, BROKER_SECONDS):
                items = await self._fetch(query, cursors, positions, unread)
        finally:
            self._consumer.pause(*places)
        return FeedPage(items=tuple(items), cursor=cursors.write(positions), more=bool(unread), gap=gap)

    async def _fetch(
        self, query: FeedQuery, cursors: Cursors, positions: dict[int, int], unread: dict[TopicPartition, int]
    ) -> list[FeedItem]:
        """Moves `positions` on, and takes from `unread` the partitions whose ends it reaches."""
        items: list[FeedItem] = []
        scanned = size = 0
        while unread and len(items) < query.limit and scanned < SCANNED_ITEMS and size < PAGE_BYTES:
            fetched = await self._consumer.getmany(*unread, timeout_ms=200, max_records=query.limit - len(items))
            for record in (record for records in fetched.values() for record in records):
                positions[record.partition], scanned = record.offset + 1, scanned + 1
                if item := _wanted(record, query):
                    items.append(item.model_copy(update={"cursor": cursors.write(positions)}))
                    size += len(record.value)
            for each, end in list(unread.items()):
                positions[each.partition] = await self._consumer.position(each)  # Compaction leaves holes.
                if positions[each.partition] >= end:
                    del unread[each]
        return items


def _wanted(record: Any, query: FeedQuery) -> FeedItem | None:
    if record.value is None or not query.covers(session_of((record.key or b"").decode(errors="replace"))):
        return None
    try:
        return FeedItem.model_validate_json(record.value)
    except ValidationError:
        return None  # Not ours, or of a type that a newer release has added.
