import threading

import httpx2
import pytest
from fastapi import Request

from obsmem import Forbidden, Memory
from obsmem.server import load, quotas
from obsmem_schemas.tenants import Tenant
from obsmem_streams import tokens
from obsmem_streams.settings import load_settings
from obsmem_streams.tokens import Tokens
from tests.scripted_model import ScriptedModel

SAID = {"role": "user", "content": "Never restart the primary."}


@pytest.fixture(autouse=True)
def _short_trust(monkeypatch):
    monkeypatch.setattr(tokens, "TRUST_SECONDS", 0.05)


def add(name, **more):
    """As the command does it: beside the server, and not through it."""
    return Tokens(load_settings()).add(Tenant(name=name, sessions=f"{name}/*", **more))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_a_token_works_at_once_is_stored_hashed_and_ends_with_its_streams(serve, tmp_path):
    http = serve(api_token="admin")
    token = add("acme")
    assert token[-48:] not in (tmp_path / "data/tokens/acme.json").read_text()
    with Memory(url=http.url, api_token=token) as memory:
        memory.append("acme/shop", SAID)
        with pytest.raises(Forbidden, match=r"acme/\*"):
            memory.context("acme")
    for wrong in (token[:-1] + "01"[token.endswith("0")], token.replace("acme", "other")):
        assert http.get("/v1/sessions", headers=bearer(wrong)).status_code == 401
    with http.stream("GET", "/v1/changes", headers=bearer(token)) as stream:
        Tokens(load_settings()).revoke("acme")
        assert http.get("/v1/sessions", headers=bearer(token)).status_code == 401
        http.post("/v1/events?session=acme/shop", json=SAID, headers=bearer("admin"))
        lines = []
        with pytest.raises(httpx2.RemoteProtocolError):
            lines.extend(stream.iter_lines())
        assert not any("acme" in line for line in lines)
    add("acme")
    assert http.get("/v1/sessions", headers=bearer(token)).status_code == 401


def test_once_there_are_tenants_nobody_gets_in_by_leaving_the_token_out(http):
    assert http.get("/v1/sessions").status_code == 200
    token = add("acme")
    assert http.get("/v1/sessions", headers=bearer(token)).status_code == 200
    assert http.get("/v1/sessions").status_code == 401


def test_a_route_that_is_not_marked_is_closed_to_tenants(serve):
    http = serve(api_token="admin")

    @http.server.app.get("/v1/new")
    def new(request: Request) -> int:
        return len(request.app.state.backend.usages(1))

    assert [http.get("/v1/new", headers=bearer(each)).status_code for each in ("admin", add("acme"))] == [200, 403]


def test_a_tenant_over_its_rate_is_told_when_to_return_and_others_go_on(serve):
    http = serve(api_token="admin")
    limited, other = bearer(add("acme", requests_per_minute=2)), bearer(add("globex", requests_per_minute=2))
    *allowed, refused = (http.post("/v1/events?session=acme/s", json=SAID, headers=limited) for _ in range(3))
    assert [each.status_code for each in (*allowed, refused)] == [200, 200, 429]
    assert 1 <= int(refused.headers["retry-after"]) <= 30
    assert http.get("/v1/sessions", headers=other).status_code == 200
    assert http.get("/v1/sessions/acme/s/stats", headers=bearer("admin")).json()["events"] == 2


def test_a_tenant_takes_half_of_the_server_at_most(serve, monkeypatch):
    monkeypatch.setattr(load, "MOST_REQUESTS", 2)
    http, entered, release = serve(api_token="admin"), threading.Event(), threading.Event()
    greedy, other = bearer(add("acme")), bearer(add("globex"))
    monkeypatch.setattr(http.backend, "send", lambda *_, **__: entered.set() or release.wait(30))
    slow = threading.Thread(target=lambda: http.post("/v1/events?session=acme/s", json=SAID, headers=greedy))
    slow.start()
    entered.wait(30)
    assert [http.get("/v1/sessions", headers=each).status_code for each in (greedy, other)] == [503, 200]
    release.set()
    slow.join()


@pytest.mark.filterwarnings("ignore:with a url")
@pytest.mark.parametrize("place", ["embedded", "kafka"])
def test_a_tenant_over_its_model_tokens_is_observed_without_the_model(place, request, serve, monkeypatch):
    monkeypatch.setattr(quotas, "COUNT_SECONDS", 0)
    with ScriptedModel() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        settings = {}
        if place == "kafka":
            deployment = request.getfixturevalue("deployment")
            deployment.start_worker().ready()
            settings = deployment.settings
        http = serve(api_token="admin", **settings)

        def author(token, session):
            with Memory(url=http.url, api_token=token) as memory:
                memory.append(session, SAID)
                memory.flush(session)
                [block] = memory.context(session).blocks
                return block.author

        store = http.server.app.state.tokens
        limited = store.add(Tenant(name="acme", sessions="acme/*", hourly_model_tokens=10))
        other = store.add(Tenant(name="globex", sessions="globex/*", hourly_model_tokens=10))
        assert [author(limited, "acme/1"), author(limited, "acme/2")] == ["model", "extractive"]
        assert author(other, "globex/1") == "model"
        http.delete("/v1/sessions/acme/1", headers=bearer(limited))
        assert author(limited, "acme/3") == "extractive"
