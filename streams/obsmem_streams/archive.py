"""The complete redacted originals, compressed, in a folder or an object store.

<session hash>/bodies/<origin>-<offset>   an event that its entry does not hold whole
<session hash>/entries/<first>-<last>     the entries of an observer job; these names are recall's index
<session hash>/generations/<number>       a log that a reflection replaced
<session hash>/staged/<random>            an event on its way to intake, too large for Kafka
<session hash>/imports/<id>               the state of a session that is being imported
<session hash>/bars/<object>/<generation> what an erasure took out of an object; `scrubbing` explains them
tokens/<name>                             a tenant's limits, and the hash of its token
expired                                   when originals last expired, which tells an index to look for them
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from uuid import uuid4

import cramjam

from obsmem_schemas.base import Record
from obsmem_schemas.context import Usage
from obsmem_schemas.entries import ArchivedEntries, Entry
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.events import Event
from obsmem_schemas.jobs import Erasure, ObserverJob, ReflectorJob
from obsmem_schemas.observations import Block
from obsmem_schemas.transfer import Restoration
from obsmem_streams.objects import open_objects
from obsmem_streams.settings import Settings

_SUFFIX = ".json.zst"
_EXPIRED = "expired"
_IMPORTED = "imported"
# A staged event is not an original yet: intake still needs it. What else is under the prefix is not ours.
_ORIGINAL = re.compile(r"[0-9a-f]{32}/(bodies|entries|generations|imports)/[^/]+\.json\.zst(#[0-9]+)?")


class _Expiry(Record):
    time: datetime


class Archive:
    """Its methods block, and raise `Unavailable` when the store fails."""

    def __init__(self, settings: Settings, deployment: str) -> None:
        """By default each deployment has a folder of its own, since each numbers its entries from 1."""
        self.location = settings.archive or str(settings.data_dir / "archives" / deployment)
        self.after_sweep: Callable[[str, int | None], None] = lambda session, first_kept: None
        self.after_expiry: Callable[[], None] = lambda: None
        with self._reaching():
            self._store = open_objects(self.location)

    def probe(self) -> None:
        """Does once each thing that obsmem needs to be allowed."""
        path = f"probe/{uuid4().hex}"
        with self._reaching():
            self._store.put(path, b"probe")
            try:
                if self._store.get(path) != b"probe" or path not in dict(self._store.walk("probe")):
                    raise OSError("what was written could not be found again")
            finally:
                self._store.delete(path)

    def put_body(self, name: str, event: Event) -> None:
        self._put(event.session, "bodies", name, event)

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
        self._delete(_path(session, "staged", name))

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
        for path, time in self._originals(f"{_folder_of(session)}/entries"):
            if path.endswith(_SUFFIX):
                first, last = path.rpartition("/")[2].removesuffix(_SUFFIX).split("-")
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
        """Says that an import is about to use a forgotten session's numbers again, so that late jobs keep off."""
        self.bar(session, _IMPORTED, generation, b"")

    def reused_at(self, session: str) -> int:
        return max(self.barred_at(session, _IMPORTED), default=0)

    def bar(self, session: str, name: str, generation: int, value: bytes) -> None:
        with self._reaching():
            self._store.put(f"{_folder_of(session)}/bars/{name}/{generation}", value)

    def barred_at(self, session: str, name: str) -> list[int]:
        """The generations in which an object was barred."""
        with self._reaching():
            numbers = [path.rpartition("/")[2] for path, _ in self._store.walk(f"{_folder_of(session)}/bars/{name}")]
        return [int(number) for number in numbers if number.isdigit()]

    def bars(self, session: str, name: str) -> list[bytes]:
        paths = [f"{_folder_of(session)}/bars/{name}/{number}" for number in self.barred_at(session, name)]
        with self._reaching():
            return list(filter(None, map(self._store.get, paths)))

    def discard(self, session: str, kind: str, name: str) -> None:
        self._delete(_path(session, kind, name))

    def discard_drafts(self, session: str, names: Iterable[str]) -> None:
        """What killed writers left of these objects, each named as `kind/name`."""
        wanted = {f"{_folder_of(session)}/{name}{_SUFFIX}" for name in names}
        for path, _ in list(self._originals(_folder_of(session))):
            if path.rpartition("#")[0] in wanted:
                self._delete(path)

    def sweep(self, session: str, erasure: Erasure) -> None:
        """Spares what came after the erasure: intake may already have archived later events."""
        marks = {body_name(origin, 0).removesuffix("-0"): mark for origin, mark in erasure.marks.items()}
        paths = [path for path, _ in self._originals(_folder_of(session))]
        is_reused = erasure.generation <= self.reused_at(session)  # After the listing, which then has no import's.
        through = marks[_IMPORTED] = 0 if is_reused else erasure.through
        for path in paths:
            _, kind, name = path.rpartition(_SUFFIX)[0].split("/")
            origin, _, number = name.rpartition("-")
            last = {"bodies": marks.get(origin, -1), "entries": through, "generations": erasure.generation - 1}
            if not is_reused if kind == "imports" else int(number) <= last[kind]:
                self._delete(path)
        with self._reaching():
            for path, _ in list(self._store.walk(f"{_folder_of(session)}/bars")):
                if int(path.rpartition("/")[2].partition("#")[0]) < erasure.generation:
                    self._store.delete(path)
        self.after_sweep(session, through + 1)

    def sweep_beyond(self, usage: Usage) -> None:
        """Deletes what a session wrote after the backup that it was restored from. Nobody may write meanwhile."""
        last = {"bodies": usage.version, "entries": usage.last_seq, "generations": usage.generation}
        for path, _ in list(self._originals(_folder_of(usage.session))):
            if (kind := path.split("/")[1]) in last and _number(path) > last[kind]:
                self._delete(path)

    def is_empty(self) -> bool:
        return next(self._originals(None), None) is None

    def expire(self, before: datetime) -> None:
        newest: dict[str, int] = {}
        try:
            for path, written in self._originals(None):
                if written < before:
                    folder = path.rpartition("/")[0]
                    newest[folder] = max(_number(path), newest.get(folder, 0))
                    self._delete(path)
            # An erasure writes an old run or generation again, which must not lengthen its life.
            for folder in (each for each in newest if not each.endswith("/bodies")):
                for path in [path for path, _ in self._originals(folder) if _number(path) < newest[folder]]:
                    self._delete(path)
        finally:
            if newest:
                with self._reaching():
                    self._store.put(_EXPIRED, _Expiry(time=datetime.now(UTC)).to_json())
        if newest:
            self.after_expiry()

    def expired_at(self) -> datetime | None:
        with self._reaching():
            stored = self._store.get(_EXPIRED)
        return None if stored is None else _Expiry.model_validate_json(stored).time

    def _originals(self, folder: str | None) -> Iterator[tuple[str, datetime]]:
        """The path of each, in one session's folder or in all, and when it was written."""
        with self._reaching():
            yield from (each for each in self._store.walk(folder) if _ORIGINAL.fullmatch(each[0]))

    def _put(self, session: str, kind: str, name: str, record: Record) -> None:
        with self._reaching():
            self._store.put(_path(session, kind, name), bytes(cramjam.zstd.compress(record.to_json(), level=1)))

    def _get(self, session: str, kind: str, name: str) -> bytes | None:
        with self._reaching():
            stored = self._store.get(_path(session, kind, name))
            return None if stored is None else bytes(cramjam.zstd.decompress(stored))

    def _names(self, session: str, kind: str) -> list[str]:
        with self._reaching():
            paths = [path for path, _ in self._store.walk(f"{_folder_of(session)}/{kind}")]
        return [path.rpartition("/")[2].removesuffix(_SUFFIX) for path in paths if path.endswith(_SUFFIX)]

    def _delete(self, path: str) -> None:
        with self._reaching():
            self._store.delete(path)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (OSError, cramjam.DecompressionError) as error:
            cause = str(error).partition("\n")[0]
            raise Unavailable(f"the archive at {self.location} failed: {cause}") from error


def body_name(origin: str, offset: int) -> str:
    """The same on a replay, and comparable with a session's marks."""
    return f"{origin.replace(':', '-')}-{offset}"


def imported_body(seq: int) -> str:
    return f"{_IMPORTED}-{seq}"


def _folder_of(session: str) -> str:
    # A hash, so that no session name can reach outside its folder or clash on a case-blind disk.
    return sha256(session.encode()).hexdigest()[:32]


def _number(path: str) -> int:
    """The last in an original's name."""
    return int(found[1]) if (found := re.search(r"([0-9]+)\.json", path)) else 0


def _path(session: str, kind: str, name: str) -> str:
    return f"{_folder_of(session)}/{kind}/{name}{_SUFFIX}"
