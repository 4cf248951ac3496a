"""`obsmem feed`."""

from typing import Annotated

import typer

from obsmem.cli.options import LOCATION, opened, with_settings
from obsmem.cli.output import print_json
from obsmem_streams.settings import Settings


@with_settings(*LOCATION)
def feed(
    settings: Settings,
    sessions: Annotated[str, typer.Option(metavar="GLOB", help="A session's name, or a glob such as 'prod/*'.")] = "*",
    after: Annotated[str | None, typer.Option(metavar="CURSOR", help="Go on after the item with this cursor.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Wait for more, until interrupted.")] = False,
) -> None:
    """Print new observations, states, cards, fields and erasures as JSON Lines."""
    from obsmem.feed import feed_batches, feed_query

    with opened(settings) as backend:
        for items in feed_batches(backend, feed_query(sessions, after), follow):
            for item in items:
                print_json(item.model_dump(mode="json", exclude_none=True), one_line=True)
