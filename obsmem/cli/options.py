"""Makes a flag of every setting."""

import inspect
import json
from collections.abc import Callable
from contextlib import closing
from functools import cache, wraps
from typing import Annotated, Any, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from obsmem.backends import open_backend, open_reader
from obsmem.commands import session_name
from obsmem_schemas.errors import InvalidRequest
from obsmem_streams.backend import Backend, SessionReader
from obsmem_streams.settings import Settings, load_settings

CommandFunction = Callable[..., None]

SessionArgument = Annotated[str, typer.Argument(metavar="SESSION", callback=session_name, show_default=False)]
TagOption = Annotated[list[str] | None, typer.Option("--tag", metavar="K=V", help="A tag. It may be repeated.")]

LOCATION = ("data_dir", "brokers", "url")
FLAGS = {
    name: field
    for name, field in Settings.model_fields.items()
    # Other users of the machine can read a process's arguments.
    if "SecretStr" not in str(field.annotation)
}


def with_settings(*shown: str) -> Callable[[CommandFunction], CommandFunction]:
    """Fills a command's `settings` argument. Every flag works, but its help lists only those `shown`."""

    def decorate(command: CommandFunction) -> CommandFunction:
        own = dict(inspect.signature(command).parameters)
        del own["settings"]
        names = [name for name in dict.fromkeys([*shown, *FLAGS]) if name not in own]

        @wraps(command)
        def run(**arguments: Any) -> None:
            # Only the flags given: on Kafka, a threshold that was set overrides the worker's.
            flags = {name: _value(name, text) for name in names if (text := arguments.pop(name)) is not None}
            command(**arguments, settings=load_settings(**flags))

        parameters = [*own.values(), *(_flag(name, name in shown) for name in names)]
        by_keyword = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
        run.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def given(settings: Settings) -> dict[str, Any]:
    """What flags and variables set, as arguments for `Memory` or `load_settings`."""
    return {name: value for name, value in settings if name in settings.model_fields_set}


def opened(settings: Settings) -> closing[Backend]:
    return closing(open_backend(settings))


def reading(settings: Settings) -> closing[SessionReader]:
    return closing(open_reader(settings))


@cache
def _flag(name: str, is_shown: bool) -> inspect.Parameter:
    """Its value stays text, so that a flag and a variable are checked by the same code."""
    field, flag = FLAGS[name], name.replace("_", "-")
    is_switch = field.annotation is bool
    option = typer.Option(
        None,
        f"--{flag}/--no-{flag}" if is_switch else f"--{flag}",
        help=" ".join((field.description or "").split()) + _default(field),
        metavar=None if is_switch else _metavar(field),
        show_default=False,
        hidden=not is_shown,
    )
    kind = bool | None if is_switch else str | None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kind)


def _default(field: FieldInfo) -> str:
    return f"  [default: {field.default}]" if field.default else ""


def _metavar(field: FieldInfo) -> str:
    if _is_json(field):
        return "JSON"
    return "N" if {int, float} & {field.annotation, *get_args(field.annotation)} else "TEXT"


def _is_json(field: FieldInfo) -> bool:
    return get_origin(field.annotation) in (list, dict)


def _value(name: str, text: Any) -> Any:
    if not _is_json(FLAGS[name]):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidRequest(f"bad setting: {name}: lists and objects are written as JSON") from None
