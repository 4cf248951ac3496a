"""The commands that run until they are stopped."""

from enum import StrEnum, auto
from importlib.util import find_spec
from typing import Annotated

import typer

from obsmem.cli.options import FLAGS, LOCATION, given, with_settings
from obsmem.commands import session_name
from obsmem.memory import Memory
from obsmem_schemas.errors import InvalidRequest
from obsmem_streams.settings import Settings


class WorkerRole(StrEnum):
    INTAKE = auto()
    SESSIONS = auto()
    JOBS = auto()
    INDEX = auto()


@with_settings("brokers", *FLAGS)
def worker(
    settings: Settings,
    role: Annotated[
        list[WorkerRole] | None, typer.Option(help="May be repeated. By default all; index only with OpenSearch.")
    ] = None,
) -> None:
    """Run the pipeline on Kafka."""
    if not settings.brokers:
        raise InvalidRequest("a worker needs Kafka: give --brokers or OBSMEM_BROKERS. Embedded mode needs no worker")
    if WorkerRole.INDEX in (role or ()) and not settings.opensearch_url:
        raise InvalidRequest("the index role feeds OpenSearch: give --opensearch-url or OBSMEM_OPENSEARCH_URL")
    from obsmem_streams.kafka.worker import run_worker

    run_worker(
        settings, {each.value for each in role or WorkerRole if each != WorkerRole.INDEX or settings.opensearch_url}
    )


@with_settings(*LOCATION)
def mcp(
    settings: Settings,
    session: Annotated[str | None, typer.Option(metavar="S", help="Let the client reach only this session.")] = None,
    sessions: Annotated[str | None, typer.Option(metavar="GLOB", help="Let it read these, such as 'prod/*'.")] = None,
    remember: Annotated[bool, typer.Option("--remember", help="Let it keep notes.")] = False,
) -> None:
    """Offer search and recall as an MCP server on standard input and output."""
    if not find_spec("mcp"):
        raise InvalidRequest("the MCP server needs an extra: install obsmem[mcp]")
    from obsmem.integrations.mcp import serve

    with Memory(**given(settings)) as memory:
        serve(memory, None if session is None else session_name(session), sessions=sessions, remember=remember)
