import asyncio

import pytest

from obsmem_streams.archive import Archive
from obsmem_streams.jobs import JobProcessor
from obsmem_streams.settings import Settings
from tests.scripted_model import ScriptedModel


@pytest.fixture
def model(monkeypatch, _own_environment):
    monkeypatch.setattr("obsmem_streams.model.client.FIRST_WAIT_SECONDS", 0.005)
    with ScriptedModel() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def with_processor(model):
    """Awaits `work(processor)` against the scripted server."""

    def run(work, **settings):
        async def main():
            given = Settings(**settings)
            processor = JobProcessor(given, Archive(given, "test"))
            try:
                return await work(processor)
            finally:
                await processor.close()

        return asyncio.run(main())

    return run


@pytest.fixture
def run(with_processor):
    return lambda job, **settings: with_processor(lambda processor: processor.run(job), **settings)
