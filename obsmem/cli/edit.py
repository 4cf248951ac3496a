"""The commands that change what a session remembers."""

import sys
from typing import Annotated, Literal

import typer

from obsmem import commands, erasing
from obsmem.cli.options import LOCATION, SessionArgument, opened, with_settings
from obsmem.cli.output import complain, no_session
from obsmem_processors.phrases import counted
from obsmem_schemas.errors import InvalidRequest, NotFound
from obsmem_streams.settings import Settings

_Id = Annotated[str, typer.Argument(metavar="ID", help="As 'obsmem observations' lists it.", show_default=False)]
_Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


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
def forget(settings: Settings, session: SessionArgument, yes: _Yes = False) -> None:
    """Erase a session's state, context and archive."""
    _check_askable(yes)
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


@with_settings(*LOCATION)
def erase(
    settings: Settings,
    session: SessionArgument,
    document: Annotated[str | None, typer.Option(metavar="NAME", help="Every version of it goes.")] = None,
    entry: Annotated[int | None, typer.Option(metavar="SEQ", min=1, help="The number after # in the log.")] = None,
    yes: _Yes = False,
) -> None:
    """Erase one document or entry, and all that was made of it."""
    if (document is None) == (entry is None):
        raise InvalidRequest("give either --document or --entry")
    _check_askable(yes)
    name = f"entry {entry}" if document is None else f"document {document!r}"
    if not yes:
        typer.confirm(f"Erase {name} from session {session!r}?", abort=True, err=True)
    with opened(settings) as backend:
        count = erasing.erase(backend, session, document, entry)
    if count > 1:
        print(f"Erased {name}: {count:,} entries, with its versions and copies.")
    else:
        print(f"Erased {name}." if count else f"Entry {entry} was erased already.")


def _check_askable(yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise InvalidRequest("erasing cannot be undone, and there is no terminal to ask on: add --yes")


def _edit(settings: Settings, session: str, action: Literal["strike", "pin", "unpin"], observation: str) -> None:
    with opened(settings) as backend:
        if not backend.usage(session, commands.READ_SECONDS).events:
            raise NotFound(no_session(session))
        commands.edit(backend, session, action, observation)
