"""obsmem's own log, which never holds users' content."""

import logging
import sys
import traceback
from collections.abc import MutableMapping
from typing import Any

_wants_json = False


def logger() -> Any:
    """For code that may run in someone else's program, on whose standard output a bare structlog would print."""
    import structlog  # Slow to load, and most commands log nothing.

    if _wants_json and not structlog.is_configured():
        log_as_json()
    if structlog.is_configured():
        return structlog.get_logger()
    renderer = structlog.processors.LogfmtRenderer(key_order=["event"])
    return structlog.wrap_logger(logging.getLogger("obsmem"), [renderer], structlog.stdlib.BoundLogger)


def _without_message(_: Any, __: str, event: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    """An exception's message may quote the input that caused it, so only its type and place are kept."""
    if info := event.pop("exc_info", None):
        error = info[1] if isinstance(info, tuple) else info if isinstance(info, BaseException) else sys.exception()
        frames = traceback.extract_tb(error.__traceback__ if error else None)
        event["exception"] = type(error).__name__
        event["frames"] = [f"{frame.filename}:{frame.lineno}" for frame in frames[-8:]]
    return event


def stamps() -> list[Any]:
    import structlog

    return [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso"), _without_message]


def log_as_json_when_needed() -> None:
    global _wants_json
    _wants_json = True


def log_as_json() -> None:
    """One object a line on standard error, for processes that are obsmem's own."""
    import structlog

    structlog.configure(
        processors=[*stamps(), structlog.processors.JSONRenderer()],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
