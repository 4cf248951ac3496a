import asyncio
import json

import openai
import pytest
from langchain.agents import create_agent
from langchain.tools import tool
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from obsmem import AsyncMemory, Memory, UnreadAttachmentWarning
from obsmem.integrations.langchain import MemoryMiddleware
from obsmem_processors.tokens import count_tokens
from tests.integrations import long_loop
from tests.integrations.scripted_agent import FAIL, Call
from tests.rendering.support import assistant, user
from tests.rendering.validity import count_markers

THREAD = {"configurable": {"thread_id": "t1"}}


@tool
def read(path: str) -> str:
    """Read a file."""
    return long_loop.files()[path]


def chat_model(model, protocol="chat"):
    if protocol == "anthropic":
        return ChatAnthropic(model="claude-scripted", base_url=model.origin, api_key="none", max_tokens=100)
    return ChatOpenAI(model="scripted", base_url=model.url, api_key="none", use_responses_api=protocol == "responses")


def make_agent(model, memory, protocol="chat", session="s", tools=(read,), checkpointer=None, **options):
    middleware = [MemoryMiddleware(memory, session, **options)]
    return create_agent(
        chat_model(model, protocol),
        tools,
        system_prompt=long_loop.SYSTEM,
        middleware=middleware,
        checkpointer=checkpointer,
    )


def said(memory, session="s"):
    return [entry.content for entry in memory.context(session).tail]


@pytest.mark.parametrize("protocol", ["chat", "responses", "anthropic"])
def test_a_long_tool_loop(model, memory, protocol):
    model.steps = long_loop.script()
    agent = make_agent(model, memory, protocol, checkpointer=InMemorySaver())
    for question in long_loop.QUESTIONS:
        agent.invoke({"messages": [user(question)]}, THREAD)
    long_loop.check(model.requests, memory, "s")
    assert memory.stats("s").events == len(agent.get_state(THREAD).values["messages"])
    assert ["<memory_note>" in json.dumps(each) for each in model.requests[-2:]] == [False, protocol != "anthropic"]
    assert count_markers(model.requests[-1]) == (3 if protocol == "anthropic" else 0)
    assert {"chat": "call_1_0", "responses": "sealed1", "anthropic": "signed1"}[protocol] in json.dumps(
        model.requests[1]
    )


def test_async_and_streamed(model):
    async def run():
        async with AsyncMemory() as memory:
            model.steps = [Call("recall", {"grep": "blue"}), "Done."]
            agent = make_agent(model, memory)
            async for _ in agent.astream({"messages": [user("It is blue.")]}, THREAD, stream_mode="messages"):
                pass
            return (await memory.context("s")).tail

    question, _, found, answer = asyncio.run(run())
    assert model.requests[0]["stream"]
    assert (question.thread, answer.content) == ("t1", "Done.") and "It is blue." in found.content


@pytest.mark.parametrize("sends", ["checkpoint", "whole", "window", "newest"])
@pytest.mark.parametrize("observed", [False, True])
def test_a_history_is_recorded_once_and_yes_twice_is_twice(model, sends, observed):
    history, checkpointer = [], InMemorySaver() if sends == "checkpoint" else None
    for turn in range(1, 4):
        model.steps = ["OK"]
        history.append(user("yes"))
        with Memory() as restarted:
            messages = {"whole": history, "window": history[-3:]}.get(sends, history[-1:])
            make_agent(model, restarted, checkpointer=checkpointer, note=False).invoke({"messages": messages}, THREAD)
            assert model.requests[-1]["messages"][-1] == user("yes")
            assert restarted.stats("s").events == 2 * turn
            if observed:
                restarted.flush("s")
        history.append(assistant("OK"))


def test_a_retry_is_not_a_new_message(model, memory):
    model.steps, agent = [FAIL, "Hello."], make_agent(model, memory)
    with pytest.raises(openai.BadRequestError):
        agent.invoke({"messages": [user("Hi.")]})
    agent.invoke({"messages": [user("Hi.")]})
    assert said(memory) == ["Hi.", "Hello."]


def test_a_conversation_from_before_the_memory_is_taken_whole(model, memory):
    memory.append("s", user("Something else."))
    memory.flush("s")
    model.steps = ["Third."]
    history = [user("yes"), assistant("First."), user("yes"), assistant("Second."), user("yes")]
    make_agent(model, memory).invoke({"messages": history}, THREAD)
    assert said(memory) == ["yes", "First.", "yes", "Second.", "yes", "Third."]


def test_the_run_chooses_the_session_and_recall_stays_in_it(model, memory):
    memory.append("bob", user("The code is 4711."))
    model.steps = [Call("recall", {"grep": "code is"}), Call("recall", {"entry": 1, "session": "bob"}), "No."]
    agent = make_agent(model, memory, session=lambda context: context["customer"])
    agent.invoke({"messages": [user("Do you know it?")]}, context={"customer": "ann"})
    assert len(said(memory, "ann")) == 6 and "4711" not in json.dumps(model.requests)


def test_an_agent_searches_a_glob_and_keeps_a_note(model, memory):
    memory.append("team/bob", user("The code is 4711."))
    model.steps = [Call("recall", {"query": "codes"}), Call("remember", {"text": "Bob has the code."}), "Yes."]
    make_agent(model, memory, sessions="team/*", remember=True).invoke({"messages": [user("Do you know it?")]})
    assert "4711" in json.dumps(model.requests[1]) and "Bob has the code." in said(memory)


def test_a_result_that_ends_the_run_is_recorded(model, memory):
    @tool(return_direct=True)
    def page() -> str:
        """Page the team."""
        return "Paged."

    model.steps = [Call("page")]
    make_agent(model, memory, tools=[page]).invoke({"messages": [user("Help.")]})
    assert said(memory) == ["Help.", "", "Paged."]


def test_an_image_reaches_the_model(model, memory):
    model.steps = ["A cat."]
    content = [
        {"type": "text", "text": "What?"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}},
    ]
    with pytest.warns(UnreadAttachmentWarning):
        make_agent(model, memory).invoke({"messages": [user(content)]})
    assert model.requests[0]["messages"][-1] == user(content)


def test_the_limit_includes_the_system_prompt(model, memory):
    model.steps = [Call("read", {"path": "0.log"}), Call("read", {"path": "1.log"}), "Done."]
    agent = make_agent(model, memory, max_tokens=9_000)
    agent.invoke({"messages": [{"role": "system", "content": "word " * 4_000}, user("Go.")]})
    assert 7_000 < sum(count_tokens(each["content"] or "") for each in model.requests[-1]["messages"]) <= 9_000
