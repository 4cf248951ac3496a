"""A worker's log: one JSON object a line, on standard error, without users' content."""

import logging
import sys
import traceback
from collections.abc import MutableMapping
from typing import Any

import structlog


def configure_logs() -> None:
    stamps: list[Any] = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso"), _without_message]
    render = structlog.processors.JSONRenderer()
    structlog.configure([*stamps, render], logger_factory=structlog.PrintLoggerFactory(sys.stderr))
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(render, foreign_pre_chain=[structlog.stdlib.add_logger_name, *stamps])
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)


def _without_message(_: Any, __: str, event: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    """An exception's message may quote the input that caused it, so only its type and place are kept."""
    if info := event.pop("exc_info", None):
        error = info[1] if isinstance(info, tuple) else info if isinstance(info, BaseException) else sys.exception()
        frames = traceback.extract_tb(error.__traceback__ if error else None)
        event["exception"] = type(error).__name__
        event["frames"] = [f"{frame.filename}:{frame.lineno}" for frame in frames[-8:]]
    return event
