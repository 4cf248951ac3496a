"""A real server on a free loopback port, for any test."""

import os
import shutil
import socket
import threading
import time
from contextlib import contextmanager

import pytest

from obsmem.server.run import open_server
from obsmem_streams.settings import load_settings


@contextmanager
def serving(port=0, **settings):
    """Yields the server, which has `url`, and its backend in `app.state.backend`."""
    with _no_providers() as upstreams, open_server(load_settings(**upstreams | settings), "127.0.0.1", port) as server:
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        until(lambda: server.started)
        try:
            yield server
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def _no_providers():
    """The proxy's upstreams, at a port of our own that refuses connections. By default they are the real providers."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield dict.fromkeys(
            ("proxy_openai_url", "proxy_anthropic_url"), f"http://127.0.0.1:{reserved.getsockname()[1]}"
        )


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def program(*names):
    """The path of the first that is installed. CI must have one."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{names[0]} is not installed")
    return path
