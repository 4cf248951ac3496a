"""A provider's messages go in, and come back as they were."""

import json

import anthropic.types
import openai.types.chat
import openai.types.responses
import pytest

from obsmem_processors.providers import ToolNames, UnreadAttachmentWarning, to_events
from tests.rendering.support import assistant, block, call, context_of, entries_of, log_lines, result, seen, user
from tests.rendering.validity import check_all, check_anthropic, check_openai, check_responses

pytestmark = pytest.mark.filterwarnings("ignore::obsmem_processors.providers.UnreadAttachmentWarning")

PNG = "iVBORw0KGgo" + "A" * 400
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
THINKING = {"type": "thinking", "thinking": "Look at the pods.", "signature": "EqQBCkYIBRgC"}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAAABo"}
FUNCTION_CALL = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "logs", "arguments": "{}"}
FUNCTION_OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": "all quiet"}


def text(words, type="text", **fields):
    return {"type": type, "text": words, **fields}


def tool_use(id):
    return {"type": "tool_use", "id": id, "name": "logs", "input": {"pod": "api"}}


def tool_result(id, content, **fields):
    return {"type": "tool_result", "tool_use_id": id, "content": content, **fields}


CHAT = [
    {"role": "system", "content": "Be brief.\n"},
    user([text("What is\nthis?"), {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}]),
    assistant(
        None,
        tool_calls=[
            {"id": "c1", "type": "function", "function": {"name": "logs", "arguments": '{"pod": "api"}'}},
            {"id": "c2", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}},
        ],
    ),
    {"role": "tool", "tool_call_id": "c1", "content": "all quiet"},
    {"role": "tool", "tool_call_id": "c2", "content": ""},
    assistant("A graph.", name="triage"),
]
RESPONSES = [
    user([text("What is this?", "input_text"), {"type": "input_file", "file_id": "file-1"}]),
    REASONING,
    FUNCTION_CALL,
    {"type": "custom_tool_call", "call_id": "c2", "name": "sql", "input": "SELECT 1"},
    FUNCTION_OUTPUT,
    {"type": "custom_tool_call_output", "call_id": "c2", "output": "1"},
    {"type": "mcp_call", "id": "m1", "name": "find", "server_label": "wiki", "arguments": "{}", "output": "a\nb"},
    {"type": "image_generation_call", "id": "ig_1", "status": "completed", "result": PNG},
    {
        **assistant([text("A graph.", "output_text", annotations=[])], phase="final_answer"),
        "type": "message",
        "id": "msg_1",
        "status": "completed",
    },
]
ANTHROPIC = [
    user([text("First\npart"), IMAGE, text("Second part")]),
    assistant([THINKING, text("Checking."), tool_use("t1"), text("And this."), tool_use("t2")]),
    user([tool_result("t1", [text("a chart"), IMAGE]), tool_result("t2", "boom", is_error=True), text("Go on.")]),
    assistant([{"type": "redacted_thinking", "data": "EmwKAhgB"}, text("Done.")]),
]


def test_each_format_comes_back_unchanged():
    assert seen(*CHAT).openai() == CHAT
    assert seen(*RESPONSES).responses() == RESPONSES
    assert seen(*ANTHROPIC).anthropic(cache=False)["messages"] == ANTHROPIC


@pytest.mark.parametrize("history", [CHAT, RESPONSES, ANTHROPIC, CHAT + ANTHROPIC + RESPONSES])
@pytest.mark.parametrize("cache", [False, True])
def test_any_history_is_valid_for_every_provider(history, cache):
    check_all(seen(*history, log={"blocks": [block(n) for n in range(5)]}), cache=cache, note=True)


def test_the_checks_refuse_what_a_provider_would():
    for check, request in [
        (check_openai, [user("hi", token_count=3)]),
        (check_openai, CHAT[:4]),
        (check_responses, [user([text("hi")])]),
        (check_responses, [REASONING, user("hi")]),
        (check_anthropic, {"system": [], "messages": [user([{"type": "text", "text": "hi", "extra": 1}])]}),
    ]:
        with pytest.raises(AssertionError):
            check(request)


def test_a_compatible_server_gets_its_reasoning_back():
    reply = assistant("Done.", reasoning_content="It is the pool.")
    assert seen(reply).openai() == [reply]


def test_an_envelope_holds_no_copy_of_the_text():
    envelopes = json.dumps([event.get("native") for each in CHAT + RESPONSES + ANTHROPIC for event in to_events(each)])
    for words in ("What is", "all quiet", "A graph", "Second part", "a chart", "boom", "SELECT", "api"):
        assert words not in envelopes


@pytest.mark.parametrize(
    "message",
    [
        user([text("hi", cache_control={"type": "ephemeral"})], token_count=1),
        assistant([text("hi"), tool_use("t1")]),
        user([tool_result("t1", [text("hi")])]),
        FUNCTION_OUTPUT,
        assistant("hi", annotations=[], refusal=None),
    ],
)
def test_there_is_no_envelope_when_the_plain_view_says_it_all(message):
    assert ["native" in event for event in to_events(message)] == [False]


@pytest.mark.parametrize("content", ["text", {"a": 1}, [], [{"type": "file", "path": "a.py"}], [{"type": "text"}]])
def test_an_event_passes_through(content):
    event = result("c1", content, tool="ls")
    assert to_events(event)[0] is event
    assert to_events(event | {"name": "ls"})[0]["content"] == content


def test_an_attachment_is_a_placeholder_with_a_warning():
    with pytest.warns(UnreadAttachmentWarning, match="not read"):
        [event] = to_events(user([text("Read it."), {"type": "file", "file": {"filename": "q3\n.pdf"}}]))
    assert event["content"] == "Read it.\n[file q3 .pdf, not read]"


def test_text_is_redacted_in_its_place():
    secret = "AKIA" + "Q7RT2WXY9ZLMN4BC"
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": f"a\n{secret}"}}
    [message] = seen(user([document, IMAGE, text("after")])).anthropic(cache=False)["messages"]
    assert secret not in json.dumps(message)
    assert message["content"][0]["source"]["data"].startswith("a\n")
    assert message["content"][1:] == [IMAGE, text("after")]


def test_a_digest_takes_the_place_of_a_result_and_keeps_its_image():
    context = seen(user("go"), call("t1"), user([tool_result("t1", [text(log_lines(3000)), IMAGE, text("end")])]))
    shown, image = context.anthropic()["messages"][-1]["content"][0]["content"]
    assert shown["text"].endswith(context.tail[-1].content) and "recall entry 3" in shown["text"]
    assert image == IMAGE


def test_sdk_objects_go_in():
    reply = anthropic.types.Message.model_construct(
        id="m", type="message", role="assistant", stop_reason="tool_use", content=[THINKING, tool_use("t1")]
    )
    for message in (reply, assistant(reply.content)):
        assert seen(user("go"), message).anthropic()["messages"][1]["content"] == [THINKING, tool_use("t1")]
    chat = openai.types.chat.ChatCompletionMessage.model_validate(CHAT[2])
    assert to_events(chat) == to_events(CHAT[2])
    response = openai.types.responses.Response.model_construct(object="response", output=[REASONING, FUNCTION_CALL])
    assert to_events(response) == to_events(REASONING) + to_events(FUNCTION_CALL)


def test_shell_calls_and_unknown_items_come_back():
    outcome = {"type": "exit", "exit_code": 1}
    shell = {"type": "shell_call", "call_id": "c1", "action": {"commands": ["ls"]}}
    output = {
        "type": "shell_call_output",
        "call_id": "c1",
        "output": [{"stdout": "a", "stderr": "b", "outcome": outcome}],
    }
    items = seen(shell, output).responses()
    check_responses(items)
    assert items == [shell, output]
    check_responses(seen(shell).responses())
    unknown = {"type": "hologram", "id": "h1", "depth": 3}
    assert seen(unknown).responses() == [unknown]


def test_thinking_goes_once_its_prefix_has_changed():
    history = [user("go")]
    for id in ("t1", "t2", "t3"):
        history += [assistant([THINKING, tool_use(id)]), user([tool_result(id, "ok")])]

    def thinking(**options):
        messages = seen(*history, **options).anthropic()["messages"]
        return [THINKING in message["content"] for message in messages[1::2]]

    assert thinking() == [True, True, True]
    # The second reply may have been under way when the log changed.
    assert thinking(log={"changed_at": 3}) == [False, False, True]


def test_reasoning_is_never_parted_from_its_item():
    assert seen(user("go"), REASONING, user("stop")).responses() == [user("go"), user("stop")]
    after_cut = entries_of(user("go"), REASONING, FUNCTION_CALL, FUNCTION_OUTPUT)[2:]
    assert "id" not in context_of(after_cut, log={"observed_through": 2}).responses()[0]


@pytest.mark.parametrize("format", ["openai", "responses", "anthropic", "vercel"])
@pytest.mark.parametrize("value", [None, 3, {"content": 3}, {"content": [{}]}, {"content": [{"$lines": "x"}]}])
def test_a_malformed_envelope_gives_way_to_the_plain_view(format, value):
    context = seen(user("hello", native={"format": format, "value": value}))
    assert "hello" in json.dumps(context.render(format))


@pytest.mark.parametrize(
    ("message", "format", "cause"),
    [
        ("hi", None, "must be a JSON object"),
        (user("hi"), "gemini", "unknown format 'gemini'"),
        (assistant([{"type": "tool_use", "name": "logs"}]), None, "anthropic message lacks 'id'"),
        (assistant(None, tool_calls=["logs"]), None, "malformed"),
        ({"role": "user", "name": "ann"}, None, "no content"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(message, format, cause):
    with pytest.raises(ValueError, match=cause):
        to_events(message, format)


def test_each_event_of_a_message_has_its_own_id_and_the_same_thread():
    events = to_events(ANTHROPIC[2] | {"id": "e1", "thread": "t"})
    assert [(event["id"], event["thread"]) for event in events] == [("e1", "t"), ("e1/1", "t"), ("e1/2", "t")]


def test_a_result_learns_its_tool_from_its_own_session():
    names = ToolNames()
    names.fill("a", call("c1", name="recall"))
    assert "tool" not in names.fill("b", result("c1"))
    assert names.fill("a", result("c1"))["tool"] == "recall"
