"""What passes through unchanged, what is refused, and what happens when the memory or the provider is away."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anthropic
import openai
import pytest
from prometheus_client import REGISTRY

from obsmem import Unavailable
from obsmem.server.load import MOST_REQUESTS
from tests.integrations.scripted_agent import Call
from tests.proxy.agents import APIS, KEY
from tests.proxy.provider import Stalled, Status
from tests.rendering.support import assistant, user
from tests.server.serving import serving, until

HELLO = {"model": "m", "messages": [user("Hi.")]}


def counted(memory):
    return REGISTRY.get_sample_value("obsmem_proxy_requests_total", {"api": "openai", "memory": memory}) or 0


def test_headers_parameters_and_errors_pass_through(http, base, provider, session):
    provider.steps = ["Hello.", Status(429, {"retry-after": "7", "set-cookie": "affinity=1"}), "Hello."]
    headers = {"authorization": "Bearer k", "openai-project": "p", "connection": "keep-alive, x-hop", "x-hop": "1"}
    request = HELLO | {"seed": 7, "unknown": {"é": [1.5]}}
    answer = http.post(f"{base}/v1/chat/completions?api-version=a%2Fb", json=request, headers=headers)
    path, got = provider.calls[0]
    assert path == "/v1/chat/completions?api-version=a%2Fb"
    assert (got["authorization"], got["openai-project"], got["x-hop"]) == ("Bearer k", "p", None)
    assert provider.requests[0] == request | {"tools": provider.requests[0]["tools"]}
    assert (answer.headers["x-request-id"], answer.headers["x-obsmem-memory"]) == ("req_scripted", "used")
    assert answer.json()["usage"]["total_tokens"] == 110

    refused = http.post(f"{base}/v1/chat/completions", json=HELLO)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "7")
    assert refused.json() == {"error": {"message": "scripted failure"}}
    http.cookies.clear()
    http.post(f"{base}/v1/chat/completions", json=HELLO)
    assert provider.calls[-1][1]["cookie"] is None


def test_a_redirect_is_not_followed(http, base, provider):
    provider.steps = [Status(307, {"location": f"{provider.origin}/elsewhere"})]
    assert http.post(f"{base}/v1/chat/completions", json=HELLO).status_code == 307
    assert len(provider.calls) == 1


def test_a_clients_other_calls_pass_and_are_not_recorded(http, base, provider, memory, session):
    assert http.post(f"{base}/v1/embeddings", json={"input": "a"}).json() == {"path": "/v1/embeddings"}
    assert http.get(f"{base}/v1/models").json() == {"path": "/v1/models"}
    assert memory.stats(session).events == 0


@pytest.mark.parametrize(
    ("path", "body", "status", "named"),
    [
        ("chat/completions", HELLO | {"n": 2}, 400, "`n`"),
        ("chat/completions", HELLO | {"functions": [{"name": "f"}]}, 400, "`functions`"),
        ("responses", {"input": "Hi.", "previous_response_id": "resp_1"}, 400, "`previous_response_id`"),
        ("responses", {"conversation": "conv_1"}, 400, "`conversation`"),
        ("responses", {"input": "Hi.", "background": True}, 400, "`background`"),
        ("messages", HELLO | {"thread": {"type": "create"}}, 400, "`thread`"),
        ("messages", {"messages": "Hi."}, 400, "`messages`"),
        ("responses", {"input": [7]}, 400, "`input`"),
        ("messages", HELLO | {"tools": {"a": 1}}, 400, "`tools`"),
        ("chat/completions", HELLO | {"tools": [{"function": 1}]}, 400, "`tools`"),
        ("messages", {"messages": [{"role": "user", "content": [{"text": "Hi."}]}]}, 400, "lacks 'type'"),
        (
            "chat/completions",
            {"messages": [{"role": "user", "content": [{"type": "text", "text": 1}]}]},
            400,
            "malformed",
        ),
        ("chat/completions", [], 400, "JSON object"),
        ("responses/resp_1/cancel", {}, 404, "responses/resp_1/cancel"),
        ("files", {}, 404, "files"),
    ],
)
def test_a_refusal_names_its_cause(http, base, provider, memory, session, path, body, status, named):
    answer = http.post(f"{base}/v1/{path}", json=body)
    assert answer.status_code == status and named in answer.json()["error"]["message"]
    assert provider.calls == [] and memory.stats(session).events == 0


@pytest.mark.parametrize("api", APIS)
def test_a_system_message_in_mid_conversation_stays_in_it(agent, provider, api):
    provider.steps = ["Hello.", "Bonjour.", "Yo."]
    first = agent(api)
    first.ask("Hi.")
    first.history += [user("Again."), {"role": "system", "content": "Answer in French."}]
    first.ask()
    agent(api).ask("Hey.")
    assert [json.dumps(each).count("in French") for each in provider.requests] == [0, 1, 0]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("fails", ["snapshot", "send"])
def test_without_the_memory_a_request_goes_on_unchanged(
    http, base, server, provider, memory, session, monkeypatch, stream, fails
):
    def away(*_):
        raise Unavailable("the broker does not answer")

    provider.steps, before = ["Hello.", "Fine."], counted("unavailable")
    body = json.dumps(HELLO | {"stream": stream}, indent=3).encode()
    with monkeypatch.context() as patch:
        patch.setattr(server.app.state.backend, fails, away)
        answer = http.post(f"{base}/v1/chat/completions", content=body)
    assert provider.bodies == [body] and "lo." in answer.text
    assert answer.headers["x-obsmem-memory"] == "unavailable"
    until(lambda: counted("unavailable") == before + 1)
    http.post(
        f"{base}/v1/chat/completions", json=HELLO | {"messages": [user("Hi."), assistant("Hello."), user("And?")]}
    )
    assert [entry.content for entry in memory.context(session).tail] == ["Hi.", "Hello.", "And?", "Fine."]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("recalls", [False, True])
def test_a_memory_that_fails_midway_costs_no_answer(agent, server, provider, monkeypatch, stream, recalls):
    def fail(request):
        monkeypatch.setattr(server.app.state.backend, "send", None)
        return Call("recall", {"entry": 1}) if recalls else "Hello."

    outcome = "unavailable" if recalls else "unrecorded"
    provider.steps, before = [fail, "Hello."], counted(outcome)
    assert agent(stream=stream).ask("Hi.") == "Hello."
    until(lambda: counted(outcome) == before + 1)


def test_slow_streams_hold_up_no_other_route(http, base, server, provider):
    release = threading.Event()
    stalled = provider.steps = [Stalled("Slowly.", release=release) for _ in range(MOST_REQUESTS + 2)]
    waiting = [each.waiting for each in stalled]

    def ask(number):
        return http.post(f"{base}-{number}/v1/chat/completions", json=HELLO | {"stream": True}).text

    with ThreadPoolExecutor(len(waiting)) as pool:
        answers = pool.map(ask, range(len(waiting)))
        try:
            assert all(each.wait(60) for each in waiting)
            assert http.get(f"{server.url}/v1/sessions").status_code == 200
        finally:
            release.set()
        assert all(answer.endswith("data: [DONE]\n\n") for answer in answers)


def test_tokens_limits_and_the_callers_key(agent, http, provider, tmp_path, capfd):
    settings = {"data_dir": tmp_path, "api_token": "secret", "proxy_max_tokens": 1_000}
    # Anthropic's upstream is left at a port that refuses.
    with serving(**settings, proxy_openai_url=provider.origin) as server:

        def token(name, **more):
            query, headers = {"name": name, "sessions": "acme/*"} | more, {"authorization": "Bearer secret"}
            return http.post(f"{server.url}/v1/tokens", params=query, headers=headers).json()["token"]

        def ask(session, token, api="chat", tool="read"):
            headers = {"X-Obsmem-Token": token} if token else {"Authorization": "Bearer secret"}
            return agent(api, f"{server.url}/proxy/{session}", default_headers=headers, tool=tool).ask("Hi.")

        writer, reader = token("writer"), token("reader", read_only=True)
        for session, given, status in [("acme/a", None, 401), ("other", writer, 403), ("acme/a", reader, 403)]:
            with pytest.raises(openai.APIStatusError) as refused:
                ask(session, given)
            assert refused.value.status_code == status
        with pytest.raises(openai.BadRequestError, match="proxy_max_tokens"):
            ask("acme/a", writer, tool="word " * 2_000)
        with pytest.raises(anthropic.InternalServerError, match="proxy_anthropic_url"):
            ask("acme/a", writer, "anthropic")
        assert provider.calls == []
        provider.steps = ["Hello."]
        assert ask("acme/a", writer) == "Hello."
    [(_, headers)] = provider.calls
    assert headers["authorization"] == f"Bearer {KEY}" and writer not in str(headers)
    stored = b"".join(path.read_bytes() for path in Path(tmp_path).rglob("*") if path.is_file())
    assert b"Hello." in stored and KEY.encode() not in stored and KEY not in str(capfd.readouterr())
