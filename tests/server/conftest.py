from contextlib import ExitStack

import httpx2
import pytest

from tests.server.serving import serving


@pytest.fixture
def serve():
    """Starts a server with these settings, and returns a client of it."""
    with ExitStack() as stack:

        def start(**settings):
            server = stack.enter_context(serving(**settings))
            client = stack.enter_context(httpx2.Client(base_url=server.url, trust_env=False, timeout=60))
            client.server, client.url, client.backend = server, server.url, server.app.state.backend
            return client

        yield start


@pytest.fixture
def http(serve):
    return serve()
