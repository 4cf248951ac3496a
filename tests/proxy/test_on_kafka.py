"""Two servers share nothing but Kafka, and a client's requests reach them in turns."""

from tests.integrations.scripted_agent import Call
from tests.proxy.agents import Agent
from tests.server.serving import serving


def test_a_conversation_moves_between_servers(deployment, provider, http):
    deployment.start_worker()
    settings = deployment.settings | provider.settings | {"proxy_wait_seconds": 60}
    provider.steps = [Call("read", {"path": "a"}), Call("recall", {"grep": "contents"}), "Read.", "Yes."]
    with serving(**settings) as one, serving(**settings) as other:
        first, second = (
            Agent("anthropic", f"{each.url}/proxy/s", stream=True, http_client=http) for each in (one, other)
        )
        first.history = second.history = [{"role": "user", "content": "Read a."}]
        first.answer(first.step())
        assert (second.ask(), first.ask("Sure?")) == ("Read.", "Yes.")
        tail = one.app.state.backend.snapshot("s", 60).tail
    said = [entry.content for entry in tail if entry.content and entry.tool != "recall"]
    assert said == ["Read a.", "contents of a", "Read.", "Sure?", "Yes."]
    assert len({entry.thread for entry in tail}) == 1
