import io
import json

import pytest

from obsmem.transcripts import read_events
from tests.rendering.support import admit, assistant, context_of, user
from tests.rendering.validity import check_all

EVENTS = [user("안녕", session="s"), assistant("hello", session="s")]
LINES = [json.dumps(event) for event in EVENTS]


def read(text, session=None):
    found = read_events(io.BytesIO(text.encode()), session)
    return [(place, json.loads(each) if isinstance(each, bytes) else str(each)) for place, each in found]


def events(text, session=None):
    return [event for _, event in read(text, session)]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LINES),
        "\ufeff\r\n" + "\r\n \r\n".join(LINES) + "\r\n",
        json.dumps(EVENTS),
        "\ufeff" + json.dumps(EVENTS, indent=2).replace("\n", "\r\n"),
        "[\n" + ",\n".join(LINES) + "\n]",
        "[" + ",\n".join(LINES) + "]",
        "[" + ",\n".join(LINES) + "\n]",
        "\n".join(json.dumps(event, indent=1) for event in EVENTS),
        *(json.dumps({"info": 1, key: EVENTS}, indent=1) for key in ("messages", "traj", "history", "input")),
    ],
)
def test_however_it_was_saved_the_events_are_the_same(text):
    assert events(text) == EVENTS


def test_nothing_is_no_events():
    assert events("") == events("\n \n") == []


def test_an_event_line_passes_as_it_is_and_before_the_next_is_read():
    def stream():
        yield LINES[0].encode() + b"\n"
        raise AssertionError("read too far")

    assert next(read_events(stream(), "s")) == ("line 1", LINES[0].encode())


def test_the_session_argument_fills_and_overrides():
    assert [event["session"] for event in events(f"{json.dumps(user('hi'))}\n{LINES[0]}", "mine")] == ["mine"] * 2


def test_a_transcript_that_names_no_session_gets_the_one_for_transcripts():
    def sessions(value):
        return [
            json.loads(raw).get("session") for _, raw in read_events(io.BytesIO(json.dumps(value).encode()), None, "f")
        ]

    assert (sessions([user("hi")]), sessions(EVENTS), sessions(user("hi"))) == (["f"], ["s", "s"], [None])


@pytest.mark.parametrize("at", [0, 1, 2])
@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ('{"role": "user", "content": "cut', "not valid JSON: Unterminated string"),
        ('{"role": "user",', "not valid JSON"),
        ("{", "not valid JSON"),
        ("hello", "not valid JSON"),
        ("42", "must be a JSON object"),
        pytest.param('{"content":' + "[" * 100_000 + "]" * 100_000 + "}", "nested more than 100", id="deep"),
        ('{"role": "assistant", "content": [{"type": "tool_use"}]}', "lacks 'id'"),
    ],
)
def test_a_broken_line_is_named_and_the_others_go_on(broken, cause, at):
    found = read("\n".join([*LINES[:at], broken, *LINES[at:]]))
    place, error = found.pop(at)
    assert place == f"line {at + 1}" and cause in error
    assert [event for _, event in found] == EVENTS


def test_a_broken_transcript_is_one_error():
    [(place, error)] = read(json.dumps(EVENTS, indent=1).replace('"hello"', "hello"))
    assert place == "line 9" and "not valid JSON" in error
    [(_, error)] = read("[\n" * 100_000)
    assert "nested more than 100" in error


def test_a_bad_message_of_a_transcript_is_named():
    assert [place for place, each in read(json.dumps([EVENTS[0], 7, EVENTS[1]])) if isinstance(each, str)] == [
        "message 2"
    ]


def test_lone_surrogates_and_large_lines_are_ordinary():
    content = "\ud83d" + "한" * 7_000_000
    [(_, raw)] = read_events(io.BytesIO(json.dumps(user(content)).encode()), "s")
    assert len(raw) < 21_001_000 and json.loads(raw)["content"] == content


def test_an_anthropic_request_brings_its_system_message():
    request = {
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [
            assistant([{"type": "tool_use", "id": "t1", "name": "recall", "input": {}}]),
            user([{"type": "tool_result", "tool_use_id": "t1", "content": "ok"}]),
        ],
    }
    system, _, result = events(json.dumps(request), "s")
    assert (system["role"], system["content"], result["tool"]) == ("system", "Be brief.", "recall")


def test_what_agents_add_to_their_transcripts_is_left_behind():
    calls = [{"index": 1, "id": "c1", "type": "function", "function": {"name": "bash", "arguments": "{}"}}]
    step = [
        {"role": "assistant", "tool_calls": calls, "thought": "hm", "annotations": [], "reasoning_content": "hm"},
        {"role": "tool", "tool_call_ids": ["c1"], "content": [{"type": "text", "text": "ok"}], "agent": "main"},
    ]
    transcript = json.dumps({"trajectory": [{}], "history": [{"role": "developer", "content": "Fix it."}, *step * 2]})
    context = context_of(admit(raw for _, raw in read_events(io.BytesIO(transcript.encode()), "s")))
    check_all(context)
    assert [(each["role"], each["content"]) for each in context.openai()] == [
        ("developer", "Fix it."),
        *[("assistant", None), ("tool", "ok")] * 2,
    ]
