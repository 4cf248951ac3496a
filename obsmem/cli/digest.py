"""`obsmem digest`."""

import io
from typing import Annotated

import typer

from obsmem.cli.files import STANDARD_INPUT, open_input, refuse_utf16
from obsmem.cli.options import with_settings
from obsmem.cli.output import print_exactly, say, token_figures
from obsmem.commands import checked
from obsmem_processors.digest import digest as make_digest
from obsmem_processors.intake.admit import Intake
from obsmem_schemas.errors import EventTooLarge
from obsmem_schemas.events import Event
from obsmem_streams.settings import Settings


@with_settings("redact", "redact_patterns", "max_event_bytes")
def digest(
    settings: Settings,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="By default, stdin.", show_default=False)
    ] = STANDARD_INPUT,
    budget: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The most tokens. By default a fifth, up to 8,000.")
    ] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="The tool, if it has its own digester.")] = None,
) -> None:
    """Print one tool output's digest. Nothing is stored."""
    with io.BufferedReader(open_input(file)) as stream:
        raw = stream.read(settings.max_event_bytes + 1)
    refuse_utf16(file, raw)
    if len(raw) > settings.max_event_bytes:
        raise EventTooLarge(f"the output is too large: max_event_bytes is {settings.max_event_bytes:,}")
    output = checked(Event, session="digest", role="tool", tool=tool, content=raw.decode("utf-8-sig", errors="replace"))
    made = make_digest(Intake(settings).redact(output).content, budget, tool=tool)
    print_exactly(made.text)
    say(f"{token_figures(made.raw_tokens, made.tokens)} Read as: {made.shape}.")
