"""The commands about what is current: `remember` and `state`."""

from typing import Annotated

import typer

from obsmem import commands
from obsmem.cli.options import LOCATION, SessionArgument, opened, reading, with_settings
from obsmem.cli.output import complain, no_session, print_json, printable
from obsmem.context import Context
from obsmem_processors.rendering import wording
from obsmem_streams.settings import Settings


@with_settings(*LOCATION)
def remember(
    settings: Settings,
    session: SessionArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT", show_default=False)],
    replaces: Annotated[str | None, typer.Option(metavar="ID", help="An observation's id, or '#12'.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="ISO 8601, or a duration such as 2h.")] = None,
) -> None:
    """Keep a note, word for word."""
    with opened(settings) as backend:
        commands.remember(backend, session, text, replaces, until, "user")
    print("Noted.")


@with_settings(*LOCATION)
def state(
    settings: Settings,
    session: SessionArgument,
    as_json: Annotated[bool, typer.Option("--json", help="As a list of objects.")] = False,
) -> None:
    """List what is open now: firing alerts, looks that showed trouble, and orders in force."""
    with reading(settings) as backend:
        snapshot = backend.snapshot(session, commands.READ_SECONDS)
    subjects = Context(snapshot).state
    if not snapshot.usage.events:
        complain(no_session(session))
    if as_json:
        print_json([each.model_dump(mode="json", exclude_none=True) for each in subjects])
    elif snapshot.usage.events:
        print("\n".join(printable(wording.open_line(each)) for each in subjects) or "Nothing is open.")
