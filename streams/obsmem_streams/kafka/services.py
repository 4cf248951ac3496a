"""What the roles of one worker share."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

import structlog
from pydantic import ValidationError

from obsmem_processors.intake.admit import Intake
from obsmem_schemas.errors import ObsmemError, Unavailable, explain
from obsmem_schemas.jobs import Job, ObserverJob
from obsmem_schemas.journal import JournalRecord
from obsmem_streams import metrics
from obsmem_streams.archive import Archive
from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.identity import Identities
from obsmem_streams.kafka.publisher import Outgoing, Publisher
from obsmem_streams.kafka.topics import EPOCH_HEADER, Topics
from obsmem_streams.settings import Settings

log = structlog.get_logger()

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Services:
    settings: Settings
    topics: Topics
    cluster: Cluster
    identities: Identities
    publisher: Publisher
    archive: Archive
    intake: Intake

    async def confirm_sources(self) -> None:
        """Raises if what was just read, or is about to be committed, may belong to another topic of the same name."""
        await self.identities.confirm([*self.topics.inputs, self.topics.journal])

    def to_journal(self, record: JournalRecord) -> Outgoing:
        journal = self.topics.journal
        session, headers = record.session, [(EPOCH_HEADER, b"%d" % journal.epoch)]
        return Outgoing(journal.name, journal.partition_of(session), session.encode(), record.to_json(), headers)

    def to_jobs(self, job: Job) -> Outgoing:
        topic = self.topics.observer_jobs if isinstance(job, ObserverJob) else self.topics.reflector_jobs
        return Outgoing(topic.name, topic.partition_of(job.session), job.session.encode(), job.to_json())

    def to_dead_letters(self, record: Any, reason: str, session: str | None = None) -> Outgoing:
        position = f"{record.topic}:{record.partition}:{record.offset}"
        letter = self.intake.dead_letter(record.value or b"", reason, position, session, datetime.now(UTC))
        metrics.DEAD_LETTERS.inc()
        log.warning("dead letter", position=position)
        return Outgoing(self.topics.dead_letters.name, 0, position.encode(), letter.to_json())

    def unreadable(self, record: Any, error: ValidationError) -> Outgoing:
        """A dead letter for an invalid record on an internal topic. Raises if a newer worker wrote the record."""
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            fields = json.loads(record.value)
            if fields["v"] > 1 and fields["type"] and fields["session"]:
                raise ObsmemError(f"{record.topic} holds records of a newer format; upgrade this worker")
        return self.to_dead_letters(record, f"not a record of this topic: {explain(error)}"[:1000])


async def until_archived(attempt: Callable[[], Awaitable[_Result]]) -> _Result:
    """Waits out a failing archive. The backlog stays in Kafka meanwhile."""
    pause_seconds = 0.1
    while True:
        try:
            return await attempt()
        except Unavailable as error:
            metrics.ARCHIVE_FAILURES.inc()
            log.warning("archive failed", cause=str(error), retry_seconds=pause_seconds)
            await asyncio.sleep(pause_seconds)
            pause_seconds = min(2 * pause_seconds, 5)
