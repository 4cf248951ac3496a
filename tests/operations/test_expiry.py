import os
from datetime import UTC, datetime, timedelta

import pytest

from obsmem import Memory
from obsmem_schemas.errors import NotFound
from obsmem_schemas.events import Event
from obsmem_schemas.jobs import Erasure
from obsmem_streams.archive import Archive
from obsmem_streams.settings import Settings
from tests.cluster import wait_for
from tests.operations.support import LONG_LOG

OUTPUT = {"role": "tool", "content": LONG_LOG}


def files(folder):
    return sorted(file for file in folder.rglob("*") if file.is_file() and file.name != "expired")


def test_sessions_and_originals_expire_only_when_told_to(deployment):
    archive = deployment.folder / "archive"
    deployment.settings["archive"] = str(archive)
    deployment.start_worker(originals_seconds=20).ready()
    with Memory(**deployment.settings) as lasting, Memory(**deployment.settings, expire_seconds=1) as fleeting:
        fleeting.append("fleeting", OUTPUT)
        wait_for(lambda: (usage := fleeting.stats("fleeting")).generation and not usage.pending_jobs, "the erasure")
        assert (fleeting.sessions(), files(archive)) == ([], [])

        lasting.append("lasting", OUTPUT)
        lasting.flush("lasting")
        assert lasting.recall("lasting", 1).text == LONG_LOG
        for file in files(archive):
            os.utime(file, (0, 0))
        wait_for(lambda: not files(archive), "the originals to expire")
        with pytest.raises(NotFound, match="it expired"):
            lasting.recall("lasting", 1)
        assert lasting.stats("lasting").observation_tokens


@pytest.fixture
def archive(tmp_path):
    """It has one body, and what a kill left of that body and of a later one."""
    archive = Archive(Settings(archive=str(tmp_path / "archive")), "test")
    archive.put_body("events-0-1", Event(session="s", **OUTPUT))
    [body] = files(tmp_path / "archive")
    for offset in (1, 2):
        body.with_name(f"events-0-{offset}.json.zst#1").write_bytes(body.read_bytes()[:100])
    return archive


def test_an_erasure_takes_unfinished_files_too(archive, tmp_path):
    archive.sweep("s", Erasure(through=1, generation=1, marks={"events:0": 1}))
    assert [file.name for file in files(tmp_path / "archive")] == ["events-0-2.json.zst#1"]


def test_expiry_spares_staged_events_and_what_is_not_ours(archive, tmp_path):
    staged = archive.stage(Event(session="s", **OUTPUT))
    (tmp_path / "archive/backup.json.zst").touch()
    archive.expire(datetime.now(UTC) - timedelta(hours=1))
    assert len(files(tmp_path / "archive")) == 5
    archive.expire(datetime.now(UTC) + timedelta(hours=1))
    assert {file.name for file in files(tmp_path / "archive")} == {f"{staged}.json.zst", "backup.json.zst"}
