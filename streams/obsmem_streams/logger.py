"""The log of code that may run inside someone else's program."""

import logging
from typing import Any

import structlog

_standard = structlog.wrap_logger(
    logging.getLogger("obsmem"),
    processors=[structlog.processors.LogfmtRenderer(key_order=["event"])],
    wrapper_class=structlog.stdlib.BoundLogger,
)


def logger() -> Any:
    """Unconfigured, structlog prints on the host's standard output. `logging` sends warnings to standard error."""
    return structlog.get_logger() if structlog.is_configured() else _standard
