"""What the adapters count of a request besides the context."""

import asyncio
import json

import pytest
from agents import Agent, FunctionTool, OpenAIResponsesModel, RunConfig, Runner
from langchain.agents import create_agent
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool
from openai import AsyncOpenAI

from obsmem.context import view_of
from obsmem.integrations.agents import MemorySession
from obsmem.integrations.langchain import MemoryMiddleware
from obsmem.integrations.langchain_messages import render, said
from obsmem.integrations.models import Traits, traits
from obsmem_processors.tokens import count_tokens
from tests.integrations.test_agents import run
from tests.integrations.test_langchain import chat_model, make_agent, read
from tests.rendering.support import call, log_lines, result, user
from tests.rendering.test_envelopes import SERVER_CALL, executed, text, tool_use
from tests.rendering.validity import count_markers

DESCRIPTION = "Reads one kind of record from the fleet. " * 20
NO_ARGUMENTS = {"type": "object", "properties": {}}


def long_tail(memory):
    memory.append("s", *(each for n in range(12) for each in (call(f"c{n}"), result(f"c{n}", log_lines(40)))))
    assert memory.context("s").tokens > 11_000


def tokens_of(request):
    said = [each.get("content") or each.get("output") or "" for each in request.get("messages") or request["input"]]
    return count_tokens("".join(map(str, said)) + json.dumps(request["tools"], separators=(",", ":")))


def test_langchains_tools_count_towards_the_limit(model, memory):
    long_tail(memory)
    model.steps = ["Done."]
    tools = [StructuredTool(name=f"t{n}", description=DESCRIPTION, args_schema=NO_ARGUMENTS) for n in range(40)]
    make_agent(model, memory, tools=tools, max_tokens=12_000).invoke({"messages": [user("Go.")]})
    assert 9_000 < tokens_of(model.requests[0]) <= 12_000


def test_the_agents_sdks_tools_count_towards_the_limit(model, memory):
    long_tail(memory)
    model.steps, session = ["Done."], MemorySession(memory, "s", max_tokens=12_000)
    tools = [FunctionTool(f"t{n}", DESCRIPTION, NO_ARGUMENTS, None) for n in range(40)]

    async def go():
        async with AsyncOpenAI(base_url=model.url, api_key="none") as client:
            agent = Agent(name="sre", tools=tools, model=OpenAIResponsesModel("scripted", client))
            await Runner.run(
                agent, "Go.", session=session, run_config=RunConfig(call_model_input_filter=session.filter)
            )

    asyncio.run(go())
    assert 9_000 < tokens_of(model.requests[0]) <= 12_000


@pytest.mark.parametrize("role", ["developer", "system"])
def test_an_instruction_in_the_agents_sdks_input_reaches_the_model_once(model, memory, role):
    memory.append("s", {"role": "system", "content": "The agent's own prompt stands in for this."})
    model.steps, session = ["One.", "Two."], MemorySession(memory, "s")
    instruction = {"role": role, "content": "Use metric units."}
    for question in ("How far?", "How high?"):
        run(model, session, [instruction, user(question)])
    assert [item for item in model.requests[1]["input"] if item.get("role") in ("system", "developer")] == [instruction]
    assert memory.stats("s").events == 1 + 2 * 4


@pytest.mark.parametrize(("ours_first", "cache", "markers"), [(False, True, 4), (True, True, 4), (True, False, 3)])
def test_another_middlewares_cache_markers_count(model, memory, ours_first, cache, markers):
    for order in ("Never restart the ledger.", "Always page Ravi."):
        memory.append("s", user(order))
        memory.flush("s")
    model.steps = ["Done."]
    middleware = [AnthropicPromptCachingMiddleware(ttl="1h"), MemoryMiddleware(memory, "s", cache=cache)]
    middleware = middleware[::-1] if ours_first else middleware
    agent = create_agent(chat_model(model, "anthropic"), [read], system_prompt="Be brief.", middleware=middleware)
    agent.invoke({"messages": [user("Go.")]})
    assert count_markers(model.requests[0]) == json.dumps(model.requests[0]).count('"ttl": "1h"') == markers


def test_a_hosted_result_in_langchains_reply_is_a_tools_output(memory):
    parts = [SERVER_CALL, executed("It ran."), text("Next."), tool_use("t1")]
    reply = AIMessage(parts, tool_calls=[{"id": "t1", "name": "logs", "args": {}}])
    memory.append("s", user("Go."), *said(reply).events(), result("t1"))
    context = memory.context("s")
    assert [entry.role for entry in context.tail] == ["user", "assistant", "tool", "assistant", "tool"]
    assert render(view_of(context, note=False))[1] == reply


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("us.anthropic.claude-sonnet-5", Traits(binds_thinking=True, cache_markers="anthropic")),
        ("openai/gpt-6-luna", Traits(cache_markers="openai")),
        ("gpt-5.6", Traits(cache_markers="openai")),
        ("gpt-5.5", Traits()),
        ("gpt-35-turbo", Traits()),
        (None, Traits()),
    ],
)
def test_a_models_traits(name, expected):
    assert traits(name) == expected
