"""Sends events in batches, and waits for what they cause."""

from collections.abc import Callable
from contextlib import closing

from obsmem import commands
from obsmem_processors.phrases import counted
from obsmem_schemas.context import Usage
from obsmem_schemas.errors import Timeout
from obsmem_schemas.events import Command, Event
from obsmem_schemas.limits import MIB
from obsmem_streams.backend import Backend

BATCH_EVENTS = 500
BATCH_BYTES = 4 * MIB


class Delivery:
    def __init__(self, backend: Backend, report: Callable[[str], None]) -> None:
        self._backend = backend
        self._report = report
        self._batch: list[Event] = []
        self._batch_bytes = self._sent_bytes = 0
        self.sent = 0
        self.before: dict[str, Usage] = {}
        """Each session as it was before its first event."""

    def include(self, session: str) -> None:
        if session not in self.before:
            self.before[session] = self._backend.usage(session, commands.READ_SECONDS)

    def add(self, event: Event, size_bytes: int) -> None:
        self.include(event.session)
        if len(self._batch) == BATCH_EVENTS or self._batch_bytes + size_bytes > BATCH_BYTES:
            self.send()
        self._batch.append(event)
        self._batch_bytes += size_bytes

    def send(self) -> None:
        if self._batch:
            self._backend.send(self._batch)
            self.sent += len(self._batch)
            self._sent_bytes += self._batch_bytes
            self._batch, self._batch_bytes = [], 0
            self._report(f"Sent {counted(self.sent, 'event')}, {self._sent_bytes / 1e6:,.1f} MB")

    def flush(self) -> None:
        self._backend.send([Command(session=session, action="flush") for session in self.before])

    def settle(self, patience_seconds: float) -> list[Usage]:
        """Waits for as long as the sessions keep changing. Raises `Timeout` once they have stood still."""
        settled: list[Usage] = []
        with closing(self._backend.watch(None)) as changes:
            next(changes)

            def report(usage: Usage) -> None:
                jobs = counted(usage.pending_jobs, "job")
                self._report(f"Waiting for {jobs} of session {len(settled) + 1:,} of {len(self.before):,}")

            sessions = list(self.before)
            while len(settled) < len(sessions):
                try:
                    settled.append(commands.settle(self._backend, sessions[len(settled)], patience_seconds, report))
                except Timeout:
                    if not any(usage.session in self.before for usage in next(changes)):
                        raise
                    self._report("The workers are taking the events")
        return settled
