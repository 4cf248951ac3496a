"""`obsmem send`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from obsmem.cli.delivery import Delivery
from obsmem.cli.files import EventFiles
from obsmem.cli.options import LOCATION, opened, with_settings
from obsmem.cli.output import complain, context_tokens, printable, say, token_figures
from obsmem.cli.progress import progress
from obsmem.cli.text_input import DEFAULT_ENCODING, Encoding
from obsmem.commands import JOB_SECONDS, session_name
from obsmem_processors.phrases import counted
from obsmem_schemas.context import Usage
from obsmem_schemas.errors import Timeout, Unavailable
from obsmem_streams.backend import Backend
from obsmem_streams.settings import Settings

_PATIENCE_SECONDS = 5.0
_GLANCE_SECONDS = 0.5
_MANY_REFUSED = 3


@with_settings(*LOCATION, "model", "observe_tokens", "keep_tokens", "reflect_tokens", "inline_tokens", "redact")
def send(
    settings: Settings,
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="Events, a transcript or an output; - is stdin.")],
    session: Annotated[
        str | None,
        typer.Option(metavar="S", help="Overrides the events' own. A transcript or output takes its file's name."),
    ] = None,
    flush: Annotated[bool, typer.Option("--flush", help="Observe the rest of the tail, and wait for that.")] = False,
    tool: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take each input as one output of this tool.")
    ] = None,
    encoding: Encoding = DEFAULT_ENCODING,
) -> None:
    """Take events, saved transcripts or tool outputs."""
    session = None if session is None else session_name(session)
    source = EventFiles(files, session, settings.max_event_bytes, encoding=encoding, outputs=True, tool=tool)
    with opened(settings) as backend, progress() as report:
        delivery = Delivery(backend, report)
        _deliver(source, delivery)
        if flush:
            if session:
                delivery.include(session)
            delivery.flush()
        # In embedded mode nothing else would run the jobs.
        must_wait = flush or not (settings.brokers or settings.url)
        after = delivery.settle(JOB_SECONDS) if must_wait else _settle_or_leave(backend, delivery)
    _summarise(delivery, after, source.refused)
    if source.refused > _MANY_REFUSED and not delivery.sent and not tool:
        say("If that is a tool's output, send it with --tool NAME.")
    if source.refused:
        raise typer.Exit(1)


def _deliver(source: EventFiles, delivery: Delivery) -> None:
    try:
        for event, size_bytes in source.read(before_waiting=delivery.send):
            delivery.add(event, size_bytes)
        delivery.send()
    except Unavailable as error:
        raise Unavailable(f"{error} (after {counted(delivery.sent, 'event')} had been stored)") from None


def _settle_or_leave(backend: Backend, delivery: Delivery) -> list[Usage]:
    try:
        return delivery.settle(_PATIENCE_SECONDS)
    except Timeout:
        pass
    try:
        usages = [backend.usage(session, _GLANCE_SECONDS) for session in delivery.before]
    except Timeout:
        say("The events are stored, but no worker has taken them yet. Is 'obsmem worker' running?")
        return []
    say(f"The events are stored. Not waiting for {counted(sum(each.pending_jobs for each in usages), 'job')}.")
    return usages


def _summarise(delivery: Delivery, after: Sequence[Usage], refused: int) -> None:
    before = list(delivery.before.values())
    sent = f"Sent {counted(delivery.sent, 'event')}"
    if before:
        sent += f" to {f'session {before[0].session!r}' if len(before) == 1 else counted(len(before), 'session')}"
    if (repeats := _total(after, "repeats") - _total(before, "repeats")) > 0:
        sent += f"; {counted(repeats, 'repeat')} dropped"
    print(printable(f"{sent}; {refused:,} refused." if refused else f"{sent}."))
    if tokens_in := _total(after, "raw_tokens"):
        earlier = "With earlier events: " if _total(before, "events") else ""
        print(earlier + token_figures(tokens_in, sum(map(context_tokens, after))))
    for error in sorted({usage.model_error for usage in after if usage.model_error}):
        complain(f"observed without the model: {error}")


def _total(usages: Sequence[Usage], count: str) -> int:
    return sum(getattr(usage, count) for usage in usages)
