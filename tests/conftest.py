import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.cluster import Deployment, SecureBroker
from tests.opensearch import HOME, OpenSearchServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test reads the developer's memory or reaches a real model."""
    for name in list(os.environ):
        if name.startswith(("OBSMEM_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OBSMEM_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def java():
    if not (shutil.which("java") and shutil.which("mvn")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("a real broker needs Java 17+ and Maven")


@pytest.fixture(scope="session")
def broker(java, tmp_path_factory):
    with SecureBroker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


@pytest.fixture(scope="session")
def kafka(broker):
    """The address of a real broker."""
    return broker.address


@pytest.fixture(scope="session")
def opensearch():
    if not HOME.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run scripts/install-opensearch for a real server")
    with OpenSearchServer() as server:
        yield server


@pytest.fixture
def deployment(kafka, tmp_path):
    with Deployment(kafka, tmp_path / "deployment", session_timeout_seconds=4) as deployment:
        yield deployment
