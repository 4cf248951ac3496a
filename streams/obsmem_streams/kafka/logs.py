"""A worker's log: one JSON object a line, on standard error, without users' content."""

import logging
import sys
import threading

import structlog
from aiokafka.errors import KafkaError

from obsmem_streams.logger import log_as_json, stamps

_REPEAT_SECONDS = 10


def configure_logs() -> None:
    log_as_json()
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            structlog.processors.JSONRenderer(), foreign_pre_chain=[structlog.stdlib.add_logger_name, *stamps()]
        )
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
