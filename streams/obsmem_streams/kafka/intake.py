"""The intake agent: from `events` to `journal`. It stores no state, so a crash only makes it repeat itself."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

import structlog

from obsmem_processors.intake.admit import Admitted
from obsmem_processors.intake.parse import parse_event
from obsmem_schemas.errors import InvalidEvent
from obsmem_schemas.events import Command, Event, Staged
from obsmem_schemas.journal import Arrival
from obsmem_streams import metrics, scrubbing
from obsmem_streams.archive import body_name
from obsmem_streams.kafka.barrier import Barrier
from obsmem_streams.kafka.incoming import Incoming, Parser
from obsmem_streams.kafka.lanes import Lanes
from obsmem_streams.kafka.publisher import Outgoing
from obsmem_streams.kafka.repairs import Batch
from obsmem_streams.kafka.services import Services, until_archived

log = structlog.get_logger()

_TURN_SECONDS = 0.05
_LARGE_AT_ONCE = 4
_Result = TypeVar("_Result")


@dataclass(slots=True)
class _Taken:
    """What one record has become."""

    arrival: Arrival | None = None
    dead_letter: Outgoing | None = None
    bodies: dict[str, Event] = field(default_factory=dict)


class IntakeAgent:
    def __init__(self, services: Services, lanes: Lanes, barrier: Barrier) -> None:
        self._services = services
        self._lanes = lanes
        self._barrier = barrier
        self._parser = Parser(services.settings)
        self._topics = {topic.name: topic for topic in services.topics.inputs}
        self._large = asyncio.Semaphore(_LARGE_AT_ONCE)

    async def handle(self, batch: Batch) -> None:
        """A large event, or a command that must wait, holds up only its own session."""
        place = batch.topic, batch.partition
        parsed = [await self._parser.parse(record) for record in batch.records]
        await self._barrier.hold([each for each in parsed if isinstance(each.content, Command)])
        busy = self._lanes.sessions(place)
        now, aside = [], []
        for each in parsed:
            if each.session and (each.is_slow or each.session in busy):
                busy.add(each.session)
                aside.append((each.session, each))
            else:
                now.append(each)
        await self.take(now)
        for session, each in aside:
            self._lanes.add(place, session, each, self.take)
        await self._lanes.wait_for_room(place)

    async def take(self, parsed: list[Incoming]) -> None:
        """Writes these records to the journal. A crash between any two steps only makes intake repeat them."""
        services = self._services
        taken: list[_Taken] = []
        turn_began = time.monotonic()
        for each in parsed:
            taken.append(await self._take_one(each))
            if time.monotonic() - turn_began > _TURN_SECONDS:
                await asyncio.sleep(0)  # Other partitions get their turn.
                turn_began = time.monotonic()
        # 1. The originals go to the archive first, so that no entry names a body that is not there.
        if bodies := {name: event for each in taken for name, event in each.bodies.items()}:
            await _archiving(scrubbing.put_bodies, services.archive, bodies)
        # 2. Dead letters before the journal, whose marks tell a sender that its record has been dealt with.
        await services.publisher.publish([each.dead_letter for each in taken if each.dead_letter])
        # 3. The journal. If this fails the worker stops, and the records are read again.
        await services.publisher.publish([services.to_journal(each.arrival) for each in taken if each.arrival])
        # 4. Staged events are not needed now, even by a replay.
        for each in parsed:
            if isinstance(each.content, Staged):
                await _archiving(services.archive.unstage, each.content.session, each.content.name)

    async def _take_one(self, incoming: Incoming) -> _Taken:
        record, session, content = incoming.record, incoming.session, incoming.content
        origin, position = f"{record.topic}:{record.partition}", self._topics[record.topic].position(record.offset)
        if isinstance(content, Command):
            await self._barrier.wait(incoming)
        arrive = partial(
            Arrival,
            session=session or "",
            time=datetime.now(UTC),
            origin=origin,
            offset=position,
            thresholds=incoming.thresholds,
            without_model=not self._services.settings.model or None,
        )
        try:
            if isinstance(content, InvalidEvent):
                raise content
            if isinstance(content, Command):
                return _Taken(arrive(command=content))
            body = body_name(origin, position)
            if not incoming.is_slow and isinstance(content, Event):
                admitted: Admitted | None = self._admit(record, content)
            else:
                admitted = await self._admit_large(record, content, body)
        except InvalidEvent as error:
            return _Taken(arrive() if session else None, self._services.to_dead_letters(record, str(error), session))
        if admitted is None:
            return _Taken()
        metrics.count_entry(entry := admitted.entry)
        if not admitted.original:
            return _Taken(arrive(entry=entry))
        return _Taken(arrive(entry=entry.model_copy(update={"body": body})), bodies={body: admitted.original})

    def _admit(self, record: Any, event: Event) -> Admitted:
        sent = datetime.fromtimestamp(min(max(record.timestamp or 0, 0) / 1000 or time.time(), time.time()), UTC)
        try:
            return self._services.intake.admit(event, sent)
        except InvalidEvent:
            raise
        except Exception as error:  # It would fail again on every replay, and block its partition for ever.
            log.exception("intake failed", offset=record.offset)
            raise InvalidEvent(f"intake failed on it with {type(error).__name__}") from None

    async def _admit_large(self, record: Any, content: Event | Staged, body: str) -> Admitted | None:
        """None if it was staged, and an earlier run has taken it."""
        archive = self._services.archive
        async with self._large:
            if isinstance(content, Event):
                return await asyncio.to_thread(self._admit, record, content)
            if (raw := await _archiving(archive.staged, content.session, content.name)) is not None:
                return await asyncio.to_thread(self._admit_staged, record, raw)
            if await _archiving(archive.body, content.session, body) is None:
                raise InvalidEvent("its content is not in the archive; the sender and the workers must share one")
            return None

    def _admit_staged(self, record: Any, raw: bytes) -> Admitted:
        """Admits a staged event. Its body is always archived, since that tells a replay that it was taken."""
        event = parse_event(raw, self._services.settings.max_event_bytes)
        admitted = self._admit(record, event)
        return Admitted(admitted.entry, admitted.original or self._services.intake.redact(event))


async def _archiving(call: Callable[..., _Result], *arguments: Any) -> _Result:
    return await until_archived(lambda: asyncio.to_thread(call, *arguments))
