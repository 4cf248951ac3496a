"""The commands that change what a session remembers."""

import sys
from typing import Annotated, Literal

import typer

from obsmem import commands
from obsmem.cli.options import LOCATION, SessionArgument, opened, with_settings
from obsmem.cli.output import complain, counted, no_session
from obsmem_schemas.errors import InvalidRequest, NotFound
from obsmem_streams.settings import Settings

_Id = Annotated[str, typer.Argument(metavar="ID", help="As 'obsmem observations' lists it.", show_default=False)]


@with_settings(*LOCATION)
def strike(settings: Settings, session: SessionArgument, observation: _Id) -> None:
    """Take a wrong observation out of the log."""
    _edit(settings, session, "strike", observation)
    print(f"Struck {observation}. Its sources can still be recalled.")


@with_settings(*LOCATION)
def pin(settings: Settings, session: SessionArgument, observation: _Id) -> None:
    """Make reflection keep an observation as it is."""
    _edit(settings, session, "pin", observation)
    print(f"Pinned {observation}.")


@with_settings(*LOCATION)
def unpin(settings: Settings, session: SessionArgument, observation: _Id) -> None:
    """Undo a pin."""
    _edit(settings, session, "unpin", observation)
    print(f"Unpinned {observation}.")


@with_settings(*LOCATION)
def forget(
    settings: Settings,
    session: SessionArgument,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Erase a session's state, context and archive."""
    if not yes and not sys.stdin.isatty():
        raise InvalidRequest("erasing cannot be undone, and there is no terminal to ask on: add --yes")
    with opened(settings) as backend:
        events = backend.usage(session, commands.READ_SECONDS).events
        if not yes:
            typer.confirm(f"Erase session {session!r} and its {counted(events, 'event')}?", abort=True, err=True)
        # Even with no events yet, since some may be on their way through Kafka.
        commands.forget(backend, session)
    if events:
        print(f"Erased session {session!r} and its {counted(events, 'event')}.")
    else:
        complain(no_session(session))


def _edit(settings: Settings, session: str, action: Literal["strike", "pin", "unpin"], observation: str) -> None:
    with opened(settings) as backend:
        if not backend.usage(session, commands.READ_SECONDS).events:
            raise NotFound(no_session(session))
        commands.edit(backend, session, action, observation)
