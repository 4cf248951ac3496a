"""One client's large request is held at a point of its work, and another's must finish meanwhile."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from obsmem_schemas.errors import Unavailable
from obsmem_streams.embedded import backend
from obsmem_streams.jobs import JobProcessor

OTHER = {"session": "other", "role": "user", "content": "Never restart the primary."}
BATCH = [{"session": "big", "role": "user", "content": f"Order {n} is late."} for n in range(250)]


def events(http, session):
    return http.get(f"/v1/sessions/{session}/stats").json()["events"]


def test_another_session_is_written_in_the_middle_of_a_large_batch(http, monkeypatch):
    parts, seen = backend._parts, []

    def with_an_append_between(items):
        for number, part in enumerate(parts(items)):
            if number == 1:
                seen.append((http.post("/v1/events", json=OTHER).status_code, events(http, "big")))
            yield part

    monkeypatch.setattr(backend, "_parts", with_an_append_between)
    assert http.post("/v1/events", json=BATCH).json() == {"accepted": 250}
    assert seen == [(200, 100)]
    tail = http.get("/v1/sessions/big/context").json()["tail"]
    assert [each["content"] for each in tail] == [each["content"] for each in BATCH]


def test_a_batch_that_the_storage_fails_halfway_says_how_much_is_stored(http, monkeypatch):
    write = http.backend._write

    def fail_later(*arguments):
        if events(http, "big"):
            raise Unavailable("the disk is full")
        write(*arguments)

    monkeypatch.setattr(http.backend, "_write", fail_later)
    assert "only the first 100 events are stored" in http.post("/v1/events", json=BATCH).json()["message"]
    assert events(http, "big") == 100


def test_nobody_waits_for_another_sessions_jobs(serve, monkeypatch):
    http, run = serve(observe_tokens=500), JobProcessor.run
    started, release = threading.Event(), threading.Event()

    async def held(self, job):
        if job.session == "big":
            started.set()
            await asyncio.to_thread(release.wait, 100)
        return await run(self, job)

    monkeypatch.setattr(JobProcessor, "run", held)
    with ThreadPoolExecutor(1) as pool:
        batch = pool.submit(http.post, "/v1/events", json=BATCH[:100])
        assert started.wait(30)
        http.post("/v1/events", json=OTHER).raise_for_status()
        http.post("/v1/sessions/other/flush").raise_for_status()
        assert http.get("/v1/sessions/other/context").json()["blocks"]
        assert not batch.done()
        release.set()
        assert batch.result().status_code == 200
    assert http.get("/v1/sessions/big/stats").json()["pending_jobs"] == 0
