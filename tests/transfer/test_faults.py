"""Imports that are cut short, or that meet other writers and late jobs."""

import asyncio
import io
import shutil
from datetime import UTC, datetime

import pytest

from obsmem import Memory, Unavailable
from obsmem_processors.session.state import Session
from obsmem_processors.session.step import step
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import Erasure, ObserverJob, SweepJob
from obsmem_streams.archive import Archive
from obsmem_streams.jobs import JobProcessor
from obsmem_streams.settings import Settings
from obsmem_streams.transfer.unpacking import Unpacker
from tests.behaviour.conftest import SMALL
from tests.behaviour.histories import said
from tests.samples import incident, service_log
from tests.transfer.support import lines_of, reading


@pytest.fixture
def source(tmp_path):
    with Memory(data_dir=tmp_path / "source", **SMALL) as memory:
        memory.append("s", *incident(1), {"role": "tool", "content": service_log(700, "ERROR checksum mismatch")})
        memory.flush("s")
        memory.append("s", said("user", "And the ledger?"))
        memory.export("s", tmp_path / "backup")
        yield memory


@pytest.fixture
def memory():
    with Memory(**SMALL) as memory:
        yield memory


def archived(tmp_path):
    return [each.name for each in (tmp_path / "data/archives").rglob("*.zst")]


def test_an_import_that_dies_leaves_an_empty_session(source, memory, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Unpacker, "stage", lambda *_: 1 / 0)
        memory.import_(tmp_path / "backup")
    assert archived(tmp_path) and memory.sessions() == [] and not memory.search("checksum").hits
    memory.append("s", said("user", "Start afresh."))
    memory.flush("s")
    assert "checksum" not in memory.recall("s", grep="checksum mismatch").text.partition("\n")[2]
    memory.import_(tmp_path / "backup", replace=True)
    assert reading(memory, "s") == reading(source, "s")
    memory.forget("s")
    assert archived(tmp_path) == []


def test_an_event_that_comes_during_an_import_is_kept(source, memory, tmp_path, monkeypatch):
    stage = Unpacker.stage
    monkeypatch.setattr(Unpacker, "stage", lambda *given: (memory.append("s", said("user", "Mine.")), stage(*given)))
    with pytest.raises(Unavailable, match="something else wrote to it"):
        memory.import_(tmp_path / "backup")
    assert [entry.content for entry in memory.context("s").tail] == ["Mine."] and not memory.context("s").blocks


def test_late_jobs_of_the_replaced_session_change_nothing(source, memory, tmp_path):
    memory.append("s", *(said("user", "The zeppelin is late.") for _ in range(6)))
    memory.import_(tmp_path / "backup", replace=True)
    now, settings = datetime.now(UTC), Settings()
    old = [Entry(seq=n, time=now, role="user", content="The zeppelin is late.", tokens=9, raw_tokens=9) for n in (1, 6)]
    observing = [ObserverJob(session="s", time=now, generation=0, entries=(each,), max_tokens=99) for each in old]
    sweep = SweepJob(session="s", time=now, erasure=Erasure(through=6, generation=1, marks={"embedded:0": 6}))

    async def carry_out(archive, *jobs):
        processor = JobProcessor(settings, archive)
        return [await processor.run(job) for job in jobs]

    before = archived(tmp_path)
    asyncio.run(carry_out(Archive(settings, "embedded"), *observing, sweep))
    assert archived(tmp_path) == before and reading(memory, "s") == reading(source, "s")

    # One that began before the import has a result, whose range a new job has too.
    [result] = asyncio.run(carry_out(Archive(settings, "elsewhere"), observing[1]))
    session: Session = memory._backend._store.session("s").with_head(sent_through=6, observer_jobs=1)
    assert step(session, result)[0].log == session.log
    assert step(session, result.model_copy(update={"generation": session.log.generation}))[0].log != session.log


def test_missing_originals_are_counted_aloud(source, memory, tmp_path):
    shutil.rmtree(next((tmp_path / "source/archives").rglob("bodies")))
    with pytest.warns(UserWarning, match="the export of 's' lacks the originals of 1 of"):
        source.export("s", file := io.BytesIO())
    assert [each.missing_originals for each in memory.import_(io.BytesIO(file.getvalue()))] == [1]
    assert memory.context("s").text() == source.context("s").text()


def test_an_erasure_during_an_export_fails_it_and_spares_the_last_backup(source, tmp_path, monkeypatch):
    last, generations = (tmp_path / "backup").read_bytes(), Archive.generations

    def erase_first(*given):
        monkeypatch.setattr(Archive, "generations", generations)
        source.erase("s", entry=5)
        return generations(*given)

    monkeypatch.setattr(Archive, "generations", erase_first)
    with pytest.raises(Unavailable, match="export it again"):
        source.export("s", tmp_path / "backup")
    assert (tmp_path / "backup").read_bytes() == last and not list(tmp_path.glob(".backup*"))


def test_a_session_without_a_log_exports_the_same_again(memory, tmp_path):
    memory.append("s", said("user", "And the ledger?"))
    memory.export("s", first := tmp_path / "first")
    with Memory(data_dir=tmp_path / "other") as other:
        other.import_(first)
        other.export("s", second := tmp_path / "second")
    assert lines_of(second)[1:] == lines_of(first)[1:]
