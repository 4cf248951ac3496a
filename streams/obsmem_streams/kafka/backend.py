"""A client of the pipeline: it writes to `events` and follows `context`."""

import asyncio
from collections.abc import Callable, Coroutine, Generator, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, TypeVar

from pydantic import ValidationError

from obsmem_processors.intake.admit import Intake
from obsmem_processors.session.view import View
from obsmem_schemas.context import Snapshot, Usage
from obsmem_schemas.errors import Timeout
from obsmem_schemas.events import Command, DeadLetter, Event, Staged
from obsmem_schemas.limits import MIB
from obsmem_schemas.recall import Recalled, RecallQuery
from obsmem_schemas.search import SearchQuery, SearchResults
from obsmem_schemas.thresholds import Thresholds
from obsmem_streams import originals
from obsmem_streams.archive import Archive
from obsmem_streams.backend import Progress
from obsmem_streams.background import Background
from obsmem_streams.kafka.connection import reaching, read_to_end, without_silent_brokers
from obsmem_streams.kafka.follower import Follower
from obsmem_streams.kafka.publisher import Outgoing, Publisher
from obsmem_streams.kafka.topics import THRESHOLDS_HEADER, TYPE_HEADER, open_topics
from obsmem_streams.search.choice import open_index
from obsmem_streams.search.searcher import Searcher
from obsmem_streams.settings import Settings

_INLINE_BYTES = 7 * MIB
_BROKER_SECONDS = 30
_Found = TypeVar("_Found")


class KafkaBackend:
    def __init__(self, settings: Settings, *, serving: bool = False) -> None:
        self._settings = settings
        self._intake = Intake(settings)
        self._written: dict[str, tuple[str, int]] = {}
        chosen = settings.model_fields_set & Thresholds.model_fields.keys()
        self._headers = [(THRESHOLDS_HEADER, settings.model_dump_json(include=chosen).encode())] if chosen else []
        self.partitions: set[int] | None = None
        """If set, `changes` reads only these."""
        self._opened = AsyncExitStack()
        self._background = Background()
        try:
            self._background.run(self._open())
            self._archive = Archive(settings, self._topics.deployment)
            file = settings.data_dir.expanduser() / "search" / f"{self._topics.deployment}.sqlite"
            index = open_index(settings, self._topics.deployment, file if serving else None)
        except BaseException:
            self._disconnect()
            raise
        self._searcher = Searcher(settings, self, self._archive, index)
        if serving:
            self._searcher.follow()

    def send(self, records: Sequence[Event | Command]) -> None:
        self._background.run(self._send([(record.session, self._outgoing(record)) for record in records]))
        for record in records:
            if isinstance(record, Command) and record.action == "forget":
                self._searcher.erase(record.session)

    def snapshot(self, session: str, timeout: float) -> Snapshot:
        return originals.with_natives(self._archive, self._read(session, View.snapshot, timeout))

    def usage(self, session: str, timeout: float) -> Usage:
        return self._read(session, lambda view: view.usage, timeout)

    def usages(self, timeout: float) -> list[Usage]:
        return self.changes(0, timeout)[1]

    def changes(self, after: int, timeout: float) -> tuple[int, list[Usage]]:
        async def read() -> tuple[int, list[Usage]]:
            for session in list(self._written):
                await self._after_own_writes(session, lambda view: view)
            await self._follower.follow_partitions(self.partitions)
            return self._follower.changes(after)

        return self._within(timeout, read())

    def recall(self, session: str, query: RecallQuery, timeout: float) -> Recalled:
        return originals.recall(self._archive, self._read(session, View.snapshot, timeout), query)

    def search(self, query: SearchQuery, timeout: float, progress: Progress | None = None) -> SearchResults:
        return self._searcher.search(query, timeout, progress)

    def watch(self, session: str | None) -> Generator[list[Usage], None, None]:
        changed: dict[str, None] = {}
        woken = asyncio.Event()

        def listen(name: str) -> None:
            if session in (None, name):
                changed[name] = None
                woken.set()

        async def take() -> list[Usage]:
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), 1)
            usages = [self._follower.views[name].usage for name in changed]
            changed.clear()
            woken.clear()
            return usages

        self._within(_BROKER_SECONDS, self._follower.follow(session))
        self._follower.listeners += [listen]
        try:
            yield []
            while True:
                yield self._background.run(take())
        finally:
            # A new list, since the follower's thread may be going through the old one.
            self._follower.listeners = [each for each in self._follower.listeners if each is not listen]

    def dead_letters(self) -> list[DeadLetter]:
        async def read() -> list[DeadLetter]:
            topic = self._topics.dead_letters
            letters = {}  # By position, since a replay writes a letter again.
            async with reaching(self._settings, 10 * _BROKER_SECONDS):
                async for records in read_to_end(self._settings, topic.name, dict.fromkeys(range(topic.partitions), 0)):
                    for record in records:
                        with suppress(ValidationError):
                            letter = DeadLetter.model_validate_json(record.value or b"")
                            letters[letter.position] = letter
            return list(letters.values())

        return self._background.run(read())

    def close(self) -> None:
        self._searcher.stop()
        self._searcher.close()
        self._disconnect()

    def _disconnect(self) -> None:
        self._background.run(self._opened.aclose())
        self._background.close()

    async def _open(self) -> None:
        self._settings = await without_silent_brokers(self._settings)
        self._topics = await open_topics(self._settings)
        self._publisher = Publisher(self._settings)
        self._follower = Follower(self._settings, self._topics.context)
        self._opened.push_async_callback(self._publisher.stop)
        self._opened.push_async_callback(self._follower.stop)
        await self._publisher.start()
        async with reaching(self._settings):
            await self._follower.start()

    def _outgoing(self, record: Event | Command) -> Outgoing:
        value, headers = record.to_json(), self._headers
        if isinstance(record, Command):
            headers = [*headers, (TYPE_HEADER, b"command")]
        elif len(value) > _INLINE_BYTES:
            staged = Staged(session=record.session, name=self._archive.stage(self._intake.redact(record)))
            value, headers = staged.to_json(), [*headers, (TYPE_HEADER, b"staged")]
        events = self._topics.events
        return Outgoing(events.name, events.partition_of(record.session), record.session.encode(), value, headers)

    async def _send(self, records: list[tuple[str, Outgoing]]) -> None:
        async with reaching(self._settings, _BROKER_SECONDS):
            offsets = await self._publisher.publish([outgoing for _, outgoing in records])
        for (session, outgoing), offset in zip(records, offsets, strict=True):
            place = f"{outgoing.topic}:{outgoing.partition}", offset
            self._written[session] = max(place, self._written.get(session, place))

    def _read(self, session: str, look: Callable[[View], _Found | None], timeout: float) -> _Found:
        return self._within(timeout, self._after_own_writes(session, look))

    async def _after_own_writes(self, session: str, look: Callable[[View], _Found | None]) -> _Found:
        origin, offset = place = self._written.get(session, ("", -1))
        found = await self._follower.until(
            session, lambda view: look(view) if view.usage.marks.get(origin, -1) >= offset else None
        )
        if self._written.get(session) == place:
            del self._written[session]
        return found

    def _within(self, timeout: float, work: Coroutine[Any, Any, _Found]) -> _Found:
        async def bounded() -> _Found:
            try:
                return await asyncio.wait_for(work, timeout)
            except TimeoutError:
                raise Timeout(
                    f"the context topic did not catch up within {timeout:g} s. What was sent is stored in Kafka; "
                    "is `obsmem worker` running?"
                ) from None

        return self._background.run(bounded())
