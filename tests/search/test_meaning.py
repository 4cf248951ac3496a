"""The embeddings server here is scripted: it knows of animals and of nothing else."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from obsmem import Memory
from tests.cluster import free_ports
from tests.search.support import texts, user

CAT, CAR = "My new friend is a kitten, and she sleeps all day.", "My new car."


class Embeddings(BaseHTTPRequestHandler):
    def do_POST(self):
        inputs = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        self.server.requests.append((self.headers["authorization"], inputs))
        vectors = ([3.0, 0.1] if "kitten" in text or "pet" in text else [0.1, 3.0] for text in inputs)
        data = [{"index": number, "embedding": vector} for number, vector in enumerate(vectors)]
        status, body = self.server.fault or (200, json.dumps({"data": data[::-1]}))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.requests, server.fault, server.url = [], None, f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with Memory() as memory:
            memory.append("s", user(CAT, thread="a"), user(CAR, thread="b"))
            assert texts(memory.search("new pet")) == [CAR, CAT]
        yield server
        server.shutdown()


def test_meaning_reorders_and_vectors_are_kept_until_their_unit_goes(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-provider")
    for _ in range(2):
        with Memory(embedding_model="m", embedding_url=endpoint.url) as memory:
            assert texts(memory.search("new pet")) == [CAT, CAR]
    assert endpoint.requests == [(None, ["new pet"]), (None, [CAR, CAT]), (None, ["new pet"])]
    with Memory(embedding_model="m", embedding_url=endpoint.url, embedding_api_key="own") as memory:
        memory.forget("s")
        memory.append("s", user(CAR, thread="a"), user(CAT, thread="b"))
        assert texts(memory.search("new pet")) == [CAT, CAR] and endpoint.requests[-1] == ("Bearer own", [CAR, CAT])


@pytest.mark.parametrize("fault", [(500, ""), (200, "<html>"), (200, '{"data": []}'), None])
def test_without_the_endpoint_search_answers_and_says_so(endpoint, fault):
    endpoint.fault = fault
    url = endpoint.url if fault else f"http://127.0.0.1:{free_ports(1)[0]}"
    with Memory(embedding_model="m", embedding_url=url) as memory:
        found = memory.search("new pet")
    assert texts(found) == [CAR, CAT] and "[Ranked by words alone: " in found.text
