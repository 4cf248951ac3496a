"""A real server on a free loopback port, for any test."""

import os
import shutil
import threading
import time
from contextlib import contextmanager

import pytest

from obsmem.server.run import open_server
from obsmem_streams.settings import load_settings


@contextmanager
def serving(**settings):
    """Yields the server, which has `url`, and its backend in `app.state.backend`."""
    with open_server(load_settings(**settings), "127.0.0.1", 0) as server:
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        until(lambda: server.started)
        try:
            yield server
        finally:
            server.should_exit = True
            thread.join()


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
