"""`obsmem dead-letters`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from obsmem.cli.options import LOCATION, opened, with_settings
from obsmem.cli.output import complain, print_json, print_table, say
from obsmem_processors.intake.parse import parse_event
from obsmem_processors.phrases import counted
from obsmem_schemas.errors import InvalidEvent, InvalidRequest
from obsmem_schemas.events import DeadLetter, Event
from obsmem_streams.backend import Backend
from obsmem_streams.settings import Settings

_SHOWN_CHARS = 60


@with_settings(*LOCATION, "max_event_bytes")
def dead_letters(
    settings: Settings,
    as_json: Annotated[bool, typer.Option("--json", help="Print each whole, as JSON Lines.")] = False,
    replay: Annotated[bool, typer.Option("--replay", help="Send again those that are now valid events.")] = False,
) -> None:
    """List the records that workers refused, and why."""
    if as_json and replay:
        raise InvalidRequest("give --json or --replay, not both")
    with opened(settings) as backend:
        letters = backend.dead_letters()
        if not letters:
            say("There are no dead letters.")
        elif replay:
            _replay(backend, letters, settings.max_event_bytes)
        elif as_json:
            for letter in letters:
                print_json(letter.model_dump(mode="json"), one_line=True)
        else:
            print_table(["time (UTC)", "position", "session", "reason", "record"], map(_row, letters))


def _row(letter: DeadLetter) -> list[str]:
    start = letter.record[:_SHOWN_CHARS] + "…" * (len(letter.record) > _SHOWN_CHARS)
    return [f"{letter.time:%Y-%m-%d %H:%M:%S}", letter.position, letter.session or "", letter.reason, start]


def _replay(backend: Backend, letters: Sequence[DeadLetter], max_event_bytes: int) -> None:
    events = []
    for letter in letters:
        try:
            events.append(_event_in(letter, max_event_bytes))
        except InvalidEvent as error:
            complain(f"{letter.position}: {error}")
    backend.send(events)
    print(f"Replayed {len(events):,} of {counted(len(letters), 'dead letter')}.")
    if len(events) < len(letters):
        raise typer.Exit(1)


def _event_in(letter: DeadLetter, max_event_bytes: int) -> Event:
    if not letter.whole:
        raise InvalidEvent(f"only its start was kept, so its producer must send it again ({letter.reason})")
    event = parse_event(letter.record.encode(), max_event_bytes)
    # With an id, a second replay is dropped as a repeat.
    return event if event.id else event.model_copy(update={"id": f"dead-letter:{letter.position}"})
