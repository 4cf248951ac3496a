"""Every test here runs embedded, on real Kafka, and over HTTP."""

import socket
import subprocess
import sys
import uuid
from contextlib import ExitStack

import pytest

from obsmem import Memory
from tests.cluster import Deployment, wait_for

SMALL = {"observe_tokens": 3_000, "reflect_tokens": 600}


@pytest.fixture(scope="package")
def pipeline(kafka, tmp_path_factory):
    with Deployment(kafka, tmp_path_factory.mktemp("pipeline")) as deployment:
        deployment.start_worker().ready()
        yield deployment


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("server")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (SMALL | {"data_dir": folder}).items()]
    process = subprocess.Popen([sys.executable, "-m", "obsmem", "serve", f"--port={port}", *flags])

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listens, "the server")
        yield {"url": f"http://127.0.0.1:{port}", "data_dir": folder}
    finally:
        process.kill()
        process.wait()


@pytest.fixture(params=["embedded", "kafka", "http"])
def settings(request, tmp_path):
    if request.param == "kafka":
        return request.getfixturevalue("pipeline").settings | SMALL
    if request.param == "http":
        return request.getfixturevalue("server")
    return {"data_dir": tmp_path / "data"} | SMALL


@pytest.fixture
def open_memory(settings):
    with ExitStack() as opened:
        yield lambda **more: opened.enter_context(Memory(**settings | more))


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def session():
    return f"s-{uuid.uuid4().hex[:8]}"
