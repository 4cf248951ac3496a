"""`obsmem export` and `obsmem import`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from obsmem.cli.options import LOCATION, opened, with_settings
from obsmem.cli.output import say
from obsmem_processors.phrases import counted
from obsmem_schemas.errors import InvalidRequest
from obsmem_streams.settings import Settings

if TYPE_CHECKING:
    from obsmem_schemas.transfer import Transferred


@with_settings(*LOCATION)
def export(
    settings: Settings,
    sessions: Annotated[str, typer.Argument(metavar="GLOB", help="A session's name, or a glob such as 'prod/*'.")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="Such as backup.jsonl.gz, or - for standard output.")],
) -> None:
    """Write whole sessions to one file, as a backup or to move them."""
    from obsmem.transfer import export_to

    if file == "-" and sys.stdout.isatty():
        raise InvalidRequest("an export is compressed, so it is not written to a terminal: name a file")
    with opened(settings) as backend:
        exported = export_to(backend, sessions, sys.stdout.buffer if file == "-" else file)
    (say if file == "-" else print)(f"Exported {_in_all(exported)}.")


@with_settings(*LOCATION)
def import_(
    settings: Settings,
    file: Annotated[str, typer.Argument(metavar="FILE", help="As 'obsmem export' wrote it, or - for standard input.")],
    replace: Annotated[bool, typer.Option("--replace", help="Erase the sessions that have the same names.")] = False,
) -> None:
    """Bring in the sessions of an exported file."""
    from obsmem.transfer import import_from

    with opened(settings) as backend:
        imported = import_from(backend, sys.stdin.buffer if file == "-" else file, replace)
    print(f"Imported {_in_all(imported)}.")


def _in_all(sessions: Sequence["Transferred"]) -> str:
    events = counted(sum(each.entries for each in sessions), "event")
    observations = counted(sum(each.observations for each in sessions), "observation")
    documents = counted(sum(each.documents for each in sessions), "document")
    return f"{counted(len(sessions), 'session')} with {events}, {observations} and {documents}"
