from uuid import uuid4

import httpx2
import pytest

from obsmem import Memory
from tests.proxy.agents import Agent
from tests.proxy.provider import Provider
from tests.server.serving import serving


@pytest.fixture(scope="session")
def _provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def provider(_provider):
    _provider.reset()
    yield _provider
    assert _provider.faults == []


@pytest.fixture(scope="module")
def server(_provider, tmp_path_factory):
    small = {"observe_tokens": 2_000, "reflect_tokens": 2_000, "inline_tokens": 500}
    with serving(data_dir=tmp_path_factory.mktemp("proxy"), **small, **_provider.settings) as server:
        yield server


@pytest.fixture(scope="module")
def memory(server):
    with Memory(url=server.url) as memory:
        yield memory


@pytest.fixture(scope="module")
def http():
    """One for all, since making a client loads the system's certificates."""
    with httpx2.Client(trust_env=False, timeout=60, limits=httpx2.Limits(max_connections=None)) as client:
        yield client


@pytest.fixture
def session():
    return f"team/{uuid4()}"


@pytest.fixture
def base(server, session, provider):
    return f"{server.url}/proxy/{session}"


@pytest.fixture
def agent(base, http):
    return lambda api="chat", base=base, **options: Agent(api, base, http_client=http, **options)
