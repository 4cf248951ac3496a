"""The archive on SeaweedFS, which `scripts/install-s3-server` installs."""

import json
import os
import subprocess
import tempfile
import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from obsmem import Memory
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.events import Event
from obsmem_streams.archive import Archive
from obsmem_streams.settings import Settings
from tests.cluster import ROOT, free_ports, wait_for
from tests.operations.support import LONG_LOG

WEED = ROOT / ".s3-server/bin/weed"
BUCKET, KEY, SECRET = "memory", "obsmem", uuid.uuid4().hex
EVENT = Event(session="s", role="tool", content=LONG_LOG)


@pytest.fixture(scope="module")
def endpoint():
    if not WEED.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run scripts/install-s3-server for an S3 server")
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    with tempfile.TemporaryDirectory() as folder:  # Short, since it holds Unix sockets.
        user = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [user]}))
        flags = ports | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": folder,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "filer.localSocket": f"{folder}/filer.sock",
            "s3": "true",
            "s3.config": f"{folder}/s3.json",
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [WEED, "-logdir", folder, "server", *(f"-{name}={value}" for name, value in flags.items())]
        with subprocess.Popen(command, cwd=folder) as server:
            try:
                url = f"http://127.0.0.1:{ports['s3.port']}"
                wait_for(lambda: is_writable(url), "the S3 server")
                yield url
            finally:
                server.kill()


def bucket(endpoint):
    keys = {"access_key_id": KEY, "secret_access_key": SECRET, "region": "us-east-1"}
    options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
    return S3Store(BUCKET, endpoint=endpoint, **keys, **options)


def is_writable(endpoint):
    with suppress(BaseError, OSError):
        return bucket(endpoint).put("other/backup.json.zst", b"not ours")  # SeaweedFS makes the bucket for an admin.


@pytest.fixture
def archive(endpoint, monkeypatch):
    """An address for the `archive` setting. With keys and an endpoint given, the client asks nobody else for any."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    variables = {"ENDPOINT_URL": endpoint, "ALLOW_HTTP": "true", "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}
    for name, value in (variables | {"REGION": "us-east-1"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    return f"s3://{BUCKET}/{uuid.uuid4().hex}"


def kinds(endpoint, archive):
    listed = bucket(endpoint).list(archive.rpartition("/")[2]).collect()
    return sorted(each["path"].split("/")[2] for each in listed)


def test_originals_go_to_s3_and_are_recalled_and_erased(endpoint, archive, deployment):
    deployment.settings["archive"] = archive
    worker = deployment.start_worker().ready()
    too_large_for_kafka = f"{LONG_LOG}\n" + "\0" * 1_300_000  # JSON takes six bytes for each.
    with Memory(**deployment.settings) as memory:
        memory.append("a/b", *({"role": "tool", "content": each} for each in (LONG_LOG, too_large_for_kafka)))
        memory.flush("a/b")
        assert [memory.recall("a/b", seq).text for seq in (1, 2)] == [LONG_LOG, too_large_for_kafka]
        assert kinds(endpoint, archive) == ["bodies", "bodies", "entries"]
        memory.forget("a/b")
    assert kinds(endpoint, archive) == []
    assert not (deployment.folder / "archives").exists()
    assert SECRET not in worker.log


def test_originals_expire_on_s3(endpoint, archive):
    store = Archive(Settings(archive=archive), "test")
    store.put_body("events-0-1", EVENT)
    store.expire(datetime.now(UTC) - timedelta(hours=1))
    assert store.body("s", "events-0-1") == EVENT
    store.expire(datetime.now(UTC) + timedelta(hours=1))
    assert store.body("s", "events-0-1") is None


@pytest.mark.parametrize("fault", ["wrong secret", "no server"])
def test_a_failing_store_is_one_line_and_never_looks_empty(archive, monkeypatch, fault):
    if fault == "wrong secret":
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2-wrong")
    else:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_ports(1)[0]}")
    store = Archive(Settings(archive=archive), "test")
    for call in (lambda: store.put_body("events-0-1", EVENT), lambda: store.body("s", "x"), lambda: store.ranges("s")):
        with pytest.raises(Unavailable, match=f"^the archive at {archive} failed: [^\n]+$") as raised:
            call()
        assert "hunter2" not in str(raised.value)
