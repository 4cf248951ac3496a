import json

import pytest
from pydantic_ai import Agent, BinaryContent, ModelRetry
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from obsmem import UnreadAttachmentWarning
from obsmem.integrations.pydantic_ai import MemoryCapability
from tests.integrations import long_loop
from tests.integrations.scripted_agent import FAIL, Call
from tests.proxy.provider import Provider
from tests.rendering.support import user


def read(path: str) -> str:
    """Read a file."""
    return long_loop.files().get(path, f"contents of {path}")


def make_agent(origin, memory, protocol="chat", session="s", agent=None, **options):
    if protocol == "anthropic":
        provider = AnthropicProvider(base_url=origin, api_key="none")
        model = AnthropicModel("claude-scripted", provider=provider, settings={"max_tokens": 100})
    else:
        provider = OpenAIProvider(base_url=f"{origin}/v1", api_key="none")
        kind, name = (OpenAIChatModel, "scripted") if protocol == "chat" else (OpenAIResponsesModel, "gpt-6-luna")
        model = kind(name, provider=provider)
    capabilities = [MemoryCapability(memory, session, **options)]
    return Agent(
        model, **{"instructions": long_loop.SYSTEM, "tools": [read]} | (agent or {}), capabilities=capabilities
    )


def said(memory, session="s"):
    return [entry.content for entry in memory.context(session).tail if entry.content]


def test_a_long_tool_loop(model, memory):
    model.steps, history = long_loop.script(), []
    agent = make_agent(model.origin, memory)
    for question in long_loop.QUESTIONS:
        history = agent.run_sync(question, message_history=history).all_messages()
    long_loop.check(model.requests, memory, "s")
    assert memory.stats("s").events == long_loop.MESSAGES
    assert long_loop.files()["huge.log"] in [part.content for each in history[::2] for part in each.parts]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("protocol", "kept"), [("responses", "encrypted_content"), ("anthropic", "signature")])
def test_reasoning_comes_back_as_a_strict_provider_wants_it(memory, protocol, kept, stream):
    async def listen(run, events):
        async for _ in events:
            pass

    def flush(request):
        memory.flush("s")
        return Call("read", {"path": "c"})

    with Provider() as provider:
        provider.steps = [Call("read", {"path": "a"}), ["And b.", Call("read", {"path": "b"})], flush, "Done."]
        agent = make_agent(provider.origin, memory, protocol)
        assert agent.run_sync("Go.", event_stream_handler=listen if stream else None).output == "Done."
    assert [json.dumps(each.get("input") or each["messages"]).count(kept) for each in provider.requests[:3]] == [
        0,
        1,
        2,
    ]
    assert said(memory) == ["contents of c", "Done."]


def test_a_retry_is_one_message_and_the_memory_stands_in_for_a_history(model, memory):
    model.steps, agent = [FAIL, "Hello.", "Hello."], make_agent(model.origin, memory)
    with pytest.raises(ModelHTTPError):
        agent.run_sync("Hi.")
    agent.run_sync("Hi.")
    agent.run_sync("Hi.")
    assert said(memory) == ["Hi.", "Hello."] * 2
    assert [each["content"] for each in model.requests[-1]["messages"]] == [long_loop.SYSTEM, "Hi.", "Hello.", "Hi."]


def test_the_frameworks_own_words_reach_the_model_and_are_not_recorded(model, memory):
    agent = make_agent(model.origin, memory, agent={"instructions": None, "system_prompt": "Be brief."})

    @agent.output_validator
    def polite(output: str) -> str:
        if "please" not in output:
            raise ModelRetry("Say please.")
        return output

    model.steps = ["Wait.", "Wait, please."]
    agent.run_sync("Hi.")
    first, *_, last = model.requests[-1]["messages"]
    assert first["content"] == "Be brief." and "Say please." in last["content"]
    assert said(memory) == ["Hi.", "Wait.", "Wait, please."]


def test_an_output_tool_and_a_failed_tool_are_recorded(model, memory):
    def fragile() -> str:
        raise ModelRetry("Try later.")

    model.steps = [Call("fragile"), Call("final_result", {"response": 7})]
    assert make_agent(model.origin, memory, agent={"output_type": int, "tools": [fragile]}).run_sync("Go.").output == 7
    assert "Try later." in model.requests[-1]["messages"][-1]["content"]
    assert [entry.tool for entry in memory.context("s").tail] == [None, None, "fragile", None, "final_result"]


def test_the_run_chooses_the_session_and_recall_stays_in_it(model, memory):
    memory.append("bob", user("The code is 4711."))
    model.steps = [Call("recall", {"query": "code"}), Call("remember", {"text": "Ann asked."}), "No."]
    agent = make_agent(model.origin, memory, session=lambda run: run.deps, thread="t1", remember=True)
    agent.run_sync("Do you know it?", deps="ann")
    assert "Ann asked." in said(memory, "ann") and "4711" not in json.dumps(model.requests)
    assert memory.context("ann").tail[0].thread == "t1"


def test_an_image_reaches_the_model(model, memory):
    model.steps = ["A cat."]
    with pytest.warns(UnreadAttachmentWarning):
        make_agent(model.origin, memory).run_sync(["What?", BinaryContent(b"\x89PNG\xff\xfe", media_type="image/png")])
    text, image = model.requests[0]["messages"][-1]["content"]
    assert (text["text"], image["image_url"]["url"]) == ("What?", "data:image/png;base64,iVBOR//+")
