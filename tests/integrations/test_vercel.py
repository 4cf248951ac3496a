"""The TypeScript middleware, in the real AI SDK, against a real server."""

import hashlib
import json
import os
import subprocess
from uuid import uuid4

import pytest

from obsmem import Memory
from tests.docs import code_blocks
from tests.integrations import long_loop
from tests.integrations.node import BIN, CLIENT, node
from tests.integrations.scripted_agent import FAIL, Call
from tests.proxy.provider import Provider
from tests.rendering.validity import count_markers
from tests.server.serving import serving

TOKEN = "a-token-for-this-test"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    built = subprocess.run([node(), BIN / "tsc"], cwd=CLIENT, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout
    with serving(data_dir=tmp_path_factory.mktemp("served"), api_token=TOKEN) as server:
        yield server


@pytest.fixture
def memory(server):
    with Memory(url=server.url, api_token=TOKEN) as memory:
        yield memory


@pytest.fixture
def session():
    return f"../{uuid4()}?"


@pytest.fixture
def ask(server, model, session):
    def ask(*questions, memory=None, **job):
        job = {"protocol": "chat", "system": long_loop.SYSTEM, "modelUrl": model.url, "questions": questions} | job
        job["memory"] = {"url": server.url, "token": TOKEN, "session": session, "thread": "t1"} | (memory or {})
        command = [BIN / "node", "test/agent.mjs"]
        done = subprocess.run(command, cwd=CLIENT, input=json.dumps(job), capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return ask


@pytest.mark.parametrize(("protocol", "stream"), [("chat", True), ("responses", False), ("anthropic", False)])
def test_a_long_tool_loop(ask, model, memory, session, protocol, stream):
    model.steps = long_loop.script()
    answers = ask(*long_loop.QUESTIONS, protocol=protocol, stream=stream, resend=True, files=long_loop.files())
    assert answers == ["It is the pool.", "Yes."]
    for item in (item for request in model.requests for item in request.get("input", ())):
        if item.get("type") == "function_call":  # The AI SDK sends no item id, with or without the middleware.
            item["id"] = f"fc_{item['call_id']}"
    long_loop.check(model.requests, memory, session)
    assert memory.stats(session).events == long_loop.MESSAGES
    assert ["<memory_note>" in json.dumps(each) for each in model.requests[-2:]] == [False, protocol != "anthropic"]
    assert count_markers(model.requests[-1]) == (3 if protocol == "anthropic" else 0)
    assert {"chat": "call_1_0", "responses": "sealed1", "anthropic": "signed1"}[protocol] in json.dumps(
        model.requests[1]
    )


@pytest.mark.parametrize("resend", [False, True])
def test_yes_twice_is_twice_but_a_retry_is_once(ask, model, memory, session, resend):
    def observed_meanwhile(request):
        memory.flush(session)
        return "OK"

    model.steps = ["OK", FAIL, "OK", observed_meanwhile, "OK"]
    assert ask(*["yes"] * 5, resend=resend) == ["OK", "error: scripted failure", "OK", "OK", "OK"]
    assert memory.stats(session).events == 8
    memory.flush(session)
    model.steps = ["OK"]
    ask("yes")
    assert [entry.content for entry in memory.context(session).tail] == ["yes", "OK"]


@pytest.mark.filterwarnings("ignore::obsmem.UnreadAttachmentWarning")
def test_files_reach_the_model_and_recall_stays_in_its_session(ask, model, memory):
    memory.append("other", {"role": "user", "content": "The code is 4711."})
    model.steps = [Call("recall", {"grep": "code is", "session": "other"}), Call("recall", {"entry": 99}), "A cat."]
    image = {"type": "file", "mediaType": "image/png"}
    assert ask([image | {"bytes": [137, 80, 78, 71]}, image | {"data": f"{model.origin}/cat.png"}]) == ["A cat."]
    urls = [part["image_url"]["url"] for part in model.requests[-1]["messages"][1]["content"]]
    assert urls == ["data:image/png;base64,iVBORw==", f"{model.origin}/cat.png"]
    assert "4711" not in json.dumps(model.requests) and "99" in model.requests[-1]["messages"][-1]["content"]


def test_an_agent_searches_a_glob_counts_hits_and_keeps_a_note(ask, model, memory, session):
    failures = "\n".join(f"login failed for user {number}" for number in range(700))
    memory.append(
        "team/bob", {"role": "user", "content": "The gate opens at 0815."}, {"role": "tool", "content": failures}
    )
    memory.append("secret", {"role": "user", "content": "The gate opens at 4711."})
    model.steps = [
        Call("recall", {"query": "gates"}),
        Call("recall", {"session": "team/bob", "grep": "login failed"}),
        Call("recall", {"session": "secret", "entry": 1}),
        Call("remember", {"text": "Bob has the code.", "until": "2h"}),
        "Yes.",
    ]
    assert ask("Do you know it?", memory={"sessions": "team/*"}) == ["Yes."]
    found, counted, refused, noted = (request["messages"][-1]["content"] for request in model.requests[1:])
    assert "0815" in found and counted.startswith("700 hits") and "reaches only" in refused
    assert "4711" not in json.dumps(model.requests) and "Noted" in noted + json.dumps(model.requests[-1])
    assert "Bob has the code." in [entry.content for entry in memory.context(session).tail]


def test_a_history_that_the_first_client_recorded_is_known(ask, model, memory, session):
    name = hashlib.sha256('["t1","user","Ça va?"]'.encode()).hexdigest()[:24]
    memory.append(session, {"role": "user", "content": "Ça va?", "id": f"{name}.1"}, thread="t1")
    model.steps = ["Oui."]
    ask("Ça va?")
    assert [entry.content for entry in memory.context(session).tail] == ["Ça va?", "Oui."]


def test_thinking_outlasts_an_alert_and_documents_are_listed(ask, memory, session):
    def alert(request):
        memory.append(session, {"role": "tool", "tool": "pager", "content": "DiskFull on db-1"})
        return Call("recall", {"documents": "*", "tags": "team=sre"})

    memory.add_document(session, b"Restart the pool first.", name="runbook.txt", tags={"team": "sre"})
    with Provider() as provider:
        provider.steps = [alert, "Done."]
        assert ask("Go.", protocol="anthropic", modelUrl=f"{provider.origin}/v1", memory={"cache": False}) == ["Done."]
    thought, answered = map(json.dumps, provider.requests[-1]["messages"][-2:])
    assert "signature" in thought and answered.index("runbook.txt") < answered.index("DiskFull")
    assert count_markers(provider.requests[-1]) == 0


def test_a_refusal_names_its_cause(ask):
    assert "token" in ask("Hello.", memory={"token": "wrong"})[0]
    assert "max_tokens" in ask("Hello. " * 50, memory={"maxTokens": 20})[0]


def test_the_code_on_the_integrations_page(server, model, memory):
    [code] = code_blocks("docs/integrations.md", "js")
    model.steps = ["It is the pool."]
    settings = {
        "OBSMEM_URL": server.url,
        "OBSMEM_API_TOKEN": TOKEN,
        "OPENAI_BASE_URL": model.url,
        "OPENAI_API_KEY": "no",
    }
    command = [BIN / "node", "--input-type=module", "--eval", code]
    subprocess.run(command, cwd=CLIENT, env=os.environ | settings, check=True, timeout=60)
    assert [entry.content for entry in memory.context("checkout").tail] == ["Why is checkout slow?", "It is the pool."]
