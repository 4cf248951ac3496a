"""`obsmem eval cost`."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from obsmem.cli.files import EventFiles
from obsmem.cli.options import with_settings
from obsmem.cli.output import print_json, print_table, say
from obsmem.cli.progress import progress
from obsmem.commands import checked, session_name
from obsmem.evaluation.cost.billing import Bill
from obsmem.evaluation.cost.terms import Assumptions
from obsmem_processors.phrases import counted
from obsmem_schemas.errors import InvalidRequest
from obsmem_schemas.events import Event
from obsmem_streams.settings import Settings

if TYPE_CHECKING:
    from obsmem.evaluation.cost.simulation import Report

_USUAL = {name: field.default for name, field in Assumptions.model_fields.items()}


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@with_settings("observe_tokens", "reflect_tokens", "inline_tokens")
def cost(
    settings: Settings,
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="What 'obsmem send' takes.")],
    session: Annotated[str | None, _option("S", "Replay all as this one session.")] = None,
    window_tokens: Annotated[int, _option("N", "The agent's window.")] = _USUAL["window_tokens"],
    input_price: Annotated[float, _option("USD", "For a million input tokens.")] = _USUAL["input_price"],
    read_price: Annotated[float, _option("X", "A cache read, as a multiple of that.")] = _USUAL["read_price"],
    write_price: Annotated[float, _option("X", "A cache write.")] = _USUAL["write_price"],
    output_price: Annotated[float, _option("X", "An output token.")] = _USUAL["output_price"],
    observer_price: Annotated[float, _option("X", "The Observer's model; 0 for none.")] = _USUAL["observer_price"],
    cache_seconds: Annotated[float, _option("N", "A cache's life; inf for no expiry.")] = _USUAL["cache_seconds"],
    retrieval_tokens: Annotated[int, _option("N", "Retrieved for each turn.")] = _USUAL["retrieval_tokens"],
    cut_tokens: Annotated[int | None, _option("N", "The baselines cut every tool output to this.")] = None,
    plot: Annotated[Path | None, _option("FILE.svg", "Draw cost and prompt size, call by call.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="With the figures of each call.")] = False,
) -> None:
    """Simulate what an agent's calls cost, with and without obsmem."""
    terms = checked(Assumptions, **{name: value for name, value in locals().items() if name in _USUAL})
    from obsmem.evaluation.cost.plot import draw
    from obsmem.evaluation.cost.simulation import simulate

    if plot and plot.suffix.lower() != ".svg":
        raise InvalidRequest("the plot is an SVG file, so its name must end in .svg")
    source = EventFiles(files, None if session is None else session_name(session), settings.max_event_bytes)
    with progress() as show:
        report = simulate(_events(source, show), terms, settings)
    if not report.calls:
        raise InvalidRequest("there is nothing to price: the input holds no message or tool output")
    if as_json:
        print_json(_figures(report))
    else:
        _print_report(report)
    if plot:
        plot.write_text(draw(report), encoding="utf-8")
        say(f"Drew {plot}.")
    if source.refused:
        raise typer.Exit(1)


def _events(source: EventFiles, show: Callable[[str], None]) -> Iterator[Event]:
    for number, (event, _) in enumerate(source.read(), 1):
        yield event
        show(f"Replayed {counted(number, 'event')}")


def _print_report(report: "Report") -> None:
    terms, own = report.terms, report.bills["obsmem"]
    print(
        f"A simulation from real token counts; no model was called. {counted(report.calls, 'agent call')} over "
        f"{counted(report.events, 'event')} ({report.raw_tokens:,} tokens) in {counted(report.sessions, 'session')}.\n"
    )
    heads = ["strategy", ">cost", ">vs obsmem", ">of it upkeep", ">agent input", ">from cache", ">largest prompt"]
    print_table(heads, ([name, *_row(bill, own)] for name, bill in report.bills.items()))
    lasting = "never expires" if terms.cache_seconds == float("inf") else f"lasts {terms.cache_seconds:g} s"
    cut = f"to {terms.cut_tokens:,} tokens" if terms.cut_tokens else "to fit"
    print(
        f"\nInput costs ${terms.input_price:g} a million tokens; cache reads {terms.read_price:g}x, writes "
        f"{terms.write_price:g}x, output {terms.output_price:g}x. The cache {lasting}.\n"
        f"The window is {terms.window_tokens:,} tokens: the baselines cut outputs {cut}, and full history drops its "
        f"oldest messages.\nUpkeep is {counted(report.compactions, 'compaction')} at the agent's price, or "
        f"{counted(report.observations, 'observation')} and {counted(report.reflections, 'reflection')} "
        f"({own.upkeep_tokens:,} tokens) at {terms.observer_price:g}x of it.\n"
        f"Retrieval injects up to {terms.retrieval_tokens:,} tokens a turn. Its index, the agent's recalls and the "
        "quality of answers are not priced."
    )


def _row(bill: Bill, own: Bill) -> list[str | int]:
    places = 2 if own.dollars >= 1 else 4
    return [
        f"${bill.dollars:,.{places}f}",
        f"{bill.dollars / own.dollars:,.2f}x" if own.dollars else "-",
        f"${bill.upkeep_dollars:,.{places}f}",
        sum(bill.prompt_tokens),
        f"{bill.cached_share:.1%}",
        max(bill.prompt_tokens),
    ]


def _figures(report: "Report") -> dict[str, Any]:
    counts = {name: value for name, value in vars(report).items() if isinstance(value, int)}
    strategies = {
        name: {key: value for key, value in vars(bill).items() if key != "terms"} | {"cached_share": bill.cached_share}
        for name, bill in report.bills.items()
    }
    terms = json.loads(report.terms.model_dump_json())
    return {"simulation": True, "terms": terms, "calls": report.calls, **counts, "strategies": strategies}
