"""Aims every route at another tenant's session. A route that is in none of these tables fails the first test."""

import gzip
import json
import re
from contextlib import ExitStack
from types import SimpleNamespace

import httpx2
import pytest
from confluent_kafka import Producer
from fastapi.routing import iter_route_contexts

from obsmem_schemas.tenants import Tenant
from tests.cluster import Deployment
from tests.server.serving import serving, until

VICTIM, ABSENT, OWN = "globex/merger", "globex/nobody", "acme/shop"
SECRET, OWN_WORD = "zanzibar", "quokka"
S = "/v1/sessions/{id}"
ALERTS = {"alerts": [{"status": "firing", "labels": {"alertname": "DiskFull"}}]}

PUBLIC = {"GET /", "GET /healthz", "GET /readyz", "GET /openapi.json", "HEAD /openapi.json"}
ADMINISTRATORS = {"GET /metrics", "GET /v1/tokens", "POST /v1/tokens", "DELETE /v1/tokens/{name}"}
TESTED_WITH_A_PROVIDER = {f"{method} /proxy/{{address}}" for method in ("GET", "POST", "DELETE")}

# Each is given a session, and returns a request that works for that session's owner.
READS = {
    **{f"GET {S}/{name}": lambda s: {} for name in ("context", "snapshot", "stats", "fields", "documents", "cards")},
    f"GET {S}/recall": lambda s: {"params": {"entry": 1}},
    "GET /v1/search": lambda s: {"params": {"query": "decided", "sessions": s.name}},
    "GET /v1/feed": lambda s: {"params": {"sessions": s.name}},
    "GET /v1/export": lambda s: {"params": {"sessions": s.name}},
    "GET /v1/changes": lambda s: {"params": {"session": s.name}},
    "GET /v1/sessions": lambda s: {"params": {"erased": True}},
    "GET /v1/dead-letters": lambda s: {},
    "GET /inspector/tenant": lambda s: {},
    **{f"GET /inspector/{name}": lambda s: {"params": {"session": s.name}} for name in ("overview", "names")},
    "GET /inspector/original": lambda s: {"params": {"session": s.name, "entry": 1}},
    "GET /inspector/occurrences": lambda s: {"params": {"session": s.name, "grep": "decided"}},
}
WRITES = {
    "POST /v1/events": lambda s: {"json": {"session": s.name, "role": "user", "content": "Hello."}},
    **{
        f"POST /v1/webhooks/{name}": lambda s: {"params": {"session": s.name}, "json": ALERTS}
        for name in ("alertmanager", "grafana", "{tool}")
    },
    f"POST {S}/history": lambda s: {"json": {"messages": [{"role": "user", "content": "Hello again."}]}},
    f"POST {S}/documents": lambda s: {"params": {"name": "b.txt"}, "content": "Another page."},
    f"POST {S}/remember": lambda s: {"json": {"text": "Page Ravi first."}},
    f"POST {S}/flush": lambda s: {},
    f"POST {S}/{{action}}": lambda s: {"params": {"observation": s.observation}},
    f"POST {S}/erase": lambda s: {"params": {"entry": 1}},
    f"DELETE {S}": lambda s: {},
    "POST /v1/import": lambda s: {"params": {"replace": True}, "content": s.export},
}
LISTS = ["/v1/sessions?erased=1", "/v1/search?query=decided", "/v1/search?since=2001-01-01", "/v1/feed", "/v1/export"]


class World:
    def __init__(self, server, client):
        self.app, self._client = server.app, client
        tenants = [Tenant(name="acme", sessions="acme/*"), Tenant(name="reader", sessions="acme/*", read_only=True)]
        self._tokens = {each.name: self.app.state.tokens.add(each) for each in tenants} | {"admin": "admin"}

    def ask(self, who, route, session="-", **request):
        method, path = route.split()
        path = path.format(id=session, tool="sentry", action="strike", name="acme")
        headers = {"Authorization": f"Bearer {self._tokens[who]}"}
        return self._client.stream(method, path, headers=headers, **request)

    def answer(self, who, route, session="-", **request):
        with self.ask(who, route, session, **request) as response:
            is_endless = response.headers.get("content-type", "").startswith("text/event-stream")
            body = b"" if is_endless else response.read()
        text = gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body
        return SimpleNamespace(status=response.status_code, body=body, text=text.decode())

    def fill(self, name, word):
        said = {"session": name, "role": "user", "content": f"We decided to buy {word}, because it is cheap."}
        self.answer("admin", "POST /v1/events", json=said)
        self.answer("admin", f"POST {S}/documents", name, params={"name": f"{word}.txt"}, content=f"About {word}.")
        self.answer("admin", f"POST {S}/flush", name)
        [block] = json.loads(self.answer("admin", f"GET {S}/snapshot", name).text)["log"]["blocks"]
        export = self.answer("admin", "GET /v1/export", params={"sessions": name}).body
        return SimpleNamespace(name=name, observation=block["observations"][0]["id"], export=export)

    def everything(self):
        return [self.answer("admin", route, VICTIM).text for route in ("GET /v1/sessions", f"GET {S}/snapshot")]


@pytest.fixture(scope="module", params=["embedded", "kafka"])
def world(request, tmp_path_factory):
    with ExitStack() as stack:
        settings = {"data_dir": tmp_path_factory.mktemp("data"), "api_token": "admin"}
        if request.param == "kafka":
            deployment = stack.enter_context(Deployment(request.getfixturevalue("kafka"), settings["data_dir"]))
            deployment.start_worker().ready()
            settings |= deployment.settings
            producer = Producer({"bootstrap.servers": settings["brokers"]})
            for key, word in [(VICTIM, SECRET), (None, SECRET), (OWN, OWN_WORD)]:
                producer.produce(deployment.topic("events"), f"not JSON: {word}", key)
            producer.flush()
        server = stack.enter_context(serving(**settings))
        world = World(server, stack.enter_context(httpx2.Client(base_url=server.url, trust_env=False, timeout=90)))
        world.is_on_kafka = request.param == "kafka"
        until(lambda: len(server.app.state.backend.dead_letters()) == 3 * world.is_on_kafka)
        world.victim, world.own = world.fill(VICTIM, SECRET), world.fill(OWN, OWN_WORD)
        yield world


def test_every_route_is_probed(world):
    paths = json.loads(world.answer("admin", "GET /openapi.json").text)["paths"]
    described = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    routes = [each for each in iter_route_contexts(world.app.routes) if each.methods]
    served = {f"{method} {re.sub(r':[a-z_]+}', '}', each.path)}" for each in routes for method in each.methods}
    assert described | served == {*READS, *WRITES, *PUBLIC, *ADMINISTRATORS, *TESTED_WITH_A_PROVIDER}


def test_a_tenant_neither_reads_nor_changes_anothers_session_nor_learns_that_it_exists(world):
    before = world.everything()
    absent = SimpleNamespace(**vars(world.victim) | {"name": ABSENT})
    for route, probe in (READS | WRITES).items():
        there, not_there = (world.answer("acme", route, each.name, **probe(each)) for each in (world.victim, absent))
        assert there.status == 403 or route in READS, route
        assert SECRET not in there.text, route
        assert VICTIM not in there.text or VICTIM in str(probe(world.victim)) or route == "POST /v1/import", route
        assert (there.status, there.text.replace(VICTIM, ABSENT)) == (
            not_there.status,
            not_there.text.replace(VICTIM, ABSENT),
        ), route
        assert world.answer("acme", route, params={"session": VICTIM}).status != 204, route
    mixed = [{"session": name, "role": "user", "content": "Hello."} for name in (OWN, VICTIM)]
    assert world.answer("acme", "POST /v1/events", json=mixed).status == 403
    assert {world.answer("acme", route).status for route in ADMINISTRATORS} == {403}
    assert world.everything() == before


def test_lists_hold_only_the_tenants_own(world):
    for path in [*LISTS, *["/v1/dead-letters"] * world.is_on_kafka]:
        whole, own = (world.answer(who, f"GET {path}").text for who in ("admin", "acme"))
        assert VICTIM in whole, path
        assert (OWN in own, "globex" in own, SECRET in own) == (True, False, False), path


def test_a_read_only_token_reads_and_changes_nothing(world):
    before = world.everything()
    for route, probe in (READS | WRITES).items():
        assert world.answer("reader", route, OWN, **probe(world.own)).status == (200 if route in READS else 403), route
    assert world.everything() == before


def test_the_stream_of_changes_tells_only_of_the_tenants_own(world):
    with world.ask("acme", "GET /v1/changes") as stream:
        for name in ("globex/later", "acme/later"):
            world.answer("admin", "POST /v1/events", json={"session": name, "role": "user", "content": "Hello."})
            world.answer("admin", f"GET {S}/stats", name)
        assert "acme/later" in next(line for line in stream.iter_lines() if line.startswith("data:"))


def test_each_probe_works_on_the_tenants_own_session(world):
    """Or a refusal above might only mean that the probe is malformed."""
    for route, probe in (READS | WRITES).items():
        assert world.answer("acme", route, OWN, **probe(world.own)).status in (200, 204), route
