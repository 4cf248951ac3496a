"""A hundred turns through the proxy, by the real SDKs with only their base URL changed."""

import json
import re
import subprocess

import pytest

from obsmem_processors.tokens import count_tokens
from tests.integrations.node import CLIENT, node
from tests.integrations.scripted_agent import Call
from tests.proxy.agents import APIS, SYSTEM

TURNS = 100
QUESTION = "Why is checkout slow? Never restart the primary."
LEASE = "4f2a77c1"
PLANTED = f"2026-03-02T09:30:07 ERROR timeout while renewing lease {LEASE}"
MOST_PROMPT_TOKENS = 9_000


def log(path):
    number = int(path)
    lines = [f"2026-03-02T09:{n % 60:02}:07 INFO pod-{number} GET /cart/{n * 7919} 200" for n in range(12)]
    if number == 2:
        lines = [*lines * 50, PLANTED, "    held by worker-7 since epoch 90210", *lines * 50]
    return "\n".join(lines)


def script():
    def last(request):
        return json.dumps((request.get("messages") or request["input"])[-1])

    def open_the_hit(request):
        assert PLANTED in last(request)
        return Call("recall", {"entry": int(re.search(r"== entry (\d+)", last(request))[1]), "lines": "601:602"})

    def conclude(request):
        return "A lease timed out." if "epoch 90210" in last(request) else f"Not found in {last(request)}"

    reads = [Call("read", {"path": str(number)}) for number in range(TURNS - 1)]
    return [["I will read.", *reads[:2]], *reads[2:], Call("recall", {"grep": LEASE}), open_the_hit, conclude, "Yes."]


def check(provider, memory, session, answers, seen_by_client):
    assert answers == ["A lease timed out.", "Yes."]
    assert len(provider.requests) == TURNS + 2
    assert "recall" not in seen_by_client
    prompts = [body.decode() for body in provider.bodies]
    assert all(SYSTEM in each and "Never restart the primary" in each for each in prompts)
    assert count_tokens(max(prompts, key=len)) < MOST_PROMPT_TOKENS < memory.stats(session).raw_tokens / 6
    for said in (QUESTION, "pod-40 GET /cart/7919 ", "Is that all?"):
        assert memory.recall(session, grep=said).text.count(said) == 1
    assert memory.stats(session).repeats == 0
    if "claude" in provider.requests[0]["model"]:
        assert sum('"thinking"' in each for each in prompts) > TURNS * 0.6


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_the_providers_sdks(agent, provider, memory, session, api, stream):
    provider.steps = script()
    agent = agent(api, stream=stream, read=log)
    answers = [agent.ask(QUESTION), agent.ask("Is that all?")]
    assert len(agent.turns) == TURNS
    check(provider, memory, session, answers, repr([turn.raw for turn in agent.turns]))


@pytest.mark.parametrize(("api", "stream"), [("chat", True), ("responses", False), ("anthropic", True)])
def test_the_ai_sdk(base, provider, memory, session, api, stream):
    provider.steps = script()
    files = {str(number): log(number) for number in range(TURNS)}
    job = {"protocol": api, "stream": stream, "modelUrl": f"{base}/v1", "system": SYSTEM, "files": files}
    job["questions"] = [QUESTION, "Is that all?"]
    command = [node(), "test/plain-agent.mjs"]
    done = subprocess.run(command, cwd=CLIENT, input=json.dumps(job), capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout.splitlines()[-1])
    check(provider, memory, session, result["answers"], json.dumps(result["history"]))
