"""`obsmem fields`."""

import json
from typing import Annotated

import typer

from obsmem.cli.options import LOCATION, SessionArgument, reading, with_settings
from obsmem.cli.output import complain, no_session, print_json, print_table, say
from obsmem.commands import READ_SECONDS
from obsmem_processors.fields import fields_by_name
from obsmem_schemas.fields import Extracted
from obsmem_streams.settings import Settings


@with_settings(*LOCATION)
def fields(
    settings: Settings,
    session: SessionArgument,
    as_json: Annotated[bool, typer.Option("--json", help="By extractor and field, with quotes and spans.")] = False,
) -> None:
    """Print the latest value of each extracted field."""
    with reading(settings) as backend:
        snapshot = backend.snapshot(session, READ_SECONDS)
    found = snapshot.log.fields
    if not snapshot.usage.events:
        complain(no_session(session))
    if as_json:
        named = fields_by_name(found).items()
        print_json({name: {each.field: each.model_dump(mode="json") for each in own.values()} for name, own in named})
    elif found:
        print_table(["extractor", "field", ">entry", "value"], map(_row, found))
    elif snapshot.usage.events:
        say("There are no fields. They are filled when the tail is observed, if `model` and `extractors` are set.")


def _row(each: Extracted) -> list[str | int]:
    return [
        each.extractor,
        each.field,
        each.span.entry if each.span else "",
        json.dumps(each.value, ensure_ascii=False),
    ]
