import json
from pathlib import Path

import pytest

from obsmem.cli import delivery, options
from obsmem.cli import send as send_command
from obsmem_schemas.context import Usage
from obsmem_schemas.errors import Timeout, Unavailable
from obsmem_streams.embedded.backend import EmbeddedBackend

GOOD = '{"session": "s", "role": "user", "content": "fine"}'
TRANSCRIPT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Which pods are failing?"}]
LOG = "\n".join(f"2026-03-02T09:00:{n % 60:02}Z INFO request {n} took {n % 97}ms" for n in range(2_000))


def test_the_summary_has_the_sessions_own_figures(obsmem, send):
    ran = send({"role": "system", "content": "Be brief."}, {"role": "tool", "content": LOG}, flags=["--flush"])
    stats = obsmem("stats", "s", "--json").json()
    tokens_in, out = stats["raw_tokens"], stats["observation_tokens"] + stats["system_tokens"]
    assert (ran.code, ran.err, stats["tail_tokens"], stats["system_tokens"]) == (0, "", 0, 7)
    assert ran.out.splitlines() == [
        "Sent 2 events to session 's'.",
        f"{tokens_in:,} tokens in, {out:,} tokens out, ratio {tokens_in / out:,.1f}x.",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"session": "s", "role": ', "not valid JSON"),
        ('{"session": "s", "content": "x"}', "role"),
        ('{"session": "s", "role": "robot", "content": "x"}', "role"),
        ('{"role": "user", "content": "x"}', "session: is missing (--session gives one)"),
        ('{"session": "s", "role": "tool", "content": "%s"}' % ("x" * 9_000), "too large"),
        ('{"session": "s", "role": "tool", "content": %s}' % ("[" * 200 + "]" * 200), "nested"),
        ("[" * 4_000 + "]" * 4_000, "nested"),
        ("42", "object"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_named_and_the_others_are_taken(obsmem, line, cause):
    Path("events.jsonl").write_text(f"{GOOD}\n\n{line}\n{GOOD}\n")
    ran = obsmem("send", "events.jsonl", "--max-event-bytes", 9_000)
    [complaint] = ran.err.splitlines()
    assert ran.code == 1
    assert complaint.startswith("obsmem: events.jsonl, line 3: ") and cause in complaint
    assert "Sent 2 events to session 's'; 1 refused." in ran.out
    assert obsmem("stats", "s", "--json").json()["events"] == 2


def test_a_file_that_cannot_be_read_stops_no_other(obsmem):
    Path("good.jsonl").write_text(GOOD)
    ran = obsmem("send", "missing\x1b[2J", ".", "good.jsonl")
    assert ran.err == "obsmem: missing\\x1b[2J: No such file or directory\nobsmem: .: Is a directory\n"
    assert ran.code == 1 and "Sent 1 event to" in ran.out


@pytest.mark.parametrize(
    "content",
    ["<|endoftext|>", "a\0b", "\x1b[31mred\x1b[0m", "결제 서비스가 중단되었습니다", " " * 10**6, "[bold]x[/red]\r\n"],
    ids=lambda content: ascii(content[:8]),
)
def test_odd_text_comes_back_exactly(obsmem, send, content):
    event = {"session": "../a/b.c", "role": "tool", "call_id": "never-sent", "content": content}
    assert send(event, flags=["--flush"]).code == 0
    assert obsmem("recall", "../a/b.c", "--entry", 1).out == content


def test_a_lone_surrogate_is_replaced(obsmem, send):
    assert send({"content": "a\ud800b"}).code == 0
    assert obsmem("recall", "s", "--entry", 1).out == "a\ufffdb"


def test_a_transcript_takes_its_files_name_unless_a_session_is_named(obsmem):
    Path("monday.json").write_text(json.dumps(TRANSCRIPT, indent=2))
    Path("own.json").write_text(json.dumps([message | {"session": "mine"} for message in TRANSCRIPT]))
    assert obsmem("send", "monday.json", "own.json").code == 0
    assert obsmem("send", "own.json", "--session", "other").code == 0
    found = {each["session"]: each["events"] for each in obsmem("stats", "--json").json()}
    assert found == {"monday": 2, "mine": 2, "other": 2}


def test_only_this_runs_repeats_are_reported(send):
    event = {"id": "e1", "content": "once"}
    assert "2 repeats dropped" in send(event, event, event).out
    again = send(event).out
    assert "1 repeat dropped" in again and "With earlier events" in again


def test_flush_needs_no_events(obsmem, send):
    send({"content": "Always answer in French."})
    assert obsmem("send", "-", "--session", "s", "--flush").code == 0
    assert obsmem("stats", "s", "--json").json()["observed_through"] == 1


def test_batches_are_bounded_in_count_and_bytes(send, monkeypatch):
    sizes, real_send = [], EmbeddedBackend.send
    monkeypatch.setattr(EmbeddedBackend, "send", lambda self, batch: (sizes.append(len(batch)), real_send(self, batch)))
    monkeypatch.setattr(delivery, "BATCH_EVENTS", 4)
    monkeypatch.setattr(delivery, "BATCH_BYTES", 1_000)
    send(*[{"content": "small"}] * 5, *[{"content": "large " * 100}] * 5)
    assert sizes == [4, 2, 1, 1, 1, 1]


def test_a_failure_says_how_far_it_got(send, monkeypatch):
    def fail_on_the_last(_, batch):
        if len(batch) == 1:
            raise Unavailable("the disk is full")

    monkeypatch.setattr(EmbeddedBackend, "send", fail_on_the_last)
    monkeypatch.setattr(delivery, "BATCH_EVENTS", 2)
    ran = send(*[{"content": "small"}] * 5)
    assert (ran.code, ran.err) == (1, "obsmem: the disk is full (after 4 events had been stored)\n")


class SlowCluster:
    """Its workers show `changes` signs of life, and take the events after the last if they are to `finish`."""

    def __init__(self, changes, finish):
        self.changes, self.finish, self.stored = changes, finish, 0

    def send(self, records):
        self.stored += len(records)

    def usage(self, session, timeout):
        if self.stored and (self.changes or not self.finish):
            raise Timeout("no worker answered")
        return Usage(session=session, events=self.stored, raw_tokens=90 * self.stored, tail_tokens=30 * self.stored)

    def watch(self, session):
        yield []
        while self.changes:
            self.changes -= 1
            yield [Usage(session="s")]
        yield [Usage(session="someone else's")]

    def close(self):
        pass


@pytest.mark.parametrize(
    ("finish", "flags", "code", "said"),
    [(True, [], 0, "ratio 3.0x"), (False, [], 0, "no worker has taken them yet"), (False, ["--flush"], 1, "no worker")],
)
def test_on_kafka_it_waits_only_while_there_is_progress(send, monkeypatch, finish, flags, code, said):
    cluster = SlowCluster(3, finish)
    monkeypatch.setattr(options, "open_backend", lambda settings: cluster)
    ran = send({"content": "hello"}, flags=["--brokers", "unused", *flags])
    assert (ran.code, cluster.changes) == (code, 0)
    assert said in ran.out + ran.err


def test_a_models_failure_is_said(send, monkeypatch):
    failed = Usage(session="s", model_error="the key was refused")
    monkeypatch.setattr(send_command.Delivery, "settle", lambda *_: [failed])
    assert send({"content": "hello"}).err == "obsmem: observed without the model: the key was refused\n"


def test_utf16_is_named_once(obsmem, tmp_path):
    (tmp_path / "wide.jsonl").write_text('{"session": "s", "role": "user", "content": "hi"}\n' * 3, encoding="utf-16")
    for command in ("send", "digest"):
        ran = obsmem(command, "wide.jsonl")
        assert (ran.code, ran.err.count("wide.jsonl"), "is UTF-16" in ran.err) == (1, 1, True)
