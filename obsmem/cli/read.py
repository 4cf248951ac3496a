"""The commands that print originals and observations."""

from typing import Annotated

import typer

from obsmem.cli.options import LOCATION, SessionArgument, TagOption, reading, with_settings
from obsmem.cli.output import no_session, print_exactly, print_table, say
from obsmem.commands import READ_SECONDS, checked
from obsmem_processors.recall import expired_note
from obsmem_schemas.errors import NotFound
from obsmem_schemas.recall import RecallQuery
from obsmem_streams.settings import Settings


@with_settings(*LOCATION, "archive")
def recall(
    settings: Settings,
    session: SessionArgument,
    entry: Annotated[int | None, typer.Option(metavar="SEQ", help="An entry's number: the 12 of #12.")] = None,
    lines: Annotated[str | None, typer.Option(metavar="A:B", help="Only these lines of it, from 1.")] = None,
    path: Annotated[str | None, typer.Option(metavar="POINTER", help="Only this JSON value: /items/3.")] = None,
    grep: Annotated[str | None, typer.Option(metavar="TEXT", help="Search, ignoring case and spacing.")] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Count and digest all the hits of --grep.")] = False,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Search from this ISO 8601 time.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Search up to this one.")] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Search only this tool's entries.")] = None,
    thread: Annotated[str | None, typer.Option(metavar="T", help="Search only this thread.")] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="A document: open it, or search only it.")] = None,
    tag: TagOption = None,
    page: Annotated[int | None, typer.Option(metavar="N", help="One page, as agents get it.")] = None,
) -> None:
    """Print an original, or search the originals."""
    filters = {"since": since, "until": until, "tool": tool, "thread": thread, "source": source, "tags": tag}
    query = checked(RecallQuery, entry=entry, lines=lines, path=path, grep=grep, summary=summary, page=page, **filters)
    with reading(settings) as backend:
        if not backend.usage(session, READ_SECONDS).events:
            raise NotFound(no_session(session))
        recalled = backend.recall(session, query, READ_SECONDS)
    if recalled.about:
        say(f"== {recalled.about} ==")
    print_exactly(recalled.text)
    if grep is not None and not recalled.text:
        say(f"No hits for {grep!r}.")
    elif page is not None:
        say(f"Page {recalled.page} of {recalled.pages}.")
    if recalled.expired:
        say(expired_note(recalled.expired))


@with_settings(*LOCATION)
def observations(settings: Settings, session: SessionArgument) -> None:
    """List a session's observations with their ids."""
    with reading(settings) as backend:
        snapshot = backend.snapshot(session, READ_SECONDS)
    if not snapshot.usage.events:
        raise NotFound(no_session(session))
    log = snapshot.log
    print_table(
        ["id", "time (UTC)", "priority", "from", "observation"],
        (
            [each.id, f"{each.time:%Y-%m-%d %H:%M}", priority, each.tool or each.actor, each.text]
            for block in log.blocks
            for each in block.observations
            for priority in ["pinned" if each.id in log.pinned else each.priority]
        ),
    )
