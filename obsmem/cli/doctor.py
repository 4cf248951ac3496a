"""`obsmem doctor`."""

from typing import Annotated

import typer

from obsmem.cli.options import LOCATION, with_settings
from obsmem.cli.output import print_json, printable
from obsmem_streams.settings import Settings


@with_settings(*LOCATION, "archive", "model", "opensearch_url")
def doctor(
    settings: Settings, as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False
) -> None:
    """Check the brokers, topics, workers, archive, index and model, and say what to do about each fault."""
    from obsmem.doctor import examine

    has_fault = False
    for each in examine(settings):
        has_fault |= each.status == "fault"
        if as_json:
            print_json(each.model_dump(), one_line=True)
            continue
        print(f"{each.status if each.status == 'ok' else each.status.upper():8} {each.part:8} {printable(each.found)}")
        print(f"{'':17} {each.remedy}\n" if each.remedy else "", end="", flush=True)
    raise typer.Exit(int(has_fault))
