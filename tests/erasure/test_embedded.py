"""Erasure with real files: the released version's, a model's jobs in flight, and an archive that is damaged."""

from datetime import UTC, datetime, timedelta

import pytest

from obsmem import Memory, ObsmemError, Timeout
from obsmem_streams.archive import Archive
from obsmem_streams.settings import Settings
from tests.behaviour.histories import History, about, timeouts
from tests.cluster import wait_for
from tests.erasure.support import files_holding
from tests.formats.samples import unpack_embedded
from tests.scripted_model import HANG, ScriptedModel


def said(*texts):
    return [{"role": "user", "content": f"Never restart {text} in business hours."} for text in texts]


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as scripted:
        for name, value in scripted.environment.items():
            monkeypatch.setenv(name, value)
        yield scripted


def test_a_session_of_the_released_version(tmp_path):
    unpack_embedded("v1", tmp_path)
    with Memory(data_dir=tmp_path) as memory:
        assert memory.search('"ERROR ledger lost"').hits and files_holding(tmp_path, "error ledger lost")
        memory.erase("s", entry=3)
        assert not memory.search('"ERROR ledger lost"').hits and files_holding(tmp_path, "error ledger lost") == []
        assert "Never restart the ledger." in memory.context("s").text()


@pytest.mark.filterwarnings("ignore:obsmem is observing without the model")
def test_it_waits_for_a_models_job_that_holds_the_entry(model, tmp_path):
    model.outage = HANG
    with Memory(data_dir=tmp_path, observe_tokens=20, model_deadline_seconds=1) as memory:
        memory.append("s", *said("qzebrafish", "walrus", "narwhal"))
        wait_for(lambda: model.calls, "the model's call")
        with pytest.raises(Timeout, match="is stored and goes on"):
            memory.erase("s", entry=1, timeout=0)
        model.outage = None
        memory.erase("s", entry=1)
        assert files_holding(tmp_path, "qzebrafish") == [] and "walrus" in memory.context("s").text()


def test_a_process_without_the_model_finishes_the_jobs_that_stand_in_the_way(model, tmp_path):
    model.outage = HANG
    with Memory(data_dir=tmp_path, observe_tokens=20) as memory:
        memory.append("s", *said("qzebrafish", "walrus", "narwhal"))
        wait_for(lambda: model.calls, "the model's call")
    with Memory(data_dir=tmp_path, model=None) as memory:
        assert memory.stats("s").pending_jobs
        memory.erase("s", entry=1)
        assert files_holding(tmp_path, "qzebrafish") == [] and "walrus" in memory.context("s").text()


def test_a_damaged_archive_fails_the_erasure_and_not_the_session(tmp_path):
    with Memory(data_dir=tmp_path) as memory:
        memory.append("s", *said("qzebrafish"))
        memory.flush("s")
        next(tmp_path.rglob("1-1.json.zst")).write_bytes(b"damaged")
        with pytest.raises(ObsmemError, match="nothing was erased"):
            memory.erase("s", entry=1)
        memory.append("s", *said("walrus"))
        memory.flush("s")
        assert memory.stats("s").observed_through == 2


def test_a_run_that_was_written_again_expires_with_the_next(tmp_path):
    with Memory(data_dir=tmp_path) as memory:
        for names in (("qzebrafish", "walrus"), ("narwhal",)):
            memory.append("s", *said(*names))
            memory.flush("s")
        between = datetime.fromtimestamp(next(tmp_path.rglob("3-3.json.zst")).stat().st_mtime, UTC)
        memory.erase("s", entry=1)
    archive = Archive(Settings(data_dir=tmp_path), "embedded")
    archive.expire(between + timedelta(microseconds=2))
    assert archive.ranges("s") == []


def test_a_growing_log_is_counted_once_after_its_first_reading_is_erased(tmp_path):
    with Memory(data_dir=tmp_path) as memory:
        history = History(memory, "s")
        for end in (301, 350, 350):
            history.observe(*history.call("logs", timeouts(0, end), pod="api"))
        memory.erase("s", entry=2)
        [line] = about(history.lines(), "timed out")
        assert "350 in all" in line
