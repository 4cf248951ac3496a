import asyncio
import json

import pytest
from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunConfig,
    Runner,
    RunState,
    Session,
    function_tool,
)
from openai import AsyncOpenAI

from obsmem import InvalidRequest, Memory
from obsmem.integrations.agents import MemorySession
from tests.integrations import long_loop
from tests.integrations.scripted_agent import Call
from tests.rendering.support import assistant, user
from tests.rendering.validity import check_responses


@function_tool
def read(path: str) -> str:
    """Read a file."""
    return long_loop.files()[path]


@function_tool(needs_approval=True)
def restart() -> str:
    """Restart the service."""
    return "Restarted."


def run(model, session, input, *, streamed=False, kind=OpenAIResponsesModel, filtered=True):
    async def go():
        async with AsyncOpenAI(base_url=model.url, api_key="none") as client:
            tools = [read, restart, session.recall_tool]
            agent = Agent(name="sre", instructions=long_loop.SYSTEM, tools=tools, model=kind("scripted", client))
            config = RunConfig(call_model_input_filter=session.filter if filtered else None, tracing_disabled=True)
            given, options = input, {"session": session, "run_config": config, "max_turns": 50}
            if isinstance(input, dict):
                given = await RunState.from_json(agent, input)
                given.approve(given.get_interruptions()[0])
            if not streamed:
                return await Runner.run(agent, given, **options)
            result = Runner.run_streamed(agent, given, **options)
            async for _ in result.stream_events():
                pass
            return result

    return asyncio.run(go())


def said(memory):
    return [entry.content for entry in memory.context("s").tail if entry.content]


@pytest.mark.parametrize(
    ("kind", "streamed"),
    [(OpenAIResponsesModel, False), (OpenAIResponsesModel, True), (OpenAIChatCompletionsModel, False)],
)
def test_a_long_tool_loop(model, memory, kind, streamed):
    model.steps, session = long_loop.script(), MemorySession(memory, "s")
    assert isinstance(session, Session)
    results = [run(model, session, question, kind=kind, streamed=streamed) for question in long_loop.QUESTIONS]
    long_loop.check(model.requests, memory, "s")
    assert memory.stats("s").events == sum(1 + len(result.new_items) for result in results)
    assert ["<memory_note>" in json.dumps(each) for each in model.requests[-2:]] == [False, True]
    assert kind is OpenAIChatCompletionsModel or "sealed1" in json.dumps(model.requests[1])


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("filtered", [False, True])
def test_yes_twice_is_twice_across_a_restart(model, streamed, filtered):
    model.steps = ["OK", "OK"]
    for turn in (1, 2):
        with Memory() as restarted:
            run(model, MemorySession(restarted, "s"), "yes", streamed=streamed, filtered=filtered)
            assert said(restarted) == ["yes", "OK"] * turn
    assert json.dumps(model.requests[-1]["input"]).count('"yes"') == 2


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("observed", [False, True])
def test_a_run_that_waited_for_approval_goes_on_elsewhere(model, memory, streamed, observed):
    model.steps = [Call("restart"), "It is back."]
    saved = run(model, MemorySession(memory, "s"), "Restart it.", streamed=streamed).to_state().to_json()
    if observed:
        memory.flush("s")
    run(model, MemorySession(memory, "s"), saved, streamed=streamed)
    check_responses(model.requests[-1]["input"])
    assert json.dumps(model.requests[-1]).count("Restarted.") == 1
    assert memory.stats("s").events == 6


def test_the_filter_without_its_session_is_refused(model, memory):
    config = RunConfig(call_model_input_filter=MemorySession(memory, "s").filter, tracing_disabled=True)
    agent = Agent(name="sre", model=OpenAIResponsesModel("scripted", AsyncOpenAI(base_url=model.url, api_key="none")))
    with pytest.raises(InvalidRequest, match="as `session`"):
        asyncio.run(Runner.run(agent, "Hello.", run_config=config))


def test_a_popped_item_is_gone_for_every_reader(memory):
    async def go():
        session, other = MemorySession(memory, "s"), MemorySession(memory, "s")
        written = [user("Drop the table."), assistant("Sure?") | {"type": "message"}]
        await session.add_items([user("Hi."), *written])
        assert await session.get_items(limit=2) == written
        assert await session.pop_item() == written[1]
        assert await other.pop_item() == written[0]
        await other.add_items([user("Keep the table.")])
        assert await MemorySession(memory, "s").get_items() == [user("Hi."), user("Keep the table.")]
        assert await other.get_items(limit=0) == []
        memory.flush("s")
        assert await other.pop_item() is None

    asyncio.run(go())


def test_clearing_a_thread_spares_what_other_threads_share(memory):
    memory.append("s", user("Always write dates as 2026-03-02."), thread="a")
    asyncio.run(MemorySession(memory, "s", thread="a").clear_session())
    assert said(memory) == [] and "2026-03-02" in memory.context("s").text()
    asyncio.run(MemorySession(memory, "s").clear_session())
    assert memory.context("s").text() == ""
