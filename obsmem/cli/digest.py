"""`obsmem digest`."""

from typing import Annotated

import typer

from obsmem.cli.options import with_settings
from obsmem.cli.output import print_exactly, say, token_figures
from obsmem.cli.text_input import DEFAULT_ENCODING, STANDARD_INPUT, Encoding, open_text
from obsmem.commands import checked
from obsmem_processors.digest import digest as make_digest
from obsmem_processors.intake.admit import Intake
from obsmem_schemas.events import Event
from obsmem_streams.settings import Settings


@with_settings("redact", "redact_patterns", "max_event_bytes")
def digest(
    settings: Settings,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Text, or .gz. By default, stdin.", show_default=False)
    ] = STANDARD_INPUT,
    budget: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The most tokens. By default a fifth, up to 8,000.")
    ] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="The tool, if it has its own digester.")] = None,
    encoding: Encoding = DEFAULT_ENCODING,
) -> None:
    """Print one tool output's digest. Nothing is stored."""
    with open_text(file, encoding, settings.max_event_bytes) as text:
        output = checked(Event, session="digest", role="tool", tool=tool, content=text.whole())
    made = make_digest(Intake(settings).redact(output).content, budget, tool=tool)
    print_exactly(made.text)
    say(f"{token_figures(made.raw_tokens, made.tokens)} Read as: {made.shape}.")
