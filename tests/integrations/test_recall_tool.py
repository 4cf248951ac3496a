import asyncio
import os
import re
import sys

import mcp
import pytest
from anthropic.types import ToolParam
from openai.types.chat import ChatCompletionFunctionToolParam
from openai.types.responses import FunctionToolParam

from obsmem.integrations import RecallTool, RememberTool
from obsmem.integrations.mcp import create_server
from tests.rendering.support import call, log_lines, result, user
from tests.rendering.validity import conforms


@pytest.fixture(autouse=True)
def _two_sessions(memory):
    memory.append("ann", user("The door is blue."), call("c1"), result("c1", log_lines(3000)))
    memory.append("bob", user("The door is red."))


def test_its_definitions_suit_each_provider(memory):
    tool = RecallTool(memory, "ann")
    assert conforms(tool.openai(), ChatCompletionFunctionToolParam)
    assert conforms(tool.responses(), FunctionToolParam)
    assert conforms(tool.anthropic(), ToolParam)


def test_its_pages_add_up_to_the_original_and_are_never_digested(memory):
    tool = RecallTool(memory, "ann")
    count = int(re.search(r"\[Page 1 of (\d+)\. Repeat the call with page=2", tool('{"entry": 3, "grep": ""}'))[1])
    pages = [tool({"entry": 3, "page": page}) for page in range(1, count + 1)]
    assert "".join(page.rpartition("\n[Page ")[0] for page in pages) == log_lines(3000)
    memory.append("ann", call("c2", name=tool.name))
    memory.append("ann", {"role": "tool", "tool_call_id": "c2", "content": "".join(pages[:3])})
    assert not memory.context("ann").tail[-1].digested


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('{"grep": "door", "session": "bob"}', "unknown argument 'session'"),
        ("{", "JSON object"),
        ("[]", "JSON object"),
        ("{}", "give an entry"),
        ('{"entry": 99}', "99"),
        ('{"entry": 1, "lines": "the end"}', "lines"),
    ],
)
def test_a_mistake_is_explained_to_the_model(memory, arguments, cause):
    answer = RecallTool(memory, "ann")(arguments)
    assert answer.startswith("[Recall failed") and cause in answer


def test_a_query_reaches_only_its_own_session_whatever_that_is_called(memory):
    memory.append("*", user("The door is green."))
    found = RecallTool(memory, "*")({"query": "doors"})
    assert "green" in found and "blue" not in found and "red" not in found
    assert RecallTool(memory, "ann")({"query": "red"}) == "[Nothing found.]"


def test_a_glob_opens_those_sessions_and_no_others(memory):
    memory.append("barb", user("The door is green."))
    tool = RecallTool(memory, "barb", sessions="b*")
    assert "session" in tool.anthropic()["input_schema"]["properties"]
    assert re.findall(r"door is (\w+)", tool({"query": "door"})) == ["green", "red"]
    assert tool({"session": "bob", "entry": 1}).startswith("The door is red.\n[This is entry 1, user, 20")
    for arguments in ({"session": "ann", "entry": 1}, {"session": "*", "query": "door"}):
        assert "reaches only" in tool(arguments)
    assert "red" not in tool({"session": "b*", "query": "door"})


def test_more_hits_than_a_page_are_counted_unless_a_page_is_asked_for(memory):
    memory.append("ann", result("c2", "\n".join(f"login failed for user {number}" for number in range(700))))
    tool = RecallTool(memory, "ann")
    assert tool({"grep": "login failed"}).startswith("700 hits for 'login failed' in 1 entry.")
    assert "\n3: login failed for user 2\n" in tool({"grep": "login failed", "page": 1})


def test_an_agents_note_is_kept_without_a_users_authority(memory):
    assert RememberTool(memory, "bob")({"text": "Never paint the door again.", "until": ""}) == "[Noted.]"
    assert "Remember failed" in RememberTool(memory, "bob")({"text": "Paint it.", "by": "user"})
    memory.flush("bob")
    [note] = (each for block in memory.context("bob").blocks for each in block.observations if "paint" in each.text)
    assert note.actor != "user" and note.kind != "instruction"


def ask(server, *calls):
    async def go():
        async with mcp.Client(server) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            answers = [await client.call_tool(*each) for each in calls]
            return names, *(("error: " if each.is_error else "") + each.content[0].text for each in answers)

    return asyncio.run(go())


def test_an_mcp_server_for_all_sessions(memory):
    names, listed, found, context, unnamed, missing = ask(
        create_server(memory),
        ("sessions", {}),
        ("recall", {"session": "bob", "grep": "DOOR"}),
        ("context", {"session": "bob"}),
        ("recall", {"entry": 1}),
        ("recall", {"session": "bob", "entry": 99}),
    )
    assert names == ["search", "recall", "context", "sessions"] and listed == "ann\nbob"
    assert "red" in found and "blue" not in found and context == "user: The door is red."
    assert re.match("error: .*give a session", unnamed) and re.match("error: .*99", missing)


def test_an_mcp_server_for_a_glob(memory):
    _, found, listed, *refused, noted = ask(
        create_server(memory, "bob", sessions="b*", remember=True),
        ("search", {"query": "doors"}),
        ("sessions", {}),
        ("search", {"query": "doors", "session": "ann"}),
        ("context", {"session": "ann"}),
        ("remember", {"text": "Mine.", "session": "barb"}),
        ("remember", {"text": "The door sticks."}),
    )
    assert "red" in found and "blue" not in found and listed == "bob" and noted == "[Noted.]"
    assert all(re.match("error: .* only", each) for each in refused)


def test_the_mcp_command_for_one_session():
    arguments = ["-m", "obsmem", "mcp", "--session", "ann"]
    names, found, other = ask(
        mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)),
        ("recall", {"grep": "door"}),
        ("recall", {"session": "bob", "entry": 1}),
    )
    assert names == ["search", "recall", "context"] and "blue" in found and "red" not in found
    assert re.match("error: .*only the session 'ann'", other)
