"""`obsmem stats`."""

from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from obsmem.cli.options import LOCATION, reading, with_settings
from obsmem.cli.output import (
    complain,
    context_tokens,
    no_session,
    print_json,
    print_table,
    printable,
    ratio,
    say,
)
from obsmem.commands import READ_SECONDS, session_name
from obsmem_processors.phrases import counted
from obsmem_processors.session.window import last_hour
from obsmem_schemas.context import Usage
from obsmem_streams.settings import Settings

_INTERNAL = {"v", "type", "version", "minutes", "marks"}
_HOURLY = ("raw_tokens", "context_tokens", "model_tokens")


@with_settings(*LOCATION)
def stats(
    settings: Settings,
    session: Annotated[str | None, typer.Argument(metavar="SESSION", help="By default, all.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="An object for one session, or a list of them.")] = False,
) -> None:
    """Print the counts of one session, or of all."""
    with reading(settings) as backend:
        if session is None:
            usages = [usage for usage in backend.usages(READ_SECONDS) if usage.events]
            _print_all(sorted(usages, key=lambda usage: usage.session), as_json)
        else:
            _print_one(backend.usage(session_name(session), READ_SECONDS), as_json)


def _print_all(usages: list[Usage], as_json: bool) -> None:
    if as_json:
        print_json([_figures(usage) for usage in usages])
    elif not usages:
        say("There are no sessions yet.")
    else:
        heads = ["session", ">events", ">tokens in", ">log", ">tail", ">ratio", ">generation", ">jobs", "last event"]
        print_table(heads, map(_row, usages))


def _row(usage: Usage) -> list[str | int]:
    sizes = [usage.events, usage.raw_tokens, usage.observation_tokens, usage.tail_tokens]
    return [usage.session, *sizes, _ratio(usage), usage.generation, usage.pending_jobs, _active_at(usage)]


def _print_one(usage: Usage, as_json: bool) -> None:
    if not usage.events:
        complain(no_session(usage.session))
    if as_json:
        print_json(_figures(usage))
    elif usage.events:
        for name, value in _lines(usage).items():
            print(f"{name:<12}{printable(value)}")


def _lines(usage: Usage) -> dict[str, str]:
    hour = _last_hour(usage)
    lines = {
        "Session": usage.session,
        "Events": f"{usage.events:,} (repeats dropped: {usage.repeats:,}, dead letters: {usage.dead_letters:,})",
        "Last event": _active_at(usage),
        "Tokens in": f"{usage.raw_tokens:,}",
        "Tokens out": f"{context_tokens(usage):,} (log: {usage.observation_tokens:,}, tail: {usage.tail_tokens:,}, "
        f"system message: {usage.system_tokens:,})",
        "Ratio": _ratio(usage),
        "Log": f"generation {usage.generation:,}, through entry {usage.observed_through:,} of {usage.last_seq:,}",
        "Jobs out": f"{usage.pending_jobs:,}",
        "Last hour": f"{hour['raw_tokens']:,} tokens in, {hour['context_tokens']:,} into the tail, "
        f"{hour['model_tokens']:,} used by the model",
        "Model": f"{usage.model_tokens:,} tokens (replies rejected: {usage.rejected_replies:,}, "
        f"fallbacks: {usage.fallbacks:,})",
    }
    if usage.ignored_alerts:
        lines["Ignored"] = counted(usage.ignored_alerts, "alert")
    if usage.model_input_tokens:
        lines["Model cost"] = (
            f"{usage.model_input_tokens:,} input tokens ({usage.model_cached_tokens:,} of them cached), "
            f"{usage.model_output_tokens:,} output tokens"
        )
        lines["Dropped"] = (
            f"by checks: {counted(usage.dropped_observations, 'observation')}, {counted(usage.dropped_edits, 'edit')}, "
            f"{counted(usage.dropped_fields, 'field')}; for lack of room: "
            f"{counted(usage.evicted_observations, 'observation')}"
        )
    return lines | ({"Model error": usage.model_error} if usage.model_error else {})


def _figures(usage: Usage) -> dict[str, Any]:
    return usage.model_dump(mode="json", exclude=_INTERNAL) | {"last_hour": _last_hour(usage)}


def _last_hour(usage: Usage) -> dict[str, int]:
    minutes = last_hour(usage.minutes, datetime.now(UTC))
    return {count: sum(getattr(minute, count) for minute in minutes) for count in _HOURLY}


def _ratio(usage: Usage) -> str:
    return ratio(usage.raw_tokens, context_tokens(usage))


def _active_at(usage: Usage) -> str:
    return f"{usage.active_at:%Y-%m-%d %H:%M} UTC" if usage.active_at else ""
