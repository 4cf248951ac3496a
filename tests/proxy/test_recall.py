"""The model's calls of `recall` are answered by the proxy, and the client sees nothing of them."""

import json

import anthropic
import openai
import pytest

from obsmem.proxy.rounds import RECALL_ROUNDS
from tests.integrations.scripted_agent import Call
from tests.proxy.agents import APIS
from tests.proxy.provider import Status
from tests.rendering.support import user

pytestmark = [pytest.mark.parametrize("api", APIS), pytest.mark.parametrize("stream", [False, True])]


@pytest.fixture(autouse=True)
def _known(memory, session):
    memory.append(session, user("The gate opens at 0815."), thread="earlier")
    memory.append(f"{session}/other", user("The gate opens at 4711."))


def test_a_search_stays_in_its_session_and_usage_adds_up(agent, provider, memory, session, api, stream):
    outside = Call("recall", {"entry": 1, "session": f"{session}/other"})
    provider.steps = [["Let me look. ", Call("recall", {"query": "gates"}), outside], "At 0815.", "Bye."]
    agent = agent(api, stream=stream)
    assert agent.ask("When?") == "Let me look. " * stream + "At 0815."
    assert agent.turns[0].output_tokens == 20 and "recall" not in repr(agent.turns[0].raw)
    assert ["0815" in json.dumps(each) for each in provider.requests] == [False, True]
    agent.ask("Thanks.")
    sent = json.dumps(provider.requests[-1])
    assert "4711" not in sent and sent.count("Let me look.") == sent.count("At 0815.") == 1
    assert api != "anthropic" or sent.count('"signature"') == 2
    assert memory.stats(session).repeats == 0


def test_a_recall_beside_the_clients_own_calls(agent, provider, api, stream):
    provider.steps = [
        [Call("read", {"path": "a"}), Call("recall", {"grep": "gate"}), Call("read", {"path": "b"})],
        "Ok.",
    ]
    agent = agent(api, stream=stream)
    agent.ask("Go.")
    assert [arguments for _, _, arguments in agent.turns[0].calls] == [{"path": "a"}, {"path": "b"}]
    assert all(text in json.dumps(provider.requests[1]) for text in ("0815", "contents of a", "contents of b"))


def test_a_model_that_only_recalls_is_stopped(agent, provider, api, stream):
    provider.steps = [Call("recall", {"entry": 1})] * (RECALL_ROUNDS + 2)
    assert agent(api, stream=stream).ask("Go.") == ""
    assert not provider.steps
    assert json.dumps(provider.requests[-1]).count("opens at 0815") == RECALL_ROUNDS
    assert ["tool_choice" in each for each in provider.requests[-2:]] == [False, True]


def test_the_clients_own_recall_is_the_clients(agent, provider, api, stream):
    provider.steps = [Call("obsmem_recall", {"grep": "gate"}), Call("recall", {"path": "a"}), "Done."]
    assert agent(api, stream=stream, tool="recall").ask("Go.") == "Done."
    assert all(text in json.dumps(provider.requests[-1]) for text in ("0815", "contents of a"))


def test_an_error_after_a_recall_reaches_the_client(agent, provider, memory, session, api, stream):
    provider.steps = [Call("recall", {"grep": "gate"}), Status(529), "Done."]
    agent = agent(api, stream=stream)
    with pytest.raises((openai.APIError, anthropic.APIError), match="scripted failure"):
        agent.ask("Go.")
    assert agent.ask() == "Done."
    assert provider.requests[2] == provider.requests[0]
    assert [entry.content for entry in memory.context(session).tail[1:] if entry.content] == ["Go.", "Done."]
