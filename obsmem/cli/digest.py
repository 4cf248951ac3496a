"""`obsmem digest`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from obsmem.cli.options import with_settings
from obsmem.cli.output import complain, print_exactly, say, token_figures
from obsmem.cli.text_input import DEFAULT_ENCODING, STANDARD_INPUT, Encoding, open_text
from obsmem.commands import checked
from obsmem.documents import file_event
from obsmem_processors.digest import digest as make_digest
from obsmem_processors.intake.admit import Intake
from obsmem_processors.intake.files import with_text
from obsmem_schemas.events import Event
from obsmem_streams.files.formats import is_document_file
from obsmem_streams.files.reader import FileReader
from obsmem_streams.settings import Settings


@with_settings("redact", "redact_patterns", "max_event_bytes", "file_seconds")
def digest(
    settings: Settings,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Text, .gz, or a document. By default, stdin.", show_default=False)
    ] = STANDARD_INPUT,
    budget: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The most tokens. By default a fifth, up to 8,000.")
    ] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="The tool, if it has its own digester.")] = None,
    encoding: Encoding = DEFAULT_ENCODING,
) -> None:
    """Print the digest of one tool output or document. Nothing is stored."""
    if (content := _document_text(file, settings)) is None:
        with open_text(file, encoding, settings.max_event_bytes) as text:
            content = text.whole()
    output = checked(Event, session="digest", role="tool", tool=tool, content=content)
    made = make_digest(Intake(settings).redact(output).content, budget, tool=tool)
    print_exactly(made.text)
    say(f"{token_figures(made.raw_tokens, made.tokens)} Read as: {made.shape}.")


def _document_text(name: str, settings: Settings) -> str | None:
    """None for anything that the digest reads as it is."""
    if name == STANDARD_INPUT or not is_document_file(Path(name)):
        return None
    event = file_event("digest", name, None, None, None, settings.max_event_bytes)
    with closing(FileReader(settings)) as files:
        event, document = with_text(event, files.read, str)
    for part in document.unread if document else ():
        complain(f"{name}: not read: {part}")
    return str(event.content)
