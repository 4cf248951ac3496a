"""The sessions agent: from `journal` to `context`, `feed` and the job topics."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from pydantic import ValidationError

from obsmem_processors.session.fold import fold
from obsmem_processors.session.rows import Row, floors
from obsmem_processors.session.step import next_tick
from obsmem_schemas.codec import read_journal_record
from obsmem_schemas.journal import JournalRecord, Tick
from obsmem_streams.kafka.publisher import Outgoing
from obsmem_streams.kafka.reach import Reach
from obsmem_streams.kafka.repairs import Batch, BatchApp
from obsmem_streams.kafka.scrubber import Scrubber
from obsmem_streams.kafka.services import Services, until_archived
from obsmem_streams.kafka.strays import Strays
from obsmem_streams.kafka.table import SessionTable
from obsmem_streams.kafka.topics import EPOCH_HEADER, check_place, to_rows
from obsmem_streams.transfer.restorations import import_id, with_restoration

_TICK_AGAIN = timedelta(seconds=60)
_KEEP_DECODED = timedelta(seconds=120)


class SessionsAgent:
    def __init__(self, services: Services, app: BatchApp) -> None:
        self._services = services
        self._app = app
        changelog = services.topics.sessions_changelog
        self._table = SessionTable(
            app,
            name="sessions",
            partitions=changelog.partitions,
            changelog_topic=app.topic(changelog.name, acks=False, allow_empty=True),
            recovery_buffer_size=2,  # Fetches. At 1, Faust would go on reading the changelog after recovery.
        )
        app.tables.add(self._table)
        self._look_at = datetime.now(UTC)
        self._strays = Strays(services, self._table)
        self._scrubber = Scrubber(services, self._table)

    async def handle(self, batch: Batch) -> None:
        """A crash between any two steps replays the batch, which writes the same records again."""
        services, topics, partition = self._services, self._services.topics, batch.partition

        # 1. Fold each session's records. Nothing has changed yet.
        by_session: dict[str, list[tuple[int, JournalRecord]]] = defaultdict(list)
        effects: list[Outgoing] = []
        imports: list[tuple[str, str]] = []
        epoch = b"%d" % topics.journal.epoch
        for record in batch.records:
            if dict(record.headers).get(EPOCH_HEADER, epoch) != epoch:
                continue  # Meant for a journal that was deleted, it would overtake what `mending` sends again.
            try:
                decoded = read_journal_record(record.value or b"")
            except ValidationError as error:
                effects.append(services.unreadable(record, error))
                continue
            if found := import_id(decoded):
                imports.append((decoded.session, found))
                decoded = await until_archived(partial(asyncio.to_thread, with_restoration, services.archive, decoded))
            if topics.journal.partition_of(decoded.session) == partition:
                by_session[decoded.session].append((topics.journal.position(record.offset), decoded))
            else:  # It would start a second copy of the session.
                effects.append(services.to_dead_letters(record, "not on its session's partition", decoded.session))
        changes = []
        news: list[Outgoing] = []
        for name, records in by_session.items():
            stored = self._table.stored(partition, name)
            folded = fold(stored.session, records)
            news += (Outgoing(topics.feed.name, partition, item.id.encode(), item.to_json()) for item in folded.feed)
            effects += to_rows(topics.context, partition, name, folded.context)
            effects += map(services.to_jobs, folded.jobs)
            rows: list[Row] = folded.table + stored.tombstones(folded.session.head)
            changes.append((stored, folded, rows))

        # 2. Publish the effects, and wait for the broker. After step 3 no replay would make them again.
        # The feed goes first, so that a reader who has seen a change in the context finds it there.
        await services.publisher.publish(news)
        await services.publisher.publish(effects)

        # 3. Write the table: parts, then the head that names them, then tombstones.
        changelog = topics.sessions_changelog
        await services.publisher.publish(
            [record for stored, _, rows in changes for record in to_rows(changelog, partition, stored.name, rows)]
        )
        for stored, folded, rows in changes:
            for row in rows:
                stored.apply(row)
            if folded.has_erased:
                self._scrubber.note(partition, stored.name)
            session = folded.session
            stored.decoded, stored.swept_to, stored.tick_at = session, floors(session.head), next_tick(session.head)
            self._look_at = min(self._look_at, stored.tick_at or self._look_at)

        # 4. No replay needs an import's state now. Returning lets the offset be committed.
        for name, found in imports:
            await until_archived(partial(asyncio.to_thread, services.archive.discard, name, "imports", found))

    async def keep_time(self) -> None:
        """Sends ticks to quiet sessions, and tidies up after each rebalance."""
        tidied = None
        async with asyncio.TaskGroup() as group:
            tidying: asyncio.Task[None] | None = None
            while True:
                await asyncio.sleep(1)
                if not self._app.batches.is_ready:
                    continue
                if tidied != self._app.rebalancing_count:
                    tidied = self._app.rebalancing_count
                    if tidying:
                        tidying.cancel()
                    reach = Reach(self._services.topics)
                    tidying = group.create_task(self._tidy(self._take_over(reach), self._until_next_rebalance()))
                    await reach.confirm(self._services.cluster)
                await self._services.publisher.publish(self._ticks())

    async def _tidy(self, partitions: set[int], still_owned: Callable[[], bool]) -> None:
        await asyncio.gather(self._strays.remove(partitions, still_owned), self._scrubber.run(partitions, still_owned))

    def _until_next_rebalance(self) -> Callable[[], bool]:
        count = self._app.rebalancing_count
        return lambda: self._app.rebalancing_count == count

    def _take_over(self, reach: Reach) -> set[int]:
        owned = {each.partition for each in self._app.tables.recovery.active_offsets}  # type: ignore[attr-defined]
        self._table.keep_only(owned)
        self._look_at = datetime.now(UTC)
        for partition in owned:
            for stored in self._table.partition(partition).values():
                if head := stored.head:
                    check_place(self._services.topics.sessions_changelog, partition, stored.name)
                    reach.add(partition, head.usage)
                    stored.tick_at = next_tick(head)
                    if head.erasure or head.usage.erasures_asked:
                        self._scrubber.note(partition, stored.name)
        return owned

    def _ticks(self) -> list[Outgoing]:
        """The sessions are gone through only when one is due, and now and then to free memory."""
        if (now := datetime.now(UTC)) < self._look_at:
            return []
        quiet_since, self._look_at = now - _KEEP_DECODED, now + _KEEP_DECODED / 4
        ticks = []
        for sessions in self._table.data.values():
            for stored in sessions.values():
                if stored.tick_at and stored.tick_at <= now:
                    stored.tick_at = now + _TICK_AGAIN
                    ticks.append(self._services.to_journal(Tick(session=stored.name, time=now)))
                elif stored.decoded and (stored.decoded.usage.active_at or quiet_since) <= quiet_since:
                    stored.decoded = None  # Its rows alone take far less memory.
                self._look_at = min(self._look_at, stored.tick_at or self._look_at)
        return ticks
