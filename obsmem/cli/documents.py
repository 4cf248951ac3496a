"""`obsmem documents`."""

from typing import Annotated

import typer

from obsmem.cli.options import LOCATION, SessionArgument, TagOption, reading, with_settings
from obsmem.cli.output import complain, no_session, print_json, print_table, printable, say
from obsmem.commands import READ_SECONDS, checked
from obsmem_processors.documents.wording import card_text
from obsmem_schemas.documents import Card, CardQuery
from obsmem_streams.settings import Settings


@with_settings(*LOCATION)
def documents(
    settings: Settings,
    session: SessionArgument,
    name: Annotated[str, typer.Option("--name", metavar="GLOB", help="Only documents of this name.")] = "*",
    tag: TagOption = None,
    cards: Annotated[bool, typer.Option("--cards", help="Print each card whole, with findings and fields.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Whole cards, as a JSON list.")] = False,
) -> None:
    """List a session's documents."""
    with reading(settings) as backend:
        found = backend.documents(session, checked(CardQuery, name=name, tags=tag), READ_SECONDS)
        if not found and not backend.usage(session, READ_SECONDS).events:
            complain(no_session(session))
        elif not found and not as_json:
            say("No document matches." if tag or name != "*" else "There are no documents. 'obsmem add' adds them.")
    if as_json:
        print_json([card.model_dump(mode="json", exclude_none=True) for card in found])
    elif cards:
        for card in found:
            print(*map(printable, card_text(card).split("\n")), sep="\n")
    elif found:
        print_table([">entry", "name", ">version", "size", ">tokens", "tags", "title"], map(_row, found))


def _row(card: Card) -> list[str | int]:
    tags = ",".join(f"{key}={value}" if value else key for key, value in card.tags.items())
    size = (card.extent or f"{card.bytes:,} bytes") + ", partly read" * bool(card.unread)
    return [card.entry, card.name, card.version, size, card.tokens, tags, card.title or ""]
