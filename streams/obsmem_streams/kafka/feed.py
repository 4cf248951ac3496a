"""Reads a page of the feed topic."""

import asyncio
import glob
from typing import Any

from pydantic import ValidationError

from obsmem_processors.session.feed import is_erased, session_of
from obsmem_processors.session.view import View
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
        topic = self._link.topics.feed
        async with self._turn, reaching(self._settings, BROKER_SECONDS):
            self._consumer = self._consumer or await self._start(topic)
            try:
                page = await self._read(topic, query)
            finally:
                self._consumer.pause(*topic.places)
        now = {
            name: await self._link.after_writes(name, View.snapshot) for name in {each.session for each in page.items}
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
        consumer, cursors = self._consumer, Cursors(topic.id or self._link.topics.deployment, topic.partitions)
        is_one = glob.escape(query.sessions) == query.sessions
        places = [topic.places[topic.partition_of(query.sessions)]] if is_one else topic.places
        firsts, ends = await consumer.beginning_offsets(places), await consumer.end_offsets(places)
        firsts, ends = ({each.partition: offset for each, offset in found.items()} for found in (firsts, ends))
        positions = cursors.read(query.after, ends)
        gap = any(positions.get(number, first) < first for number, first in firsts.items())
        positions |= {number: max(first, positions.get(number, 0)) for number, first in firsts.items()}
        unread = {each for each in places if positions[each.partition] < ends[each.partition]}
        for each in unread:
            consumer.seek(each, positions[each.partition])
        consumer.resume(*unread)
        items: list[FeedItem] = []
        scanned = size = 0
        while unread and len(items) < query.limit and scanned < SCANNED_ITEMS and size < PAGE_BYTES:
            fetched = await consumer.getmany(*unread, timeout_ms=200, max_records=query.limit - len(items))
            for record in (record for records in fetched.values() for record in records):
                positions[record.partition], scanned = record.offset + 1, scanned + 1
                if item := _wanted(record, query):
                    items.append(item.model_copy(update={"cursor": cursors.write(positions)}))
                    size += len(record.value)
            for each in list(unread):
                positions[each.partition] = await consumer.position(each)  # Compaction leaves holes.
                if positions[each.partition] >= ends[each.partition]:
                    unread.remove(each)
        return FeedPage(items=tuple(items), cursor=cursors.write(positions), more=bool(unread), gap=gap)


def _wanted(record: Any, query: FeedQuery) -> FeedItem | None:
    if record.value is None or not query.covers(session_of((record.key or b"").decode(errors="replace"))):
        return None
    try:
        return FeedItem.model_validate_json(record.value)
    except ValidationError:
        return None  # Not ours, or of a type that a newer release has added.
