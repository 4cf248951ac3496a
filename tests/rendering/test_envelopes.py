"""An item keeps its envelope, its ids and its partner, whatever happens to its text."""

import base64
import json

import anthropic.types
import openai.types.responses
import pytest

from obsmem import Memory
from obsmem_processors.tokens import count_tokens
from tests.rendering.support import admit, assistant, block, call, context_of, log_lines, result, seen, user
from tests.rendering.validity import check_all, count_markers
from tests.samples import contract

pytestmark = pytest.mark.filterwarnings("ignore::obsmem.UnreadAttachmentWarning")

FAULT = "2026-03-02T09:15:00 ERROR ledger lost its lease"
SCREENSHOT = {"type": "computer_screenshot", "image_url": "data:image/png;base64," + "A" * 400}
SERVER_CALL = {"type": "server_tool_use", "id": "srv1", "name": "bash_code_execution", "input": {"command": "run"}}


def text(words):
    return {"type": "text", "text": words}


def tool_use(id, **fields):
    return {"type": "tool_use", "id": id, "name": "logs", "input": {}, **fields}


def tool_result(id, content, **fields):
    return user([{"type": "tool_result", "tool_use_id": id, "content": content, **fields}])


def executed(stdout):
    ran = {"type": "bash_code_execution_result", "stdout": stdout, "stderr": "", "return_code": 0, "content": []}
    return {"type": "bash_code_execution_tool_result", "tool_use_id": "srv1", "content": ran}


def reasoning(id):
    return {"type": "reasoning", "id": id, "summary": [], "encrypted_content": "gAAAAABo"}


def searched(words):
    found = {"type": "search_result", "source": "https://wiki/ledger", "title": "Ledger", "content": [text(words)]}
    return [assistant([tool_use("t1")]), tool_result("t1", [found])]


def file_search(words):
    results = [{"file_id": "f1", "filename": "ledger.log", "text": words}]
    return [{"type": "file_search_call", "id": "fs1", "queries": ["ledger"], "status": "completed", "results": results}]


CARRIERS = {
    "search_result": searched,
    "bash_code_execution_result": lambda words: [assistant([SERVER_CALL, executed(words), text("I ran it.")])],
    "file_search_call": file_search,
    "hologram": lambda words: [assistant([tool_use("t1")]), tool_result("t1", [{"type": "hologram", "shows": words}])],
}


@pytest.mark.parametrize("lines", [1, 1_800])
@pytest.mark.parametrize("kind", CARRIERS)
def test_text_in_any_block_reaches_the_agent_the_log_and_recall(memory, kind, lines):
    memory.append("s", user("go"), *CARRIERS[kind](f"{log_lines(lines)}\n{FAULT}\n{log_lines(lines)}"))
    context = memory.context("s")
    assert context.tokens < 10_000
    assert kind in json.dumps(context.responses() if kind == "file_search_call" else context.anthropic())
    assert all("lost its lease" in json.dumps(context.render(each)) for each in ("openai", "responses", "anthropic"))
    if kind != "hologram":
        check_all(context)
    memory.flush("s")
    assert "lost its lease" in memory.context("s").blocks[0].text
    assert FAULT in memory.recall("s", grep="lost its lease").text
    assert "lost its lease" in memory.search("ledger lease").text


def test_the_ai_sdks_hosted_result_is_a_tools_output():
    asks = {"type": "tool-call", "toolCallId": "s1", "toolName": "run", "input": {}, "providerExecuted": True}
    ran = {"type": "tool-result", "toolCallId": "s1", "toolName": "run", "output": {"type": "text", "value": FAULT}}
    context = seen(user("go"), assistant([asks, ran, text("Done.")]))
    assert context.render("vercel")[-1]["content"] == [asks, ran, text("Done.")]
    assert context.tail[2].role == "tool" and FAULT in context.tail[2].content


def test_a_result_that_the_provider_keeps_to_itself_is_not_called_empty(memory):
    item = {"type": "web_search_call", "id": "w", "status": "completed", "action": {"type": "search", "query": "a"}}
    memory.append("s", item)
    assert memory.context("s").responses() == [item]
    memory.flush("s")
    assert "did not show the result" in memory.context("s").blocks[0].text


def test_logprobs_do_not_spell_out_a_secret():
    odds = [
        {"token": word, "bytes": [], "logprob": 0.0, "top_logprobs": []} for word in ("password=", "change", "me123")
    ]
    said = {"type": "output_text", "text": "password=changeme123", "annotations": [], "logprobs": odds}
    assert "me123" not in json.dumps(seen(assistant([said], id="m", type="message")).to_dict())


def test_a_secret_in_an_unknown_block_is_known_by_its_key():
    made = {"type": "hologram", "password": "hunter2hunter2", "env": {"note": "set password=changeme123 first"}}
    shown = json.dumps(seen(call("t1"), tool_result("t1", [made])).to_dict())
    assert "hunter2" not in shown and "changeme123" not in shown


@pytest.mark.parametrize(
    "query",
    [
        "X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=AKIA" + "Q7RT2WXY9ZLMN4BC&X-Amz-Signature=" + "9f" * 32,
        "sv=2024-11-04&sp=r&sig=" + "9f" * 20 + "%3D",
    ],
)
def test_a_signed_link_works_in_the_tail_and_is_kept_nowhere_else(memory, tmp_path, query):
    url = f"https://bucket.example.com/graph.png?{query}"
    parts = {
        "openai": {"type": "image_url", "image_url": {"url": url}},
        "responses": {"type": "input_image", "image_url": url, "detail": "auto"},
        "anthropic": {"type": "image", "source": {"type": "url", "url": url}},
    }
    for format, part in parts.items():
        memory.append("s", user([part]), user(f"The graph is at {url}"))
        assert json.dumps(memory.context("s").render(format)).count(url) == 1
    memory.flush("s")
    found = [memory.context("s").text(), memory.search("graph").text, memory.recall("s", grep="graph").text]
    assert "9f9f" not in "".join(found)
    archived = memory._backend._archive.entries("s", range(1, 7))
    assert len(archived) == 6 and "9f9f" not in str(archived)


def test_over_the_limit_an_item_keeps_its_kind():
    history = [user("go")]
    for n in range(6):
        click = {"type": "computer_call", "id": f"cu{n}", "call_id": f"a{n}", "status": "completed"}
        history += [reasoning(f"r{n}"), click | {"action": {"type": "screenshot"}, "pending_safety_checks": []}]
        history += [{"type": "computer_call_output", "call_id": f"a{n}", "output": SCREENSHOT}, reasoning(f"s{n}")]
        history += [{"type": "custom_tool_call", "id": f"ct{n}", "call_id": f"b{n}", "name": "sql", "input": "SELECT"}]
        history += [{"type": "custom_tool_call_output", "call_id": f"b{n}", "output": log_lines(40)}]
    context = seen(*history, max_tokens=6_000)
    items = context.responses()
    assert [(each.get("type"), each.get("id")) for each in items] == [(e.get("type"), e.get("id")) for e in history]
    assert items[3]["output"] != SCREENSHOT == items[-4]["output"] and "recall entry 7" in items[6]["output"]
    check_all(context)


def test_over_the_limit_a_result_keeps_its_toolset():
    history = [user("go")]
    for id in "abc":
        history += [assistant([tool_use(id, toolset_name="web")]), tool_result(id, log_lines(40), toolset_name="web")]
    [shown] = seen(*history, max_tokens=1_500).anthropic()["messages"][2]["content"]
    assert shown["toolset_name"] == "web" and "recall entry 3" in shown["content"]


@pytest.mark.parametrize("options", [{"observe_tokens": 1_500}, {}])
def test_a_hosted_call_waits_for_a_result_that_comes_turns_later(tmp_path, options):
    caller = {"type": "code_execution_20260120", "tool_id": "srv1"}
    with Memory(data_dir=tmp_path, **options) as memory:
        memory.append("s", user("go"))
        for n in range(12):
            opening = [SERVER_CALL] * (n == 0)
            memory.append(
                "s", assistant([*opening, tool_use(f"t{n}", caller=caller)]), tool_result(f"t{n}", log_lines(20))
            )
            check_all(memory.context("s"))
        memory.append("s", assistant([executed("All 12 are read.")]))
        for max_tokens in (None, 1_600):
            context = memory.context("s", max_tokens=max_tokens)
            check_all(context)
            blocks = [each for message in context.anthropic(cache=False)["messages"] for each in message["content"]]
            assert "All 12 are read." in str(blocks[-1])
            assert max_tokens or (SERVER_CALL in blocks and blocks[-1] == executed("All 12 are read."))
        assert bool(context.observed_through) == bool(options)
        assert "No result" not in context.text()


@pytest.mark.parametrize("length", [100, 5_000])
def test_an_id_that_carries_a_signature_comes_back_unchanged(tmp_path, length):
    id = "call_1__thought__" + ("Ab+/" * length)[:length]
    asks = assistant(None, tool_calls=[{"id": id, "type": "function", "function": {"name": "logs", "arguments": "{}"}}])
    answer = {"role": "tool", "tool_call_id": id, "content": "ok"}
    with Memory(data_dir=tmp_path, observe_tokens=500) as memory:
        memory.append("s", user("go"), asks, *[{"role": "tool", "content": log_lines(12)}] * 3, user("Well?"), answer)
        context = memory.context("s")
        assert context.observed_through > 2 and asks in context.openai() and answer in context.openai()
        assert id not in json.dumps(context.anthropic())


def screenshots(count, kilobytes):
    for n in range(count):
        source = {"type": "base64", "media_type": "image/png", "data": "A" * (kilobytes * 4_000 // 3)}
        yield assistant([tool_use(f"t{n}")]), tool_result(f"t{n}", [{"type": "image", "source": source}])


@pytest.mark.parametrize("observe_tokens", [30_000, 500_000])
def test_screenshots_are_observed_and_never_make_a_request_too_large(tmp_path, observe_tokens):
    with Memory(data_dir=tmp_path, observe_tokens=observe_tokens) as memory:
        memory.append("s", user("go"), *(each for turn in screenshots(45, 600) for each in turn))
        context = memory.context("s")
    assert bool(context.observed_through) == (observe_tokens == 30_000)
    request = context.anthropic()
    assert len(json.dumps(request)) < 29_000_000
    assert request["messages"][-1]["content"][0]["content"][0]["type"] == "image"
    check_all(context)


def test_a_file_in_a_message_is_read_as_a_document(memory):
    data = base64.b64encode(b"The ledger's lease is renewed every 40 seconds.").decode()
    message = user(
        [
            text("Read it."),
            {"type": "file", "file": {"filename": "l.txt", "file_data": f"data:text/plain;base64,{data}"}},
        ]
    )
    memory.append("s", message)
    assert memory.context("s").openai() == [message]
    assert [card.name for card in memory.documents("s")] == ["l.txt"]
    assert "40 seconds" in memory.search("lease").text


def test_a_clients_tool_search_comes_back():
    tools = [{"type": "function", "name": "logs", "parameters": None, "strict": None, "description": "Read the logs."}]
    history = [
        user("go"),
        {"type": "tool_search_call", "call_id": "c1", "execution": "client", "arguments": {"query": "logs"}},
        {"type": "tool_search_output", "call_id": "c1", "execution": "client", "tools": tools},
        {"type": "additional_tools", "role": "developer", "tools": tools},
    ]
    assert seen(*history).responses() == history
    assert "No result" not in seen(*history).text()


def test_an_sdk_object_keeps_the_nulls_that_a_request_needs():
    ran = {"type": "code_interpreter_call", "id": "c", "container_id": "k", "status": "completed", "code": None}
    item = openai.types.responses.ResponseCodeInterpreterToolCall.model_validate(ran)
    assert seen(item).responses() == [ran | {"outputs": None}]
    place = {
        "type": "char_location",
        "cited_text": "a",
        "document_index": 0,
        "start_char_index": 0,
        "end_char_index": 1,
    }
    cited = anthropic.types.TextBlock.model_validate(text("So.") | {"citations": [place]})
    [shown] = seen(user("go"), assistant([cited])).anthropic(cache=False)["messages"][1]["content"]
    assert shown["citations"] == [place | {"document_title": None}]


@pytest.mark.parametrize("used", range(6))
def test_markers_that_are_there_count(used):
    tools = [{"name": f"t{n}", "cache_control": {"type": "ephemeral"}} for n in range(used)]
    history, log = [{"role": "system", "content": "a"}, user("go")], {"blocks": [block(1), block(2)]}
    request = seen(*history, log=log, beside={"tools": tools}).anthropic()
    assert count_markers(request) == max(0, 4 - used)
    assert count_markers(request["messages"][-1]["content"][-1]) == (used < 4)


@pytest.mark.parametrize("format", ["openai", "responses", "anthropic", "vercel"])
def test_markers_can_be_turned_on_and_off(format):
    marked = ["cache" in json.dumps(seen(user("go")).render(format, cache=cache)) for cache in (True, False)]
    assert marked == [True, False]


PROSE = contract(2_900)


@pytest.mark.parametrize("newest", [[user(f"{PROSE}\nWhich is late?")], [user("go"), call("c1"), result("c1", PROSE)]])
def test_a_newest_turn_over_the_limit_becomes_its_extract(memory, newest):
    memory.append("s", user("Always answer in French."))
    memory.flush("s")
    memory.append("s", *newest)
    assert 45_000 < memory.context("s").tokens < 60_000
    context, seq = memory.context("s", max_tokens=20_000), len(newest) + 1
    shown = context.openai()[-1]["content"]
    assert 1_000 < count_tokens(context.text()) <= context.tokens <= 20_000
    assert f"recall entry {seq} by lines" in shown and "The Supplier" in shown
    assert newest[-1]["role"] == "tool" or shown.endswith("Which is late?")
    assert "French" in context.blocks[0].text and memory.recall("s", seq, page=2).pages > 2
    check_all(context)


def test_an_approval_that_the_first_release_stored_still_names_its_request():
    asked = {"type": "mcp_approval_request", "id": "a1", "name": "find", "server_label": "wiki", "arguments": "{}"}
    given = {"type": "mcp_approval_response", "approval_request_id": "a1", "approve": True}
    stored = [
        said("[mcp]", native={"format": "responses", "value": item})
        for said, item in ((assistant, asked), (user, given))
    ]
    assert seen(*stored).responses() == [asked, given]


def test_envelopes_that_the_first_release_stored_still_render():
    def stored(role, content, format, value, **fields):
        return json.dumps(
            {"session": "s", "role": role, "content": content, "native": {"format": format, "value": value}, **fields}
        ).encode()

    outcome = {"type": "exit", "exit_code": 0}
    found = {"type": "mcp_call", "id": "m1", "name": "find", "server_label": "wiki", "arguments": "{}", "output": ""}
    shell = {"type": "shell_call", "action": {"commands": ["ls"]}}
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain"}, "$lines": [0, 1]}
    context = context_of(
        admit(
            [
                stored("user", "a text", "anthropic", {"content": [document]}),
                stored("assistant", "", "anthropic", {"content": [SERVER_CALL, executed("ran")]}),
                stored("assistant", "[mcp_call]\na page", "responses", found),
                stored("assistant", "", "responses", shell, tool_calls=[{"id": "c1", "name": "shell"}]),
                stored(
                    "tool",
                    "a.py",
                    "responses",
                    {"type": "shell_call_output", "output": [{"outcome": outcome}]},
                    call_id="c1",
                ),
            ]
        )
    )
    check_all(context)
    asked, answered, _ = context.anthropic(cache=False)["messages"]
    assert asked["content"][0]["source"]["data"] == "a text" and answered["content"][:2] == [
        SERVER_CALL,
        executed("ran"),
    ]
    _, mcp, _, listed = context.responses()
    assert mcp == found | {"output": "a page"} and listed["output"][0]["stdout"] == "a.py"
