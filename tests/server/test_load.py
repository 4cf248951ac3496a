import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client import REGISTRY

from obsmem import Memory, Timeout, Unavailable
from obsmem.server import app, changes, load
from tests.server.serving import until

EVENT = {"session": "s", "role": "user", "content": "hello"}


@pytest.fixture
def small(serve, monkeypatch):
    """Takes three requests at once, bodies of 2,000 bytes, and 4,000 bytes in all."""
    monkeypatch.setattr(app, "BODY_BYTES", 2_000)
    monkeypatch.setattr(load, "MOST_REQUESTS", 3)
    return serve(max_event_bytes=1_000)


def in_flight(what):
    return REGISTRY.get_sample_value(f"obsmem_http_{what}_in_flight")


def start_upload(http, header, body=""):
    """A request that is never finished."""
    connection = socket.create_connection(("127.0.0.1", http.base_url.port), timeout=10)
    connection.sendall(f"POST /v1/events HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n{body}".encode())
    return connection


@pytest.mark.parametrize(
    ("header", "body"), [("Content-Length: 2001", ""), ("Transfer-Encoding: chunked", f"3e8\r\n{' ' * 1000}\r\n" * 3)]
)
def test_a_large_body_is_refused_before_it_ends(small, header, body):
    with start_upload(small, header, body) as upload:
        assert upload.recv(100).startswith(b"HTTP/1.1 413")
    until(lambda: in_flight("bytes") == 0)


def test_uploads_that_declare_much_and_stall_hold_up_nobody(small):
    with start_upload(small, "Content-Length: 2000", "{"), start_upload(small, "Content-Length: 2000", "{"):
        until(lambda: in_flight("bytes") == 2)
        assert small.post("/v1/events", json=EVENT | {"content": "long " * 150}).status_code == 200


def test_bytes_in_flight_are_bounded_and_given_back_and_a_small_body_always_fits(small):
    nearly = ("Content-Length: 2000", " " * 1_999)
    with start_upload(small, *nearly), start_upload(small, *nearly):
        until(lambda: in_flight("bytes") == 3_998)
        response = small.post("/v1/events", json=EVENT)
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        assert small.get("/v1/sessions").json() == []
        assert small.post("/v1/webhooks/ping", json={"up": True}).status_code == 200
    until(lambda: in_flight("bytes") == 0)
    assert small.post("/v1/events", json=EVENT).status_code == 200


@pytest.mark.parametrize("limit", ["BODY_SECONDS", "STALL_SECONDS"])
def test_a_stalled_body_loses_its_place(small, monkeypatch, limit):
    monkeypatch.setattr(load, limit, 0.05)
    with start_upload(small, "Content-Length: 10") as upload:
        assert upload.recv(100).startswith(b"HTTP/1.1 408")


def test_no_answer_comes_before_the_write_and_memory_waits_out_an_overload(small, monkeypatch):
    release, send = threading.Event(), small.backend.send
    monkeypatch.setattr(small.backend, "send", lambda records: release.wait(30) and send(records))
    with Memory(url=small.url) as memory, ThreadPoolExecutor(6) as pool:
        writes = [pool.submit(memory.append, "s", EVENT) for _ in range(6)]
        until(lambda: in_flight("requests") == 3)
        assert small.post("/v1/webhooks/alertmanager", json={"alerts": [{}]}).status_code == 503
        assert {small.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")} == {200}
        assert not any(write.done() for write in writes)
        release.set()
        for write in writes:
            write.result()
        assert [(each["session"], each["events"]) for each in small.get("/v1/sessions").json()] == [("s", 6)]


def test_subscribers_are_bounded(http, monkeypatch):
    monkeypatch.setattr(changes, "MOST_SUBSCRIBERS", 1)

    def subscribe():
        with http.stream("GET", "/v1/changes") as response:
            return response.status_code

    with http.stream("GET", "/v1/changes"):
        assert subscribe() == 503
    until(lambda: subscribe() == 200)


@pytest.mark.parametrize(("kind", "status"), [(Unavailable, 503), (Timeout, 504)])
def test_failing_storage_is_reported_as_such(http, monkeypatch, kind, status):
    def fail(*_):
        raise kind("the disk is gone")

    for method in ("send", "usage", "watch"):
        monkeypatch.setattr(http.backend, method, fail)
    assert http.post("/v1/events", json=EVENT).status_code == status
    assert http.get("/v1/changes").status_code == 503
    ready = http.get("/readyz")
    assert (ready.status_code, "disk" in ready.text) == (503, False)
    with Memory(url=http.url) as memory, pytest.raises(kind, match=r"^the disk is gone$"):
        memory.append("s", EVENT)
