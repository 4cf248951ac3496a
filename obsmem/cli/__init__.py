"""The `obsmem` command. Only the command that is asked for is loaded."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Collection, Iterable
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

import obsmem_schemas
from obsmem.cli.output import complain
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.logger import log_as_json_when_needed

_COMMANDS = {
    "demo": "demo.demo",
    "send": "send.send",
    "add": "add.add",
    "documents": "documents.documents",
    "context": "context.context",
    "stats": "stats.stats",
    "digest": "digest.digest",
    "search": "search.search",
    "recall": "read.recall",
    "observations": "read.observations",
    "fields": "fields.fields",
    "feed": "feed.feed",
    "state": "notes.state",
    "remember": "notes.remember",
    "strike": "edit.strike",
    "pin": "edit.pin",
    "unpin": "edit.unpin",
    "erase": "edit.erase",
    "forget": "edit.forget",
    "export": "transfer.export",
    "import": "transfer.import_",
    "worker": "services.worker",
    "serve": "serve.serve",
    "mcp": "services.mcp",
    "doctor": "doctor.doctor",
    "dead-letters": "dead_letters.dead_letters",
    "token": "token.token",
    "eval": "evaluate.evaluate",
}
"""In the order of the help, each with its module and its function or group."""


def make_app(names: Iterable[str] = _COMMANDS) -> typer.Typer:
    app = typer.Typer(
        help="Observational memory for agents with high-volume tool outputs.",
        epilog="Every setting is a flag, or OBSMEM_ plus its name in capitals. 'obsmem worker --help' lists them all.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback()(_options)
    for name in names:
        module, _, attribute = _COMMANDS[name].partition(".")
        command = getattr(import_module(f"obsmem.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"obsmem {version('obsmem')}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    _prepare_output()
    try:
        try:
            _load(_COMMANDS.keys() & sys.argv[1:2] or _COMMANDS)(prog_name="obsmem")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Or Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (ObsmemError, OSError) as error:
        complain(error)
        sys.exit(1)


def _load(names: Collection[str]) -> typer.Typer:
    """What is loaded stays for good, so the collector need not go through it: now, later, or at the exit."""
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Looking for them reads every installed package.
    obsmem_schemas.describes_fields = "serve" in names
    gc.disable()
    try:
        return make_app(names)
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)


def _prepare_output() -> None:
    """Results go to standard output as UTF-8, and all else to standard error."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The process was started with it closed.
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
    log_as_json_when_needed()
