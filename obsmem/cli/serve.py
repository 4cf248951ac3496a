"""The `serve` command."""

import gc
from typing import Annotated

import typer

from obsmem.cli.options import with_settings
from obsmem.cli.output import say
from obsmem_streams.logger import log_as_json
from obsmem_streams.settings import Settings


@with_settings("data_dir", "brokers", "model", "alert_session_labels")
def serve(
    settings: Settings,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(help="Any address but loopback requires OBSMEM_API_TOKEN.")] = "127.0.0.1",
) -> None:
    """Serve the HTTP API and the inspector page."""
    from obsmem.server.run import open_server

    log_as_json()
    with open_server(settings, host, port) as server:
        say(f"The inspector and the API are at {server.url}")
        gc.freeze()  # Each full collection holds up every request, so it is spared all that has been loaded.
        server.run()
