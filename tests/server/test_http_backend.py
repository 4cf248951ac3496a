import socket

import pytest

from obsmem import InvalidEvent, InvalidRequest, Memory, ObsmemError, Timeout, Unavailable
from tests.server.serving import serving

TIME = "2026-03-02T09:15:00Z"
THINKING = {"type": "thinking", "thinking": "Look at the logs.", "signature": "c2ln"}
USE = {"type": "tool_use", "id": "c1", "name": "logs", "input": {"since": None}}
LOG = "".join(f"09:15:{n % 60:02} INFO served /cart/{n} in {n % 9} ms\n" for n in range(2_000)) + "ERROR pool exhausted"
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Never restart the primary.\u2028 \0 \ud800 😀", "id": "a", "thread": "t"},
    {"role": "user", "content": "A repeat.", "id": "a"},
    {"role": "assistant", "content": [THINKING, USE]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": LOG}]},
    {"role": "tool", "tool": "metrics", "content": {"p99": float("nan"), "big": 10**30, "none": None}},
]


def outcomes(memory):
    memory.append("s", *(message | {"time": TIME} for message in MESSAGES))
    calls = [
        *(lambda name=name: memory.context("s").render(name) for name in ("anthropic", "openai", "json")),
        lambda: memory.context("s", max_tokens=1),
        lambda: memory.append("s", {"role": "user", "content": "fine"}, {"role": "king", "content": ""}),
        lambda: memory.flush("s"),
        lambda: memory.pin("s", memory.context("s").blocks[0].observations[0].id),
        lambda: memory.strike("s", memory.context("s").blocks[0].observations[-1].id),
        lambda: memory.unpin("s", "nothing"),
        lambda: memory.context("s").text(),
        lambda: memory.recall("s", 4, page=2),
        lambda: memory.recall("s", 4, page=99),
        lambda: memory.recall("s", grep="pool\nexhausted", since="2026-03-02T10:00+01:00", tool="logs"),
        lambda: memory.recall("s", grep="pool", tool=""),
        lambda: memory.recall("s", 99),
        lambda: memory.recall("s"),
        lambda: memory.stats("s").model_dump(exclude={"active_at", "minutes"}),
        lambda: memory.stats("unknown"),
        lambda: memory.context("unknown", timeout=float("inf")).to_dict(),
        lambda: memory.context(""),
        lambda: memory.forget("s"),
        memory.sessions,
    ]
    for call in calls:
        try:
            yield call()
        except (ObsmemError, ValueError) as error:
            yield type(error), str(error)


def test_it_answers_and_fails_as_the_embedded_memory_does(http, tmp_path):
    with Memory(url=http.url, brokers="unused") as remote, Memory(data_dir=tmp_path / "own") as embedded:
        assert list(outcomes(remote)) == list(outcomes(embedded))


def test_the_servers_size_limit_holds(serve):
    with Memory(url=serve(max_event_bytes=100).url) as memory, pytest.raises(InvalidEvent, match="max_event_bytes"):
        memory.append("s", {"role": "user", "content": "x" * 100})


def test_a_subscription_follows_and_says_when_the_server_is_gone():
    with serving() as server:
        memory = Memory(url=server.url)
        changes = memory.subscribe()
        memory.append("a\u2028b", {"role": "user", "content": "hello"})
        assert next(changes).session == "a\u2028b"
    with memory, pytest.raises(Unavailable, match="ended the stream"):
        next(changes)


def test_a_silent_or_absent_server_is_named():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with Memory(url=f"http://user:secret@{address}") as memory:
            with pytest.raises(Unavailable, match=f"cannot reach the server at http://{address}"):
                memory.sessions()
            silent.listen()
            with pytest.raises(Timeout, match="did not answer in time"):
                memory.context("s", timeout=0)


@pytest.mark.parametrize("url", ["localhost:8000", "ftp://localhost", "http://", "http://localhost:port"])
def test_a_bad_url_is_refused(url):
    with pytest.raises(InvalidRequest, match="url"):
        Memory(url=url)


def test_settings_that_only_the_server_can_apply_are_not_dropped_silently(http):
    with pytest.warns(UserWarning, match=r"not these: observe_tokens, redact_patterns$"):
        Memory(url=http.url, observe_tokens=100, redact_patterns=["x"], max_event_bytes=100).close()
