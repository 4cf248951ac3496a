"""The `search` command."""

from typing import Annotated

import typer

from obsmem.cli.options import LOCATION, TagOption, opened, with_settings
from obsmem.cli.output import print_json, say
from obsmem.cli.progress import bar, progress
from obsmem.commands import checked
from obsmem_schemas.search import RESULT_TOKENS, SearchQuery
from obsmem_streams.settings import Settings


@with_settings(*LOCATION, "archive", "opensearch_url", "embedding_model")
def search(
    settings: Settings,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[QUERY]", help="""Plain words. '"Inner quotes"' ask for a phrase.""")
    ] = None,
    sessions: Annotated[str, typer.Option(metavar="GLOB", help="A session's name, or a glob such as 'prod/*'.")] = "*",
    max_tokens: Annotated[int, typer.Option(metavar="N", help="The size of the results.")] = RESULT_TOKENS,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="From this ISO 8601 time.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Up to this one.")] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Only this tool's calls and outputs.")] = None,
    thread: Annotated[str | None, typer.Option(metavar="T", help="Only this thread.")] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this document or source.")] = None,
    tag: TagOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="The hits as data.")] = False,
) -> None:
    """Find what any session holds, best first. With filters and no words, list a time window."""
    filters = {"since": since, "until": until, "tool": tool, "thread": thread, "source": source, "tags": tag}
    query = checked(SearchQuery, query=" ".join(words or ()), sessions=sessions, max_tokens=max_tokens, **filters)
    with opened(settings) as backend, progress() as report:
        found = backend.search(query, float("inf"), lambda done, total: report(f"Indexing {bar(done, total)} sessions"))
    if as_json:
        print_json(found.model_dump(mode="json", exclude_none=True))
    elif found.hits or found.more:
        print(found.text)
    else:
        say(" ".join(["No hits.", *found.warnings]))
