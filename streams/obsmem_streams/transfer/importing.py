"""Brings the sessions of an export file into a deployment. `session/restoring.py` has the sessions' side."""

import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import IO, Literal, Protocol
from uuid import uuid4

from obsmem_processors.phrases import first_few
from obsmem_schemas.context import Imported, Snapshot, Usage
from obsmem_schemas.errors import Conflict, Forbidden, Timeout, Unavailable
from obsmem_schemas.events import Command, Reservation
from obsmem_schemas.transfer import ExportedSession, ImportRequest, Transferred
from obsmem_streams.archive import Archive
from obsmem_streams.settings import Settings
from obsmem_streams.transfer.checking import Checked, check
from obsmem_streams.transfer.file import decode, line_bytes
from obsmem_streams.transfer.unpacking import Unpacker

_POLL_SECONDS = 0.02
_MOST_NAMED = 5


class Target(Protocol):
    def send(self, records: Sequence[Command]) -> None: ...

    def snapshot(self, session: str, timeout: float) -> Snapshot: ...

    def usage(self, session: str, timeout: float) -> Usage: ...


class Importer:
    def __init__(self, settings: Settings, target: Target, archive: Archive, timeout: float) -> None:
        self._settings, self._target, self._archive, self._timeout = settings, target, archive, timeout
        self._line_bytes = line_bytes(settings.max_event_bytes)
        self._id = uuid4().hex

    def run(self, file: IO[bytes], request: ImportRequest) -> list[Transferred]:
        """Checks the whole file, then reads it again to import it."""
        replace, within = request.replace, request.within
        # 1. Read all of it, and refuse it before anything has changed.
        sessions = check(file, self._line_bytes)
        names = [each.summary.session for each in sessions]
        if outside := [name for name in names if not fnmatchcase(name, within)]:
            raise Forbidden(f"the token opens only the sessions {within}, and the file has {_listed(outside)}")
        if not replace and (taken := [name for name in names if self._target.usage(name, self._timeout).events]):
            raise Conflict(
                f"nothing was imported, since {_listed(taken)} already exist{'s' * (len(taken) == 1)}; "
                "to erase and replace, import with --replace (replace=True in Python, replace=true over HTTP)"
            )
        # 2. Reserve the names, and wait until the archive has been swept of what they held.
        self._target.send([self._command("reserve", each, replace) for each in sessions])
        first_generations = {each.summary.session: self._reserved(each) for each in sessions}
        # 3. Fill the archive. No reader sees that yet.
        file.seek(0)
        self._unpack(file, first_generations)
        # 4. Each session appears whole, in one step.
        self._target.send([self._command("restore", each, replace) for each in sessions])
        finished = Imported(id=self._id, finished=True)
        if failed := [name for name in names if self._target.snapshot(name, self._timeout).log.imported != finished]:
            raise Unavailable(
                f"{_listed(failed)} could not be imported, though any others were: something else wrote to it "
                "meanwhile, or the workers use another archive"
            )
        return [each.summary for each in sessions]

    def _command(self, action: Literal["reserve", "restore"], session: Checked, replace: bool) -> Command:
        numbers = {"last_seq": session.last_seq, "generation": session.generation, "version": session.version}
        reservation = Reservation(id=self._id, replace=replace, **numbers)
        return Command(session=session.summary.session, action=action, reservation=reservation)

    def _reserved(self, session: Checked) -> int:
        name, deadline = session.summary.session, time.monotonic() + self._timeout
        while True:
            snapshot = self._target.snapshot(name, self._timeout)
            if snapshot.usage.events or snapshot.log.imported != Imported(id=self._id):
                raise Conflict(
                    f"nothing was imported, since something else is writing to {name!r}; "
                    "any sessions that were to be replaced are erased already"
                )
            if not snapshot.usage.pending_jobs:
                return snapshot.log.generation - session.generation
            if time.monotonic() > deadline:
                raise Timeout(f"{name!r} was not emptied within {self._timeout:g} s; is a jobs worker running?")
            time.sleep(_POLL_SECONDS)

    def _unpack(self, file: IO[bytes], first_generations: dict[str, int]) -> None:
        unpacker: Unpacker | None = None
        for line in decode(file, self._line_bytes):
            if isinstance(line, ExportedSession):
                if unpacker:
                    unpacker.stage(self._id)
                unpacker = Unpacker(self._settings, self._archive, line, first_generations[line.log.session])
            elif unpacker:
                unpacker.take(line)
        if unpacker:
            unpacker.stage(self._id)


def _listed(names: list[str]) -> str:
    return first_few([*map(repr, names)], _MOST_NAMED)
