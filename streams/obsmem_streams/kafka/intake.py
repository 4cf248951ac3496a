"""The intake agent: from `events` to `journal`. It keeps no state, so a crash only makes it repeat itself."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import Any, TypeVar

import structlog
from pydantic import ValidationError

from obsmem_processors.intake.admit import Admitted
from obsmem_processors.intake.parse import parse_event
from obsmem_processors.intake.plain import parse_plain
from obsmem_schemas.errors import InvalidEvent, explain
from obsmem_schemas.events import Command, Event, Staged
from obsmem_schemas.journal import Arrival
from obsmem_schemas.limits import MIB, NAME_CHARS
from obsmem_schemas.thresholds import Thresholds
from obsmem_streams import metrics
from obsmem_streams.archive import body_name
from obsmem_streams.kafka.publisher import Outgoing
from obsmem_streams.kafka.repairs import Batch
from obsmem_streams.kafka.services import Services, until_archived
from obsmem_streams.kafka.topics import THRESHOLDS_HEADER, TYPE_HEADER

log = structlog.get_logger()

_THREAD_BYTES = MIB // 2
_TURN_SECONDS = 0.05
_Result = TypeVar("_Result")


@dataclass(slots=True)
class _Taken:
    """What one record has become."""

    arrival: Arrival | None = None
    dead_letter: Outgoing | None = None
    original: Event | None = None
    staged: Staged | None = None


class IntakeAgent:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._thresholds = services.settings.thresholds
        self._with_header = lru_cache(maxsize=64)(partial(_with_header, self._thresholds))

    async def handle(self, batch: Batch) -> None:
        services, archive = self._services, self._services.archive
        taken: list[_Taken] = []
        turn_began = time.monotonic()
        for record in batch.records:
            taken.append(each := await self._take(record))
            # 1. The original first, so that no entry names a body that is not there.
            if each.original and each.arrival and each.arrival.entry and each.arrival.entry.body:
                await _archiving(archive.put_body, each.arrival.entry.body, each.original)
                each.original = None
            if time.monotonic() - turn_began > _TURN_SECONDS:
                await asyncio.sleep(0)  # Other partitions get their turn.
                turn_began = time.monotonic()
        # 2. Dead letters before the journal, whose marks tell a sender that its record has been dealt with.
        await services.publisher.publish([each.dead_letter for each in taken if each.dead_letter])
        # 3. The journal. If this fails the worker stops, and the batch is read again.
        await services.publisher.publish([services.to_journal(each.arrival) for each in taken if each.arrival])
        # 4. Staged events are not needed now, even by a replay.
        for each in taken:
            if each.staged:
                await _archiving(archive.unstage, each.staged.session, each.staged.name)

    async def _take(self, record: Any) -> _Taken:
        headers = dict(record.headers)
        taken = _Taken()
        arrive = partial(
            Arrival, time=datetime.now(UTC), origin=f"{record.topic}:{record.partition}", offset=record.offset
        )
        thresholds, raw = self._thresholds, record.value or b""
        try:
            thresholds = self._with_header(headers.get(THRESHOLDS_HEADER))
            if headers.get(TYPE_HEADER) == b"command":
                command = Command.model_validate_json(raw)
                return _Taken(arrive(session=command.session, thresholds=thresholds, command=command))
            body = body_name(f"{record.topic}:{record.partition}", record.offset)
            if headers.get(TYPE_HEADER) == b"staged":
                taken.staged = Staged.model_validate_json(raw)
                if (staged := await self._staged(taken.staged, body)) is None:
                    return _Taken()
                raw = staged
            admit = partial(self._admit, record, raw)
            event, admitted = await asyncio.to_thread(admit) if len(raw) > _THREAD_BYTES else admit()
        except (InvalidEvent, ValidationError) as error:
            reason = explain(error) if isinstance(error, ValidationError) else str(error)
            session = _session_in_key(record.key)
            return _Taken(
                arrive(session=session, thresholds=thresholds) if session else None,
                self._services.to_dead_letters(record, reason, session),
            )
        # A staged event is always archived: its body is how a replay knows that it was taken.
        taken.original = admitted.original or (self._services.intake.redact(event) if taken.staged else None)
        entry = admitted.entry.model_copy(update={"body": body}) if taken.original else admitted.entry
        taken.arrival = arrive(session=event.session, thresholds=thresholds, entry=entry)
        metrics.count_entry(entry)
        return taken

    def _admit(self, record: Any, raw: bytes) -> tuple[Event, Admitted]:
        settings = self._services.settings
        if record.topic == settings.plain_topic:
            event = parse_plain(
                raw, _session_in_key(record.key), settings.plain_session_field, record.topic, settings.max_event_bytes
            )
        else:
            event = parse_event(raw, settings.max_event_bytes)
        sent = datetime.fromtimestamp(min(max(record.timestamp or 0, 0) / 1000 or time.time(), time.time()), UTC)
        try:
            return event, self._services.intake.admit(event, sent)
        except Exception as error:  # It would fail again on every replay, and block its partition for ever.
            log.exception("intake failed", offset=record.offset)
            raise InvalidEvent(f"intake failed on it with {type(error).__name__}") from None

    async def _staged(self, staged: Staged, body: str) -> bytes | None:
        """None if an earlier run has taken it."""
        archive = self._services.archive
        raw = await _archiving(archive.staged, staged.session, staged.name)
        if raw is None and await _archiving(archive.body, staged.session, body) is None:
            raise InvalidEvent("its content is not in the archive; the sender and the workers must share one")
        return raw


async def _archiving(call: Callable[..., _Result], *arguments: Any) -> _Result:
    return await until_archived(lambda: asyncio.to_thread(call, *arguments))


def _session_in_key(key: bytes | None) -> str | None:
    session = (key or b"").decode(errors="replace")
    return session if 0 < len(session) <= NAME_CHARS else None


def _with_header(own: Thresholds, header: bytes | None) -> Thresholds:
    """What a sender has set wins over the worker's settings."""
    if header is None:
        return own
    given = Thresholds.model_validate_json(header).model_dump(exclude_unset=True)
    if "observe_tokens" in given:
        given.setdefault("keep_tokens", None)  # The worker's may not fit it.
    return Thresholds(**own.model_dump() | given)
