"""Reads a session's entries and earlier logs, for the job that traces an erasure."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Protocol

from obsmem_processors.observer.notes import observable
from obsmem_processors.observer.sorting import Sorted, sort_entries
from obsmem_processors.tokens import AMPLE_TOKENS
from obsmem_schemas.entries import Entry
from obsmem_schemas.erasure import TraceJob
from obsmem_schemas.events import Event
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Block

_CACHED_RUNS = 16


class Originals(Protocol):
    """The archive. What has expired is simply not there."""

    def ranges(self, session: str) -> list[range]: ...

    def entries(self, session: str, run: range) -> tuple[Entry, ...]: ...

    def bodies(self, session: str) -> set[str]: ...

    def body(self, session: str, name: str) -> Event | None: ...

    def generations(self, session: str) -> list[int]: ...

    def generation(self, session: str, number: int) -> tuple[Block, ...]: ...


class SessionPast:
    """Holds a few runs in memory at a time, however long the session is."""

    def __init__(self, job: TraceJob, originals: Originals) -> None:
        self.job = job
        self.originals = originals
        self.runs = [run for run in originals.ranges(job.session) if job.first <= run[0] <= job.observed_through]
        self.run = lru_cache(_CACHED_RUNS)(self._read)

    def entries(self) -> Iterator[Entry]:
        """Oldest first."""
        for run in self.runs:
            yield from self.run(run)
        yield from self.job.unsent

    def runs_within(self, first: int, last: int) -> list[range]:
        ends = (
            bisect_left(self.runs, first, key=lambda run: run[-1]),
            bisect_left(self.runs, last + 1, key=lambda run: run[0]),
        )
        return self.runs[ends[0] : ends[1]]

    def observed(self, first: int, last: int) -> Iterator[Entry]:
        for run in self.runs_within(first, last):
            yield from self.run(run)[max(first - run[0], 0) : last + 1 - run[0]]

    def body(self, entry: Entry) -> Event | None:
        return self.originals.body(self.job.session, entry.body) if entry.body else None

    def earlier_logs(self) -> Iterator[Block]:
        for number in self.originals.generations(self.job.session):
            yield from self.originals.generation(self.job.session, number)

    def as_job(self, entries: Sequence[Entry]) -> ObserverJob:
        return ObserverJob(
            session=self.job.session, time=self.job.time, entries=tuple(entries), max_tokens=AMPLE_TOKENS
        )

    def sorted(self, entries: Sequence[Entry]) -> Sorted:
        """The entries, sorted and paired with their calls as the Observer does it."""
        return sort_entries(
            [each for each in observable(self.as_job(entries)).entries if each.role != "system"] if entries else []
        )

    def _read(self, run: range) -> tuple[Entry, ...]:
        return self.originals.entries(self.job.session, run)
