"""Embedded mode: intake, `step` and the jobs, in the caller's process."""

import asyncio
import socket
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import IO

from obsmem_processors.intake.admit import Admitted, Intake
from obsmem_processors.session.state import Session
from obsmem_processors.session.step import next_tick
from obsmem_schemas.context import Usage
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.events import Command, DeadLetter, Event
from obsmem_schemas.feed import FeedPage, FeedQuery, Selection
from obsmem_schemas.journal import Arrival, JournalRecord, Tick
from obsmem_schemas.search import SearchQuery, SearchResults
from obsmem_schemas.thresholds import Thresholds
from obsmem_schemas.transfer import ImportRequest, Transferred
from obsmem_streams.archive import Archive, body_name
from obsmem_streams.backend import Progress
from obsmem_streams.background import Background
from obsmem_streams.embedded.connection import FILE_NAME
from obsmem_streams.embedded.reader import Reader
from obsmem_streams.embedded.runner import Runner
from obsmem_streams.embedded.store import Store
from obsmem_streams.expiry import expire_originals
from obsmem_streams.files.reader import FileReader
from obsmem_streams.jobs import JobProcessor
from obsmem_streams.logger import logger
from obsmem_streams.search.choice import open_index
from obsmem_streams.search.searcher import Searcher
from obsmem_streams.settings import Settings
from obsmem_streams.transfer.exporting import export
from obsmem_streams.transfer.importing import Importer
from obsmem_streams.transfer.restorations import import_id, with_restoration

_ORIGIN = "embedded:0"
_PART_EVENTS = 100
_PART_SESSIONS = 20
_TURN_SECONDS = 0.002  # Or this thread would have the lock again before one that waits for it has woken.

_Item = tuple[str, Admitted | Command]


class EmbeddedBackend(Reader):
    def __init__(self, settings: Settings, *, serving: bool = False) -> None:
        self._settings = settings
        self._thresholds = settings.thresholds
        self._has_model = settings.has_model
        self._is_serving = serving
        self._files = FileReader(settings)
        self._intake = Intake(settings, self._files.read)
        self._store = Store(settings.data_dir.expanduser() / FILE_NAME)
        super().__init__(self._store.query, Archive(settings, "embedded"))
        concurrency = settings.model_concurrency if self._has_model else 1
        self._runner = Runner(self._store, JobProcessor(settings, self._archive), concurrency, self._has_model)
        folder = settings.data_dir.expanduser().resolve()
        index = open_index(settings, f"{socket.gethostname()}:{folder}", folder / "search.sqlite")
        self._searcher = Searcher(settings, self, self._archive, index)
        self._archive.after_sweep, self._archive.after_expiry = self._searcher.erase, self._searcher.follow_expiry
        self._background = Background()
        self._background.start(self._keep_time())
        if settings.originals_seconds:
            self._background.start(expire_originals(self._archive, settings.originals_seconds))
        if serving:
            self._searcher.follow()

    def send(self, records: Sequence[Event | Command], *, use_model: bool = True) -> None:
        now = datetime.now(UTC)
        thresholds = self._thresholds if use_model else self._thresholds.model_copy(update={"hourly_model_tokens": 0})
        # The slow part, so it is done before the lock is taken.
        items = [(each.session, self._intake.admit(each, now) if isinstance(each, Event) else each) for each in records]
        stored = 0
        for part in _parts(items) if self._is_serving else [items]:
            try:
                self._write(part, thresholds, now)
            except Unavailable as error:
                if stored:
                    raise Unavailable(f"only the first {stored:,} events are stored: {error}") from error
                raise
            if (stored := stored + len(part)) < len(items):
                time.sleep(_TURN_SECONDS)
        with suppress(Unavailable):  # What was sent is stored, and so are its jobs.
            self._run_jobs({name for name, _ in items})

    def search(self, query: SearchQuery, timeout: float, progress: Progress | None = None) -> SearchResults:
        return self._searcher.search(query, timeout, progress)

    def changes(self, after: int, timeout: float) -> tuple[int, list[Usage]]:
        with suppress(Unavailable):
            self._tick_quiet_sessions()
        changed = self._usages("id > ?", after)
        return changed[-1][0] if changed else after, [usage for _, usage in changed]

    def feed(self, query: FeedQuery, timeout: float) -> FeedPage:
        return self._store.feed.page(query)

    def export(self, selection: Selection, timeout: float) -> Generator[bytes, None, None]:
        return export(self, self._archive, selection, timeout)

    def import_(self, file: IO[bytes], request: ImportRequest, timeout: float) -> list[Transferred]:
        return Importer(self._settings, self, self._archive, timeout).run(file, request)

    def dead_letters(self) -> list[DeadLetter]:
        """There are none: the caller is told at once of an event that is refused."""
        return []

    def probe(self, timeout: float) -> None:
        self.usage("readyz", timeout)

    def close(self) -> None:
        self._files.close()
        self._searcher.stop()
        self._background.run(self._runner.close())
        self._background.close()
        self._searcher.close()
        self._store.close()

    def _write(self, items: list[_Item], thresholds: Thresholds, now: datetime) -> None:
        by_session: dict[str, list[Admitted | Command]] = defaultdict(list)
        for name, item in items:
            by_session[name].append(item)
        with self._store.transaction():
            for name, own in by_session.items():
                session = self._store.session(name)
                if any(isinstance(item, Command) and item.action == "forget" for item in own):
                    self._archive.sweep_beyond(session.usage)
                journal = _tick_if_due(session, now)
                for item in own:
                    offset = session.usage.version + 1 + len(journal)
                    journal.append(self._arrival(name, item, offset, thresholds, now))
                self._store.apply(session, journal)
                if any(isinstance(item, Admitted) or item.action in ("flush", "erase", "restore") for item in own):
                    self._store.note_writer(name, self._has_model)
        for name, item in items:
            if isinstance(item, Command) and (found := import_id(item)):
                self._archive.discard(name, "imports", found)

    def _arrival(
        self, name: str, item: Admitted | Command, offset: int, thresholds: Thresholds, now: datetime
    ) -> JournalRecord:
        arrival = Arrival(
            session=name,
            time=now,
            origin=_ORIGIN,
            offset=offset,
            thresholds=thresholds,
            without_model=not self._has_model or None,
        )
        if isinstance(item, Command):
            return with_restoration(self._archive, arrival.model_copy(update={"command": item}))
        entry = item.entry
        if item.original:
            self._archive.put_body(body := body_name(_ORIGIN, offset), item.original)
            entry = entry.model_copy(update={"body": body})
        return arrival.model_copy(update={"entry": entry})

    def _catch_up(self, session: str) -> None:
        """Does what a worker would have done while no process was running. On a full disk, reads go on without."""
        with suppress(Unavailable):
            if self._store.query("SELECT 1 FROM sessions WHERE name = ? AND next_tick <= ?", session, time.time()):
                self._tick(session)
            self._run_jobs({session})

    def _tick(self, name: str) -> None:
        with self._store.transaction():
            session = self._store.session(name)
            if journal := _tick_if_due(session, datetime.now(UTC)):
                self._store.apply(session, journal)

    def _run_jobs(self, sessions: set[str]) -> None:
        """Extractive jobs take milliseconds, so the caller sees them done. A model is never waited for."""
        if self._runner.has_work(sessions):
            if self._has_model:
                self._background.start(self._runner.start_jobs())
            else:
                self._background.run(self._runner.drain(sessions))

    def _tick_quiet_sessions(self) -> None:
        for (name,) in self._store.query("SELECT name FROM sessions WHERE next_tick <= ? LIMIT 200", time.time()):
            self._tick(name)

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(1)
            try:
                await self._runner.renew_leases()
                await asyncio.to_thread(self._tick_quiet_sessions)
                await self._runner.start_jobs()
            except Unavailable as error:
                logger().warning("upkeep postponed", cause=str(error))


def _parts(items: list[_Item]) -> Iterator[list[_Item]]:
    """A server stores a large batch in short transactions, so that its other callers get turns between them."""
    part: list[_Item] = []
    sessions: set[str] = set()
    for item in items:
        if len(part) == _PART_EVENTS or len(sessions) == _PART_SESSIONS:
            yield part
            part, sessions = [], set()
        part.append(item)
        sessions.add(item[0])
    yield part


def _tick_if_due(session: Session, now: datetime) -> list[JournalRecord]:
    due = next_tick(session.head)
    return [Tick(session=session.name, time=now)] if due and due <= now else []
