"""obsmem's own log, which never holds users' content."""

import logging
import sys
import traceback
from collections.abc import MutableMapping
from typing import Any

import structlog

_standard = structlog.wrap_logger(
    logging.getLogger("obsmem"),
    processors=[structlog.processors.LogfmtRenderer(key_order=["event"])],
    wrapper_class=structlog.stdlib.BoundLogger,
)


def logger() -> Any:
    """For code that may run in someone else's program, on whose standard output a bare structlog would print."""
    return structlog.get_logger() if structlog.is_configured() else _standard


def _without_message(_: Any, __: str, event: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    """An exception's message may quote the input that caused it, so only its type and place are kept."""
    if info := event.pop("exc_info", None):
        error = info[1] if isinstance(info, tuple) else info if isinstance(info, BaseException) else sys.exception()
        frames = traceback.extract_tb(error.__traceback__ if error else None)
        event["exception"] = type(error).__name__
        event["frames"] = [f"{frame.filename}:{frame.lineno}" for frame in frames[-8:]]
    return event


STAMPS: list[Any] = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso"), _without_message]


def log_as_json() -> None:
    """One object a line on standard error, for processes that are obsmem's own."""
    structlog.configure(
        processors=[*STAMPS, structlog.processors.JSONRenderer()],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
