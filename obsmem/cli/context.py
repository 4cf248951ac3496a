"""`obsmem context`."""

from collections.abc import Iterator
from contextlib import closing
from typing import Annotated

import typer

from obsmem.cli.options import LOCATION, SessionArgument, opened, reading, with_settings
from obsmem.cli.output import complain, no_session, print_json
from obsmem.commands import READ_SECONDS
from obsmem.context import Context, Format, view_of
from obsmem_processors.rendering import text
from obsmem_schemas.context import Snapshot
from obsmem_streams.backend import SessionReader
from obsmem_streams.settings import Settings

_REWRITTEN = "\n=== The context was rewritten ===\n\n"


@with_settings(*LOCATION)
def context(
    settings: Settings,
    session: SessionArgument,
    format: Annotated[Format, typer.Option(help="Text, obsmem's JSON, or a provider's messages.")] = "text",
    follow: Annotated[bool, typer.Option("--follow", help="Go on printing changes; JSON takes a line each.")] = False,
    thread: Annotated[str | None, typer.Option(metavar="T", help="Show only this thread's tail.")] = None,
    max_tokens: Annotated[int | None, typer.Option(metavar="N", min=1, help="Keep to this size.")] = None,
    note: Annotated[bool, typer.Option("--note", help="End with today's date and the current task.")] = False,
) -> None:
    """Print a session's context, as an agent gets it."""
    shown = ""
    with opened(settings) if follow else reading(settings) as backend:
        for snapshot in _snapshots(backend, session, follow):
            if not (note or max_tokens or format == "json"):
                # What is open serves only the note, and bringing it up to date would load the Observer.
                snapshot = snapshot.model_copy(update={"log": snapshot.log.model_copy(update={"state": ()})})
            current = Context(snapshot, thread=thread, max_tokens=max_tokens)
            if format != "text":
                print_json(current.render(format, note=note), one_line=follow)
                continue
            whole = text.render(view_of(current, note))
            whole += "\n" if whole else ""
            print(whole.removeprefix(shown) if whole.startswith(shown) else _REWRITTEN + whole, end="", flush=True)
            shown = whole


def _snapshots(backend: SessionReader, session: str, follow: bool) -> Iterator[Snapshot]:
    with closing(backend.watch(session)) as changes:
        if follow:
            next(changes)  # Listens first, so that no change falls between.
        snapshot = backend.snapshot(session, READ_SECONDS)
        if not snapshot.usage.events:
            complain(no_session(session))
        yield snapshot
        if follow:
            yield from (backend.snapshot(session, READ_SECONDS) for changed in changes if changed)
