"""The `obsmem` command. Each command imports what is slow to load only when it runs."""

import io
import os
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from obsmem.cli import (
    add,
    dead_letters,
    demo,
    digest,
    doctor,
    documents,
    edit,
    eval_cost,
    eval_memory,
    feed,
    fields,
    notes,
    read,
    search,
    send,
    serve,
    services,
    stats,
    token,
    transfer,
)
from obsmem.cli.output import complain
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.logger import log_as_json

app = typer.Typer(
    help="Observational memory for agents with high-volume tool outputs.",
    epilog="Every setting is a flag, or OBSMEM_ plus its name in capitals. 'obsmem worker --help' lists them all.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
evaluate = typer.Typer(help="Measure obsmem on your own data.", no_args_is_help=True)

app.command()(demo.demo)
app.command()(send.send)
app.command()(add.add)
app.command()(documents.documents)
app.command()(read.context)
app.command()(stats.stats)
app.command()(digest.digest)
app.command()(search.search)
app.command()(read.recall)
app.command()(read.observations)
app.command()(fields.fields)
app.command()(feed.feed)
app.command()(notes.state)
app.command()(notes.remember)
app.command()(edit.strike)
app.command()(edit.pin)
app.command()(edit.unpin)
app.command()(edit.erase)
app.command()(edit.forget)
app.command()(transfer.export)
app.command("import")(transfer.import_)
app.command()(services.worker)
app.command()(serve.serve)
app.command()(services.mcp)
app.command()(doctor.doctor)
app.command()(dead_letters.dead_letters)
evaluate.command()(eval_cost.cost)
evaluate.command()(eval_memory.memory)
app.add_typer(token.token, name="token")
app.add_typer(evaluate, name="eval")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"obsmem {version('obsmem')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    _prepare_output()
    try:
        try:
            app(prog_name="obsmem")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Or Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (ObsmemError, OSError) as error:
        complain(error)
        sys.exit(1)


def _prepare_output() -> None:
    """Results go to standard output as UTF-8, and all else to standard error."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The process was started with it closed.
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
    log_as_json()
