"""A client of the pipeline: it writes to `events` and follows `context`."""

import asyncio
import json
import warnings
from collections.abc import Callable, Coroutine, Generator, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any, TypeVar

from pydantic import ValidationError

from obsmem_processors.documents.cards import matching
from obsmem_processors.intake.admit import Intake
from obsmem_processors.session.view import SessionReplica
from obsmem_schemas.context import Snapshot, Usage
from obsmem_schemas.documents import Card, CardQuery
from obsmem_schemas.events import Command, DeadLetter, Event, Staged
from obsmem_schemas.feed import FeedPage, FeedQuery, Selection
from obsmem_schemas.limits import MIB
from obsmem_schemas.recall import Recalled, RecallQuery
from obsmem_schemas.search import SearchQuery, SearchResults
from obsmem_schemas.thresholds import Thresholds
from obsmem_schemas.transfer import ImportRequest, Transferred
from obsmem_streams import originals
from obsmem_streams.archive import Archive
from obsmem_streams.backend import Progress
from obsmem_streams.background import Background
from obsmem_streams.kafka.clients import read_to_end
from obsmem_streams.kafka.connection import reaching
from obsmem_streams.kafka.feed import FeedReader
from obsmem_streams.kafka.link import Link
from obsmem_streams.kafka.sender import BROKER_SECONDS, EventRecord
from obsmem_streams.kafka.topics import THRESHOLDS_HEADER, TYPE_HEADER, Topics
from obsmem_streams.search.choice import open_index
from obsmem_streams.search.searcher import Searcher
from obsmem_streams.settings import Settings
from obsmem_streams.transfer.exporting import export
from obsmem_streams.transfer.importing import Importer

_INLINE_BYTES = 7 * MIB
_Found = TypeVar("_Found")


class KafkaBackend:
    def __init__(self, settings: Settings, *, serving: bool = False) -> None:
        self._settings = settings
        self._intake = Intake(settings)
        self._erasing: set[str] = set()
        chosen = settings.model_fields_set & Thresholds.model_fields.keys()
        self._headers = [(THRESHOLDS_HEADER, settings.model_dump_json(include=chosen).encode())] if chosen else []
        without_model = settings.model_dump(mode="json", include=chosen) | {"hourly_model_tokens": 0}
        self._headers_without_model = [(THRESHOLDS_HEADER, json.dumps(without_model).encode())]
        self.partitions: set[int] | None = None
        """If set, `changes` reads only these."""
        self._link = Link(settings)
        self._feed = FeedReader(settings, self._link)
        self._background = Background()
        try:
            self._background.run(self._link.open())
            self._follower = self._link.follower
            self._archive = Archive(settings, self._topics.deployment)
            file = settings.data_dir.expanduser() / "search" / f"{self._topics.deployment}.sqlite"
            index = open_index(settings, self._topics.deployment, file if serving else None)
        except BaseException:
            self._disconnect()
            raise
        self._searcher = Searcher(settings, self, self._archive, index)
        if serving:
            self._searcher.follow()

    @property
    def _topics(self) -> Topics:
        return self._link.topics

    def send(self, records: Sequence[Event | Command], *, use_model: bool = True) -> None:
        headers = self._headers if use_model else self._headers_without_model
        self._background.run(self._link.send([self._message(record, headers) for record in records]))
        for record in records:
            if isinstance(record, Command) and record.action == "forget":
                self._searcher.erase(record.session)
            elif isinstance(record, Command) and record.action == "erase":
                self._erasing.add(record.session)

    def snapshot(self, session: str, timeout: float) -> Snapshot:
        return originals.with_natives(self._archive, self._read(session, SessionReplica.snapshot, timeout))

    def documents(self, session: str, query: CardQuery, timeout: float) -> list[Card]:
        return matching(self._read(session, SessionReplica.cards, timeout), query)

    def usage(self, session: str, timeout: float) -> Usage:
        usage = self._read(session, lambda view: view.usage, timeout)
        if session in self._erasing and usage.erasures_done == usage.erasures_asked:
            # Whoever waits for an erasure asks here, and must not go on while this process's index holds the words.
            self._erasing.discard(session)
            self._searcher.erase(session)
        return usage

    def usages(self, timeout: float) -> list[Usage]:
        return self.changes(0, timeout)[1]

    def changes(self, after: int, timeout: float) -> tuple[int, list[Usage]]:
        async def read() -> tuple[int, list[Usage]]:
            await self._link.after_all_writes()
            await self._follower.follow_partitions(self.partitions)
            return self._follower.changes(after)

        return self._within(timeout, read())

    def recall(self, session: str, query: RecallQuery, timeout: float) -> Recalled:
        cards = partial(self.documents, session, CardQuery(), timeout)
        return originals.recall(self._archive, self._read(session, SessionReplica.snapshot, timeout), query, cards)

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
            usages = [view.usage for name in changed if (view := self._follower.views.get(name))]
            changed.clear()
            woken.clear()
            return usages

        self._within(BROKER_SECONDS, self._follower.follow(session))
        self._follower.listeners += [listen]
        try:
            yield []
            while True:
                yield self._background.run(take())
        finally:
            # A new list, since the follower's thread may be going through the old one.
            self._follower.listeners = [each for each in self._follower.listeners if each is not listen]

    def feed(self, query: FeedQuery, timeout: float) -> FeedPage:
        return self._within(timeout, self._feed.page(query))

    def export(self, selection: Selection, timeout: float) -> Generator[bytes, None, None]:
        return export(self, self._archive, selection, timeout)

    def import_(self, file: IO[bytes], request: ImportRequest, timeout: float) -> list[Transferred]:
        return Importer(self._settings, self, self._archive, timeout).run(file, request)

    def dead_letters(self) -> list[DeadLetter]:
        async def read() -> list[DeadLetter]:
            topic = self._topics.dead_letters
            letters = {}  # By position, since a replay writes a letter again.
            async with reaching(self._settings, 10 * BROKER_SECONDS):
                async for records in read_to_end(self._settings, topic.name, dict.fromkeys(range(topic.partitions), 0)):
                    for record in records:
                        with suppress(ValidationError):
                            letter = DeadLetter.model_validate_json(record.value or b"")
                            letters[letter.position] = letter
            return list(letters.values())

        return self._background.run(read())

    def probe(self, timeout: float) -> None:
        self._background.run(self._link.probe(timeout))

    def close(self) -> None:
        self._searcher.stop()
        self._searcher.close()
        self._disconnect()

    def _disconnect(self) -> None:
        self._background.run(self._feed.stop())
        self._background.run(self._link.close())
        self._background.close()

    def _message(self, record: Event | Command, headers: list[tuple[str, bytes]]) -> EventRecord:
        if isinstance(record, Command):
            thresholds = self._headers if record.action == "restore" else []  # No other command sets them.
            return EventRecord(record.session, record.to_json(), [*thresholds, (TYPE_HEADER, b"command")])
        if self._settings.redact_patterns:
            record = self._with_own_patterns(record)
        if len(value := record.to_json()) <= _INLINE_BYTES:
            return EventRecord(record.session, value, headers)
        staged = Staged(session=record.session, name=self._archive.stage(self._intake.redact(record)))
        return EventRecord(record.session, staged.to_json(), [*headers, (TYPE_HEADER, b"staged")])

    def _with_own_patterns(self, event: Event) -> Event:
        """The workers do not know this client's patterns. JSON stays JSON, unless a match took its quotes."""
        if event.file:
            warnings.warn("on Kafka the workers read files, so only their redact_patterns apply to one", stacklevel=2)
        redacted = self._intake.redact(event)
        if not isinstance(event.content, str):
            with suppress(ValueError):
                return redacted.model_copy(update={"content": json.loads(redacted.content)})
        return redacted

    def _read(self, session: str, look: Callable[[SessionReplica], _Found | None], timeout: float) -> _Found:
        return self._within(timeout, self._link.after_writes(session, look))

    def _within(self, timeout: float, work: Coroutine[Any, Any, _Found]) -> _Found:
        return self._background.run(self._link.within(timeout, work))
