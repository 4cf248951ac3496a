import json
import shutil

from obsmem import Memory
from tests.scripted_model import ScriptedModel
from tests.server.serving import serving

SAID = {"role": "user", "content": "Never restart the primary."}


def troubles(obsmem, *flags):
    ran = obsmem("doctor", "--json", *flags)
    found = [each for each in map(json.loads, ran.out.splitlines()) if each["status"] != "ok"]
    assert all(each["remedy"] for each in found)
    assert ran.code == any(each["status"] == "fault" for each in found)
    return {each["part"]: f"{each['found']} {each['remedy']}" for each in found}


def test_embedded_it_names_a_lost_archive_and_damaged_files(obsmem, tmp_path):
    data = tmp_path / "data"
    assert troubles(obsmem) == {}
    assert not data.exists()
    with Memory() as memory:
        memory.append("s", SAID)
        memory.flush("s")
        memory.search("primary")
    assert [line.split()[:2] for line in obsmem("doctor").out.splitlines()] == [
        ["ok", part] for part in ("storage", "archive", "index", "model")
    ]
    shutil.rmtree(data / "archives")
    (data / "search.sqlite").write_text("not a database " * 100)
    found = troubles(obsmem)
    assert ("lacks the originals" in found.pop("archive"), "Delete it" in found.pop("index"), found) == (True, True, {})
    (data / "obsmem.sqlite").write_text("not a database " * 100)
    assert "backup" in troubles(obsmem)["storage"]


def test_it_calls_the_model(obsmem, monkeypatch):
    with ScriptedModel() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        assert "scripted answers" in obsmem("doctor").out
    assert "OPENAI_BASE_URL" in troubles(obsmem)["model"]


def test_it_checks_a_server_and_the_token(obsmem, monkeypatch):
    with serving(api_token="admin") as server:
        assert "OBSMEM_API_TOKEN" in troubles(obsmem, "--url", server.url)["server"]
        monkeypatch.setenv("OBSMEM_API_TOKEN", "admin")
        assert troubles(obsmem, "--url", server.url) == {}
    assert "obsmem serve" in troubles(obsmem, "--url", server.url)["server"]


def test_on_kafka_it_names_missing_topics_missing_workers_and_another_archive(obsmem, deployment, tmp_path):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in deployment.settings.items()]
    for _ in range(2):  # It does not create them.
        assert "do not exist" in troubles(obsmem, *flags)["topics"]
    worker = deployment.start_worker().ready()
    with Memory(**deployment.settings) as memory:
        memory.append("s", SAID)
        memory.flush("s")
    assert troubles(obsmem, *flags) == {}
    worker.stop()
    found = troubles(obsmem, *flags, f"--archive={tmp_path / 'another'}")
    assert ("obsmem worker" in found["workers"], "the same `archive`" in found["archive"]) == (True, True)
