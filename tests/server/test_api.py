import json
import signal
import subprocess
import sys
from pathlib import Path
from typing import get_args
from urllib.parse import quote

import httpx2
import pytest

from obsmem import Memory
from obsmem.context import Format
from obsmem.server import bodies
from obsmem_schemas.events import NativeFormat

ODD_SESSIONS = ["a/b", "..", ".", "-", " a b ", "nul\0", "é😀\u2028", "x/context", "x/stats", "50%2F?#&+", "a\n", "/"]


def event(content, **fields):
    return {"session": "s", "role": "user", "content": content} | fields


def contents(http, session="s"):
    return [each["content"] for each in http.get(f"/v1/sessions/{session}/context").json()["tail"]]


ONE, TWO = json.dumps(event("one")), json.dumps(event("two"))


@pytest.mark.parametrize(
    "body",
    [
        f"[{ONE},{TWO}]",
        f"{ONE}\n{TWO}",
        f"\ufeff\r\n{ONE}\r\n\r\n{TWO}\r\n",
        f"[{ONE}\n,{TWO}]",
        f"[{ONE},\n{TWO}]",
        f"[\n{ONE},\n{TWO}\n]",
        json.dumps([event("one"), event("two")], indent=2),
    ],
)
def test_every_spelling_of_a_batch_gives_the_same_entries(http, body):
    assert http.post("/v1/events", content=body.encode()).json() == {"accepted": 2}
    assert contents(http) == ["one", "two"]


def test_one_event_may_span_lines(http):
    assert http.post("/v1/events", content=json.dumps(event({"a": {}}), indent=1)).json() == {"accepted": 1}


def test_a_bad_body_is_refused_with_its_cause_and_nothing_is_stored(serve, monkeypatch):
    http = serve(max_event_bytes=2_000)
    monkeypatch.setattr(bodies, "MOST_EVENTS", 3)
    for body, status, cause in [
        ("", 422, "empty"),
        ("hello", 422, "not valid JSON"),
        ("7", 422, "must be a JSON object"),
        (f"{ONE}\n\n{{oops", 422, "line 3: not valid JSON"),
        (f'[{ONE}, {{"session": "s", "role": "king", "content": ""}}]', 422, "message 2: role"),
        (f'{ONE}\n{{"role": "user", "content": ""}}', 422, "line 2: session: is missing"),
        ("[" * 100_000, 422, "nested"),
        (f"{ONE}\n{json.dumps(event('x' * 2_000))}", 413, "line 2: the event is too large"),
        (f"{ONE}\n" * 4, 413, "at most 3 events"),
    ]:
        response = http.post("/v1/events", content=body)
        assert (response.status_code, cause in response.json()["message"]) == (status, True), response.text
    assert "compressed" in http.post("/v1/events", content=ONE, headers={"Content-Encoding": "gzip"}).text
    assert http.get("/v1/sessions").json() == []


def test_native_messages_come_back_and_a_later_result_learns_its_tool(http):
    call = {"id": "c1", "type": "function", "function": {"name": "logs", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Why?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "pool exhausted"},
    ]
    for message in messages:
        http.post("/v1/events?session=s&thread=t", json=message).raise_for_status()
    assert http.get("/v1/sessions/s/context?format=openai&thread=t").json() == messages
    assert http.get("/v1/sessions/s/context").json()["tail"][-1]["tool"] == "logs"
    assert http.get("/v1/sessions/s/context?thread=other").json()["tail"] == []


def test_context_takes_a_format_a_limit_and_the_note(http):
    http.post("/v1/events", json=event("Never restart the primary."))
    assert http.post("/v1/sessions/s/flush").status_code == 204
    http.post("/v1/events", json=event("And now?"))
    text = http.get("/v1/sessions/s/context?format=text")
    assert text.headers["content-type"].startswith("text/plain")
    assert text.text == str(Memory(url=http.url).context("s"))
    assert "Today is" in http.get("/v1/sessions/s/context?format=anthropic&note=true").text
    assert "Today is" not in http.get("/v1/sessions/s/context?format=anthropic").text
    assert http.get("/v1/sessions/s/context?max_tokens=1").json()["error"] == "context_too_large"
    assert http.get("/v1/sessions/s/context?format=xml").json()["message"].startswith("format: ")


def test_any_text_names_a_session(http):
    with Memory(url=http.url) as memory:
        for session in ODD_SESSIONS:
            memory.append(session, {"role": "user", "content": f"in {session}"})
        assert memory.sessions() == sorted(ODD_SESSIONS)
        for session in ODD_SESSIONS:
            in_path = quote(session, safe="").replace(".", "%2E")
            assert contents(http, in_path) == [f"in {session}"]
            assert memory.recall(session, 1).text == f"in {session}"
            assert http.delete(f"/v1/sessions/{in_path}").status_code == 204
            assert session not in memory.sessions()
    assert http.get("/v1/sessions/a/stats?session=b").status_code == 422
    assert http.get(f"/v1/sessions/{'x' * 513}/stats").status_code == 422


def test_recall_statistics_and_edits(http):
    http.post("/v1/events", json=[event("Never restart the primary.\nAsk Dana first."), event("Always page Omar.")])
    http.post("/v1/sessions/s/flush")
    assert http.get("/v1/sessions/s/recall?entry=1&lines=2").json()["text"] == "Ask Dana first."
    assert "entry 2" in http.get("/v1/sessions/s/recall?grep=PAGE omar").json()["text"]
    assert http.get("/v1/sessions/s/recall?entry=9").status_code == 404
    assert http.get("/v1/sessions/s/recall").status_code == 422
    assert (
        http.get("/v1/sessions/s/stats").json() | {"events": 2, "tail_tokens": 0} == http.get("/v1/sessions").json()[0]
    )

    first, *_, last = http.get("/v1/sessions/s/context").json()["blocks"][0]["observations"]
    assert http.post("/v1/sessions/s/pin", params={"observation": first["id"]}).status_code == 204
    assert http.post("/v1/sessions/s/strike", params={"observation": last["id"]}).status_code == 204
    assert http.post("/v1/sessions/s/strike", params={"observation": last["id"]}).status_code == 404
    log = http.get("/v1/sessions/s/snapshot").json()["log"]
    assert log["pinned"] == [first["id"]]
    assert "Omar" not in json.dumps(log["blocks"])


def test_the_stream_tells_of_changes_to_its_session_only(http):
    with http.sse("/v1/changes?session=s") as source:
        http.post("/v1/events", json=event("elsewhere", session="other"))
        http.post("/v1/events", json=event("here"))
        change = json.loads(next(iter(source)).data)
    assert (change["session"], change["events"]) == ("s", 1)


def test_metrics_name_routes_and_never_sessions(http):
    http.get("/v1/sessions/private-name/stats")
    http.get("/v1/private-name")
    assert http.get("/healthz").status_code == http.get("/readyz").status_code == 200
    metrics = http.get("/metrics").text
    assert 'obsmem_http_requests_total{route="stats",status="200"}' in metrics
    assert "private-name" not in metrics


def test_the_command_keeps_what_it_acknowledged_and_stops_on_a_signal(monkeypatch):
    monkeypatch.setenv("OBSMEM_URL", "not an address, and not the server's business")
    command = [Path(sys.executable).with_name("obsmem"), "serve", "--port", "0"]
    for content, stop in [("one", signal.SIGKILL), ("two", signal.SIGINT)]:
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                url = process.stderr.readline().split()[-1]
                with httpx2.Client(base_url=url, trust_env=False, timeout=30) as http, http.sse("/v1/changes"):
                    http.post("/v1/events", json=event(content)).raise_for_status()
                    seen = contents(http)
                    process.send_signal(stop)
                    assert process.communicate(timeout=15)[1] == ""
            finally:
                process.kill()
    assert seen == ["one", "two"]


ENVELOPES = [None, 7, "text", [], [None], [[]], {}, {"content": 7}, {"content": [7, {"$lines": "x"}]}, [{"type": []}]]


@pytest.mark.parametrize("format", get_args(NativeFormat))
def test_no_native_envelope_makes_its_session_unreadable(http, format):
    call = {"tool_calls": [{"id": "c", "name": "logs"}]}
    turn = [event("a"), event("b", role="assistant", **call), event("c", role="tool", call_id="c")]
    for value in ENVELOPES:
        events = [each | {"native": {"format": format, "value": value}} for each in [event("", role="system"), *turn]]
        assert http.post("/v1/events", json=events).status_code == 200
    for shown in get_args(Format):
        assert http.get("/v1/sessions/s/context", params={"format": shown}).status_code == 200
    assert http.post("/v1/sessions/s/flush?timeout=10").status_code == 204
