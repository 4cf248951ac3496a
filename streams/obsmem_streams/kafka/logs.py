"""A worker's log: one JSON object a line, on standard error, without users' content."""

import logging
import sys
import threading
import traceback
from collections.abc import MutableMapping
from typing import Any

import structlog
from aiokafka.errors import KafkaError

_REPEAT_SECONDS = 10


def configure_logs() -> None:
    stamps: list[Any] = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso"), _without_message]
    render = structlog.processors.JSONRenderer()
    structlog.configure([*stamps, render], logger_factory=structlog.PrintLoggerFactory(sys.stderr))
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(render, foreign_pre_chain=[structlog.stdlib.add_logger_name, *stamps])
    )
    handler.addFilter(_Libraries())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    threading.excepthook = lambda ended: logging.error("a thread failed", exc_info=ended.exc_value)


class _Libraries(logging.Filter):
    """While a broker is down, aiokafka reports each attempt of each client, hundreds of times a second."""

    def __init__(self) -> None:
        self._said_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        place = record.pathname, record.lineno
        if record.created - self._said_at.get(place, 0) < _REPEAT_SECONDS:
            return False
        self._said_at[place] = record.created
        # Exceptions come as arguments too, and asyncio prints a task, with its exception, under its first line.
        if isinstance(record.args, tuple):
            record.args = tuple(map(_unquoted, record.args))
        record.msg, record.args = record.getMessage().partition("\n")[0], None
        return True


def _unquoted(argument: object) -> object:
    may_quote = isinstance(argument, BaseException) and not isinstance(argument, KafkaError | OSError)
    return type(argument).__name__ if may_quote else argument


def _without_message(_: Any, __: str, event: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    """An exception's message may quote the input that caused it, so only its type and place are kept."""
    if info := event.pop("exc_info", None):
        error = info[1] if isinstance(info, tuple) else info if isinstance(info, BaseException) else sys.exception()
        frames = traceback.extract_tb(error.__traceback__ if error else None)
        event["exception"] = type(error).__name__
        event["frames"] = [f"{frame.filename}:{frame.lineno}" for frame in frames[-8:]]
    return event
