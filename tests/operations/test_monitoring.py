import json
import logging
import socket

import pytest

from obsmem import Memory
from obsmem_streams.kafka.logs import configure_logs
from tests.cluster import free_ports, wait_for
from tests.operations.support import LONG_LOG, get, metric, produce

SESSION, WORDS = "patient-4711", "the zebrafish is ill"
# The flush below ends only if the runner tries such a job again.
CANCEL_ONCE = """
import asyncio
from obsmem_streams.jobs import JobProcessor
run = JobProcessor.run
async def cancelled(self, job):
    JobProcessor.run = run
    raise asyncio.CancelledError
JobProcessor.run = cancelled
"""


def test_a_worker_reports_its_work_and_none_of_its_content(deployment):
    address, archive = f"127.0.0.1:{free_ports(1)[0]}", deployment.folder / "archive"
    worker = deployment.start_worker(prelude=CANCEL_ONCE, metrics_address=address, archive=archive).ready()
    wait_for(lambda: get(address, "/readyz") == (200, "ready\n"), "readiness")
    assert get(address, "/healthz")[0] == 200

    with Memory(**deployment.settings) as memory:
        for topic in ("events", "journal", "observer-jobs"):
            produce(deployment, topic, (SESSION, {"session": SESSION, "role": WORDS, "type": WORDS}))
        memory.append(SESSION, {"role": "user", "content": WORDS}, {"role": "tool", "content": LONG_LOG})
        memory.flush(SESSION, timeout=60)
        usage = memory.stats(SESSION)
        wait_for(lambda: metric(address, "obsmem_dead_letters_total") == 3, "the dead letters")
        wait_for(lambda: metric(address, "obsmem_job_age_seconds_count") == 1, "the job")
        assert metric(address, "obsmem_events_total") == 2
        assert metric(address, "obsmem_tokens_total", stage="raw") == usage.raw_tokens
        assert metric(address, "obsmem_tokens_total", stage="observed") == usage.observation_tokens
        assert metric(address, "obsmem_compression_ratio_sum") == usage.raw_tokens / usage.observation_tokens
        assert metric(address, "obsmem_jobs_total", author="extractive") == 1

        # Lag must grow while a worker is stuck, although it then fetches nothing.
        archive.rename(deployment.folder / "away")
        archive.touch()
        memory.append(SESSION, {"role": "tool", "content": LONG_LOG})
        wait_for(lambda: metric(address, "obsmem_archive_failures_total"), "the archive to fail")
        memory.append(SESSION, *[{"role": "user", "content": WORDS}] * 4)
        wait_for(lambda: metric(address, "obsmem_lag_records", topic=deployment.topic("events")) == 5, "lag")
        archive.unlink()
        assert memory.stats(SESSION).events == 7
        wait_for(lambda: metric(address, "obsmem_lag_records") == 0, "lag to end")

    shown = get(address, "/metrics")[1]
    assert worker.stop() == 0
    lines = [json.loads(line) for line in worker.log.splitlines()]
    assert {"worker ready", "dead letter", "archive failed"} <= {line["event"] for line in lines}
    assert lines[-1]["event"] == "worker stopped"
    for private in (SESSION, "zebrafish", "served in"):
        assert private not in worker.log + shown


def test_a_metrics_address_that_is_taken_ends_the_worker(deployment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        worker = deployment.start_worker(metrics_address=f"127.0.0.1:{taken.getsockname()[1]}")
        assert worker.process.wait(120) == 1
    assert "cannot listen on metrics_address" in worker.log.splitlines()[-1]
    assert "Traceback" not in worker.log


@pytest.fixture
def library_log(monkeypatch, capsys):
    monkeypatch.setattr("structlog.configure", lambda *_, **__: None)
    monkeypatch.setattr("threading.excepthook", None)
    monkeypatch.setattr(logging.root, "handlers", [])
    return logging.getLogger("some.library")


def test_a_library_cannot_quote_an_exception_or_flood_the_log(library_log, capsys):
    configure_logs()
    error = ValueError(WORDS)
    library_log.error("crashed: %r", error, exc_info=error)
    library_log.error(f"Task exception was never retrieved\nfuture: <Task exception={error!r}>")
    for attempt in range(100):
        library_log.error("attempt %s failed: %s", attempt, ConnectionRefusedError("refused"))
    written = capsys.readouterr().err
    events = [json.loads(line)["event"] for line in written.splitlines()]
    assert events == ["crashed: 'ValueError'", "Task exception was never retrieved", "attempt 0 failed: refused"]
    assert "zebrafish" not in written
