"""Reads a producer's record far enough to know its session, and whether it will be slow."""

import asyncio
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from aiokafka import TopicPartition
from pydantic import TypeAdapter, ValidationError

from obsmem_processors.intake.parse import parse_event
from obsmem_processors.intake.plain import parse_plain
from obsmem_schemas.errors import InvalidEvent, explain
from obsmem_schemas.events import Command, Event, Staged
from obsmem_schemas.limits import MIB, NAME_CHARS
from obsmem_schemas.thresholds import Thresholds
from obsmem_streams.kafka.topics import AFTER_HEADER, THRESHOLDS_HEADER, TYPE_HEADER
from obsmem_streams.settings import Settings

_LARGE_BYTES = MIB // 2
_OFFSETS = TypeAdapter(list[int])


@dataclass(slots=True)
class Incoming:
    record: Any
    session: str | None
    thresholds: Thresholds
    content: Event | Staged | Command | InvalidEvent
    is_slow: bool = False
    awaited: dict[TopicPartition, int] = field(default_factory=dict)
    """A command waits for its session's records before these offsets."""


class Parser:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._thresholds = settings.thresholds
        self._with_header = lru_cache(maxsize=64)(partial(_with_header, self._thresholds))

    async def parse(self, record: Any) -> Incoming:
        is_large = len(record.value or b"") > _LARGE_BYTES
        return await asyncio.to_thread(self._parse, record) if is_large else self._parse(record)

    def _parse(self, record: Any) -> Incoming:
        headers, raw = dict(record.headers), record.value or b""
        try:
            thresholds = self._with_header(headers.get(THRESHOLDS_HEADER))
            if headers.get(TYPE_HEADER) == b"command":
                command, ends = (
                    Command.model_validate_json(raw),
                    _OFFSETS.validate_json(headers.get(AFTER_HEADER) or "[]"),
                )
                awaited = {TopicPartition(record.topic, partition): end for partition, end in enumerate(ends)}
                return Incoming(record, command.session, thresholds, command, awaited=awaited)
            if headers.get(TYPE_HEADER) == b"staged":
                staged = Staged.model_validate_json(raw)
                return Incoming(record, staged.session, thresholds, staged, is_slow=True)
            event = self._event(record, raw)
            return Incoming(
                record, event.session, thresholds, event, is_slow=len(raw) > _LARGE_BYTES or bool(event.file)
            )
        except (InvalidEvent, ValidationError) as error:
            reason = explain(error) if isinstance(error, ValidationError) else str(error)
            return Incoming(record, _session_in_key(record.key), self._thresholds, InvalidEvent(reason))

    def _event(self, record: Any, raw: bytes) -> Event:
        settings = self._settings
        if record.topic != settings.plain_topic:
            return parse_event(raw, settings.max_event_bytes)
        key = _session_in_key(record.key)
        return parse_plain(raw, key, settings.plain_session_field, record.topic, settings.max_event_bytes)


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
