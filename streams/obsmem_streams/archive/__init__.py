"""The complete redacted originals, in a folder or an object store. `layout.py` lists what is kept where."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from uuid import uuid4

from obsmem_schemas.base import Record
from obsmem_schemas.context import Usage
from obsmem_schemas.entries import ArchivedEntries, Entry
from obsmem_schemas.events import Event
from obsmem_schemas.jobs import Erasure, ObserverJob, ReflectorJob
from obsmem_schemas.observations import Block
from obsmem_schemas.transfer import Restoration
from obsmem_streams.archive.layout import (
    EXPIRED,
    IMPORTED,
    SUFFIX,
    body_name,
    folder_of,
    imported_body,
    last_number,
    path_of,
)
from obsmem_streams.archive.storage import Storage
from obsmem_streams.settings import Settings

__all__ = ["Archive", "body_name", "imported_body"]


class _Expiry(Record):
    time: datetime


class Archive(Storage):
    """Its methods block, and raise `Unavailable` when the store fails."""

    def __init__(self, settings: Settings, deployment: str) -> None:
        """By default each deployment has a folder of its own, since each numbers its entries from 1."""
        super().__init__(settings.archive or str(settings.data_dir / "archives" / deployment))
        self.after_sweep: Callable[[str, int | None], None] = lambda session, first_kept: None
        self.after_expiry: Callable[[], None] = lambda: None

    def put_body(self, name: str, event: Event) -> None:
        self.put_bodies({name: event})

    def put_bodies(self, events: Mapping[str, Event]) -> None:
        self._put_all({path_of(event.session, "bodies", name): event for name, event in events.items()})

    def body(self, session: str, name: str) -> Event | None:
        stored = self._get(session, "bodies", name)
        return None if stored is None else Event.model_validate_json(stored)

    def bodies(self, session: str) -> set[str]:
        return set(self._names(session, "bodies"))

    def stage(self, event: Event) -> str:
        name = uuid4().hex
        self._put(event.session, "staged", name, event)
        return name

    def staged(self, session: str, name: str) -> bytes | None:
        return self._get(session, "staged", name)

    def unstage(self, session: str, name: str) -> None:
        self._delete(path_of(session, "staged", name))

    def put_input(self, job: ObserverJob | ReflectorJob) -> None:
        if isinstance(job, ObserverJob):
            self.put_entries(job.session, job.entries)
        else:
            self._put(job.session, "generations", str(job.generation), job)

    def put_entries(self, session: str, run: tuple[Entry, ...]) -> None:
        self._put(session, "entries", f"{run[0].seq}-{run[-1].seq}", ArchivedEntries(entries=run))

    def ranges(self, session: str) -> list[range]:
        """The runs of entries that are here, oldest first.

        Runs overlap if a session was restored from a backup, and has used its numbers again. The later one counts.
        """
        written = {}
        for path, time in self._originals(f"{folder_of(session)}/entries"):
            if path.endswith(SUFFIX):
                first, last = path.rpartition("/")[2].removesuffix(SUFFIX).split("-")
                written[range(int(first), int(last) + 1)] = time
        runs: list[range] = []
        for run in sorted(written, key=lambda run: (run.start, -written[run].timestamp())):
            if not runs or runs[-1].stop <= run.start:
                runs.append(run)
            elif written[run] > written[runs[-1]]:
                runs[-1] = run
        return runs

    def entries(self, session: str, run: range) -> tuple[Entry, ...]:
        stored = self._get(session, "entries", f"{run[0]}-{run[-1]}")
        return () if stored is None else ArchivedEntries.model_validate_json(stored).entries

    def generations(self, session: str) -> list[int]:
        return sorted(map(int, self._names(session, "generations")))

    def generation(self, session: str, number: int) -> tuple[Block, ...]:
        stored = self._get(session, "generations", str(number))
        return () if stored is None else ReflectorJob.model_validate_json(stored).blocks

    def put_restoration(self, import_id: str, restoration: Restoration) -> None:
        self._put(restoration.log.session, "imports", import_id, restoration)

    def restoration(self, session: str, import_id: str) -> Restoration | None:
        stored = self._get(session, "imports", import_id)
        return None if stored is None else Restoration.model_validate_json(stored)

    def reuse(self, session: str, generation: int) -> None:
        """Notes that an import will use a forgotten session's numbers again, so that its late jobs do nothing."""
        self.bar(session, IMPORTED, generation, b"")

    def reused_at(self, session: str) -> int:
        return max(self.barred_at(session, IMPORTED), default=0)

    def bar(self, session: str, name: str, generation: int, value: bytes) -> None:
        with self._reaching():
            self._store.put({f"{folder_of(session)}/bars/{name}/{generation}": value})

    def barred_at(self, session: str, name: str) -> list[int]:
        """The generations in which an object was barred."""
        with self._reaching():
            numbers = [path.rpartition("/")[2] for path, _ in self._store.walk(f"{folder_of(session)}/bars/{name}")]
        return [int(number) for number in numbers if number.isdigit()]

    def bars(self, session: str, name: str) -> list[bytes]:
        paths = [f"{folder_of(session)}/bars/{name}/{number}" for number in self.barred_at(session, name)]
        with self._reaching():
            return list(filter(None, map(self._store.get, paths)))

    def discard(self, session: str, kind: str, name: str) -> None:
        self._delete(path_of(session, kind, name))

    def discard_drafts(self, session: str, names: Iterable[str]) -> None:
        """Deletes the unfinished writes of these objects. Each name is `kind/name`."""
        wanted = {f"{folder_of(session)}/{name}{SUFFIX}" for name in names}
        for path, _ in list(self._originals(folder_of(session))):
            if path.rpartition("#")[0] in wanted:
                self._delete(path)

    def sweep(self, session: str, erasure: Erasure) -> None:
        """Deletes what a `forget` covers. Later events stay, since intake may have archived some already."""
        marks = {body_name(origin, 0).removesuffix("-0"): mark for origin, mark in erasure.marks.items()}
        paths = [path for path, _ in self._originals(folder_of(session))]
        is_reused = erasure.generation <= self.reused_at(session)  # After the listing, which then has no import's.
        through = marks[IMPORTED] = 0 if is_reused else erasure.through
        for path in paths:
            _, kind, name = path.rpartition(SUFFIX)[0].split("/")
            origin, _, number = name.rpartition("-")
            last = {"bodies": marks.get(origin, -1), "entries": through, "generations": erasure.generation - 1}
            is_covered = not is_reused if kind == "imports" else int(number) <= last[kind]
            if is_covered:
                self._delete(path)
        with self._reaching():
            for path, _ in list(self._store.walk(f"{folder_of(session)}/bars")):
                if int(path.rpartition("/")[2].partition("#")[0]) < erasure.generation:
                    self._store.delete(path)
        self.after_sweep(session, through + 1)

    def sweep_beyond(self, usage: Usage) -> None:
        """Deletes what a session wrote after the backup that it was restored from. Nobody may write meanwhile."""
        last = {"bodies": usage.version, "entries": usage.last_seq, "generations": usage.generation}
        for path, _ in list(self._originals(folder_of(usage.session))):
            if (kind := path.split("/")[1]) in last and last_number(path) > last[kind]:
                self._delete(path)

    def is_empty(self) -> bool:
        return next(self._originals(None), None) is None

    def expire(self, before: datetime) -> None:
        newest: dict[str, int] = {}
        try:
            for path, written in self._originals(None):
                if written < before:
                    folder = path.rpartition("/")[0]
                    newest[folder] = max(last_number(path), newest.get(folder, 0))
                    self._delete(path)
            # An erasure writes an old run or generation again, which must not lengthen its life.
            for folder in (each for each in newest if not each.endswith("/bodies")):
                for path in [path for path, _ in self._originals(folder) if last_number(path) < newest[folder]]:
                    self._delete(path)
        finally:
            if newest:
                with self._reaching():
                    self._store.put({EXPIRED: _Expiry(time=datetime.now(UTC)).to_json()})
        if newest:
            self.after_expiry()

    def expired_at(self) -> datetime | None:
        with self._reaching():
            stored = self._store.get(EXPIRED)
        return None if stored is None else _Expiry.model_validate_json(stored).time
