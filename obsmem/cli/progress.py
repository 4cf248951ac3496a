"""Shows on standard error that a long command is getting on."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from obsmem.cli.output import say

_LINE_SECONDS = 5
_BAR_CHARS = 24


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """One live line on a terminal. Elsewhere a plain line every few seconds."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("dots")
        with Live(spinner, console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=False):
            yield lambda status: spinner.update(text=Text(status))
        return
    said_at = time.monotonic()

    def report(status: str) -> None:
        nonlocal said_at
        if time.monotonic() - said_at >= _LINE_SECONDS:
            said_at = time.monotonic()
            say(status)

    yield report


def bar(done: int, total: int) -> str:
    filled = _BAR_CHARS * done // max(total, 1)
    return f"[{'#' * filled}{'.' * (_BAR_CHARS - filled)}] {done:,} of {total:,}"
