import json
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from obsmem import Memory
from obsmem.cli import options, services
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.events import DeadLetter
from obsmem_streams.embedded.backend import EmbeddedBackend

RULE = "Never deploy on Fridays, because nobody is on call."
LOG = "".join(f"2026-03-02T09:00:{n % 60:02}Z INFO request {n} took {n % 97}ms\n" for n in range(2_000))


@pytest.mark.parametrize("format", ["json", "openai", "responses", "anthropic"])
def test_context_prints_what_memory_renders(obsmem, send, format):
    send({"content": RULE}, flags=["--flush"])
    send({"content": "Hello", "thread": "a"}, {"content": "Hidden", "thread": "b"})
    with Memory() as memory:
        rendered = memory.context("s", thread="a").render(format)
    assert obsmem("context", "s", "--format", format, "--thread", "a").json() == rendered


def test_text_has_the_note_only_if_asked(obsmem, send):
    send({"content": RULE}, flags=["--flush"])
    plain, noted = obsmem("context", "s").out, obsmem("context", "s", "--note").out
    assert RULE in plain and "Today is" not in plain
    assert noted.startswith(plain) and "Today is" in noted


def test_a_context_that_cannot_fit_is_one_line(obsmem, send):
    send({"content": RULE})
    ran = obsmem("context", "s", "--max-tokens", 3)
    assert (ran.code, ran.out, ran.err.count("\n")) == (1, "", 1) and "max_tokens is 3" in ran.err


@pytest.mark.parametrize(
    ("arguments", "code", "out"),
    [
        (["context", "nobody"], 0, ""),
        (["context", "nobody", "--format", "openai"], 0, "[]\n"),
        (["stats", "nobody"], 0, ""),
        (["forget", "nobody", "--yes"], 0, ""),
        (["recall", "nobody", "--entry", 1], 1, ""),
        (["observations", "nobody"], 1, ""),
        (["pin", "nobody", "1-1.1"], 1, ""),
    ],
)
def test_a_missing_session_is_said(obsmem, arguments, code, out):
    ran = obsmem(*arguments)
    assert (ran.code, ran.out) == (code, out) and ran.err.startswith("obsmem: there is no session 'nobody'")


def test_stats(obsmem, send):
    assert obsmem("stats", "s", "--json").json()["events"] == 0
    send({"content": "one two three"})
    stats = obsmem("stats", "s", "--json").json()
    counts = ["events", "raw_tokens", "tail_tokens", "observation_tokens", "generation", "pending_jobs"]
    assert [stats[count] for count in counts] == [1, 7, 7, 0, 0, 0]
    assert stats["last_hour"] == {"raw_tokens": 7, "context_tokens": 7, "model_tokens": 0}
    assert "Last hour   7 tokens in" in obsmem("stats", "s").out


def test_names_reach_a_terminal_as_plain_text(obsmem, send):
    name = "[red]x[/blue]\x1b]0;title\x07\n"
    assert "\x1b" not in send({"session": name, "content": "hi"}).out
    for arguments in (["stats"], ["stats", name]):
        assert "[red]x[/blue]\\x1b]0;title\\x07\\n" in obsmem(*arguments).out


def test_digest_keeps_to_its_budget_and_redacts(obsmem):
    Path("app.log").write_text(f"{LOG}ERROR login failed with password=hunter2hunter2\n{LOG}")
    ran = obsmem("digest", "app.log", "--budget", 200)
    assert "ERROR login failed" in ran.out and "hunter2" not in ran.out
    assert count_tokens(ran.out) <= 200 and f" {count_tokens(ran.out)} tokens out" in ran.err
    assert obsmem("digest", "--budget", 200, stdin=b"\xef\xbb\xbf" + Path("app.log").read_bytes()).out == ran.out
    assert "hunter2" in obsmem("digest", "app.log", "--no-redact").out


def test_digest_refuses_an_output_over_the_limit(obsmem):
    ran = obsmem("digest", "--max-event-bytes", 10, stdin=b"x" * 11)
    assert (ran.code, ran.out) == (1, "") and "max_event_bytes is 10" in ran.err


def test_recall(obsmem, send):
    send({"role": "tool", "tool": "logs", "content": LOG, "time": "2026-03-02T09:00Z"}, flags=["--flush"])
    assert obsmem("recall", "s", "--entry", 1, "--lines", "2:3").out == "".join(LOG.splitlines(True)[1:3])
    assert "1235: " in obsmem("recall", "s", "--grep", "REQUEST  1234 ", "--tool", "logs").out
    missed = obsmem("recall", "s", "--grep", "request 1234", "--since", "2026-03-03")
    assert (missed.code, missed.out, missed.err) == (0, "", "No hits for 'request 1234'.\n")
    pages = int(obsmem("recall", "s", "--entry", 1, "--page", 1).err.split()[-1].rstrip("."))
    assert "".join(obsmem("recall", "s", "--entry", 1, "--page", n + 1).out for n in range(pages)) == LOG
    assert obsmem("recall", "s").err == "obsmem: give an entry, or text to search for, or a source\n"


def test_pin_unpin_and_strike_go_by_the_listed_ids(obsmem, send):
    send({"content": RULE}, flags=["--flush"])
    observation = obsmem("observations", "s").out.splitlines()[1].split()[0]
    assert obsmem("pin", "s", observation).code == 0 and "pinned" in obsmem("observations", "s").out
    assert obsmem("unpin", "s", observation).code == 0 and "pinned" not in obsmem("observations", "s").out
    assert obsmem("strike", "s", observation).code == 0 and "Fridays" not in obsmem("context", "s").out
    assert obsmem("strike", "s", observation).code == 1


def test_forget_needs_a_terminal_or_yes(obsmem, send):
    send({"content": RULE})
    refused = obsmem("forget", "s", stdin=b"y\n")
    assert refused.code == 1 and "--yes" in refused.err and RULE in obsmem("context", "s").out
    assert obsmem("forget", "s", "--yes").out == "Erased session 's' and its 1 event.\n"
    assert obsmem("stats", "--json").json() == []


def test_replaying_dead_letters_twice_doubles_nothing(obsmem, monkeypatch):
    good = json.dumps({"session": "s", "role": "user", "content": "was too large"})
    common = {"time": datetime(2026, 3, 2, tzinfo=UTC), "reason": "refused"}
    letters = [
        DeadLetter(position="events:0:1", record=good, **common),
        DeadLetter(position="events:0:2", record="{\x1b[2J", **common),
        DeadLetter(position="events:0:3", record=good, whole=False, **common),
    ]
    monkeypatch.setattr(EmbeddedBackend, "dead_letters", lambda _: letters)
    assert "{\\x1b[2J" in obsmem("dead-letters").out
    assert list(map(DeadLetter.model_validate_json, obsmem("dead-letters", "--json").out.splitlines())) == letters
    for _ in range(2):
        ran = obsmem("dead-letters", "--replay")
        assert (ran.code, ran.out) == (1, "Replayed 1 of 3 dead letters.\n")
        assert "events:0:2: not valid JSON" in ran.err and "events:0:3: only its start" in ran.err
    [entry] = obsmem("context", "s", "--format", "json").json()["tail"]
    assert entry["id"] == "dead-letter:events:0:1"


def test_worker(obsmem, monkeypatch):
    refused = obsmem("worker")
    assert refused.code == 1 and "--brokers" in refused.err
    started = []
    monkeypatch.setattr("obsmem_streams.kafka.worker.run_worker", lambda _, roles: started.append(roles))
    obsmem("worker", "--brokers", "unused")
    obsmem("worker", "--brokers", "unused", "--role", "jobs", "--role", "intake")
    assert started == [{"intake", "sessions", "jobs"}, {"jobs", "intake"}]


def test_mcp_without_its_extra(obsmem, monkeypatch):
    monkeypatch.setattr(services, "find_spec", lambda name: None)
    assert obsmem("mcp").err == "obsmem: the MCP server needs an extra: install obsmem[mcp]\n"


def test_only_the_settings_given_are_set(obsmem, monkeypatch):
    taken = []
    monkeypatch.setattr(options, "open_reader", lambda settings: taken.append(options.given(settings)) or sys.exit())
    monkeypatch.setenv("OBSMEM_OBSERVE_TOKENS", "1")
    monkeypatch.setenv("OBSMEM_IDLE_SECONDS", "9")
    obsmem("stats", "--observe-tokens", 5, "--no-redact", "--inline-tokens-by-tool", '{"a": 2}', "--data-dir", "d")
    flags = {"observe_tokens": 5, "redact": False, "inline_tokens_by_tool": {"a": 2}, "data_dir": Path("d")}
    assert taken == [flags | {"idle_seconds": 9}]


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--observe-tokens", "many", "observe_tokens"),
        ("--keep-tokens", 40_000, "keep_tokens must be less"),
        ("--redact-patterns", "abc", "written as JSON"),
        ("--data-dir", "~no-such-user/memory", "no home folder"),
        ("--data-dir", "stdin/below-a-file", "stdin"),
    ],
)
def test_a_bad_setting_is_one_line(obsmem, flag, value, cause):
    ran = obsmem("stats", flag, value)
    assert (ran.code, ran.err.count("\n")) == (1, 1) and cause in ran.err


@pytest.mark.parametrize("flag", ["--api-token", "--sasl-password"])
def test_secrets_are_no_flags(obsmem, flag):
    assert "No such option" in obsmem("stats", flag, "x").err


def test_a_closed_output_is_no_failure(obsmem, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert obsmem("stats", "--json").code == 0
        sys.stdout.close()
