import gzip
import json
import random
from pathlib import Path

import pytest

LOG = (
    "".join(f"09:00:{n % 60:02} INFO request {n} served\r\n" for n in range(900))
    + "09:01:00 ERROR Café Zoë is down\r\n"
)
EVENT = json.dumps({"session": "s", "role": "user", "content": "Café Zoë"}, ensure_ascii=False)


@pytest.mark.parametrize(
    ("name", "data", "flags"),
    [
        ("app.log.gz", gzip.compress(LOG.encode()), []),
        ("app.log.GZ", gzip.compress(LOG.encode("cp1252")), ["--encoding", "cp1252"]),
        ("app.log", LOG.encode("utf-16"), ["--encoding", "utf-16"]),
        ("app.log", LOG.encode("utf-8-sig"), []),
    ],
    ids=range(4),
)
def test_however_it_was_saved_the_output_is_the_same(obsmem, name, data, flags):
    clean = obsmem("digest", stdin=LOG.encode())
    Path(name).write_bytes(data)
    assert obsmem("digest", name, *flags) == clean and "Café Zoë" in clean.out
    assert obsmem("send", name, *flags).code == 0
    assert obsmem("recall", "app", "--entry", 1).out == LOG


def test_events_may_be_packed_and_in_another_encoding(obsmem):
    Path("events.jsonl.gz").write_bytes(gzip.compress(f"{EVENT}\n{EVENT}\n".encode("utf-16")))
    ran = obsmem("send", "events.jsonl.gz", "--encoding", "utf-16")
    assert (ran.code, ran.err, obsmem("recall", "s", "--entry", 2).out) == (0, "", "Café Zoë")


@pytest.mark.parametrize("command", ["digest", "send"])
@pytest.mark.parametrize("text", [LOG, EVENT], ids=["output", "events"])
def test_replaced_bytes_are_counted(obsmem, command, text):
    Path("old.txt").write_bytes(text.encode("cp1252").replace(b"Caf", "\ufffdCaf".encode()))
    ran = obsmem(command, "old.txt")
    assert ran.code == 0 and "old.txt: replaced 2 bytes that utf-8 cannot read" in ran.err and "--encoding" in ran.err


@pytest.mark.parametrize("command", ["digest", "send"])
@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("core", random.Random(0).randbytes(5_000), "core is binary"),
        ("packed.log", gzip.compress(LOG.encode()), "packed.log is binary"),
        ("inner.gz", gzip.compress(bytes(500)), "inner.gz is binary"),
        ("a.pdf", b"%PDF-1.7\n1 0 obj\n", "a.pdf is binary"),
        ("cut.gz", gzip.compress(LOG.encode())[:-50], "cut.gz is damaged"),
        ("plain.gz", b"just text", "plain.gz is damaged, or is not gzip"),
        ("huge.gz", gzip.compress(b"a\n" * 100_000), "huge.gz is too large once unpacked"),
        ("huge.log", b"a\n" * 100_000, "huge.log is too large"),
    ],
    ids=range(8),
)
def test_what_is_no_text_or_too_large_is_refused_by_name(obsmem, command, name, data, cause):
    if (command, name) == ("digest", "a.pdf"):  # It reads documents.
        cause = "a.pdf cannot be read: it is damaged"
    Path(name).write_bytes(data)
    ran = obsmem(command, name, "--max-event-bytes", 100_000)
    [complaint] = ran.err.splitlines()
    assert ran.code == 1 and cause in complaint and ran.out in ("", "Sent 0 events; 1 refused.\n")


@pytest.mark.parametrize("encoding", ["klingon", "hex", "idna"])
def test_an_unknown_encoding_is_named(obsmem, encoding):
    ran = obsmem("digest", "--encoding", encoding)
    assert ran.code == 2 and encoding in ran.err


@pytest.mark.parametrize(
    "content",
    [
        LOG,
        "a few\0 stray\0 zeros in an otherwise ordinary line of a log\n",
        '{"level": "info", "session": 7}\n{"level": "error", "session": 8}\n',
        json.dumps([{"name": "ann", "role": "admin"}], indent=2),
        '09:00 DEBUG sent {"role": "user", "content": "hi"}\n',
    ],
    ids=range(5),
)
def test_a_file_without_events_is_one_tool_output(obsmem, content):
    Path("found.txt").write_bytes(content.encode())
    ran = obsmem("send", "found.txt", "--flush")
    assert (ran.code, ran.err) == (0, "found.txt holds no events, so it is sent as one tool output.\n")
    assert "Sent 1 event to session 'found'." in ran.out
    assert obsmem("recall", "found", "--entry", 1).out == content


@pytest.mark.parametrize(
    ("content", "code", "said"),
    [
        (f"exported today\n{EVENT}", 1, "Sent 1 event to session 's'; 1 refused."),
        ('{"session": "s", "content": "no role"}', 1, "Sent 0 events; 1 refused."),
        ('[{"role": "user", "content": "cut', 1, "Sent 0 events; 1 refused."),
        (json.dumps({"notes": "x" * 100_000, "history": [{"role": "user", "content": "hi"}]}), 0, "Sent 1 event"),
        ("[]\n", 0, "Sent 0 events."),
        ("", 0, "Sent 0 events."),
    ],
    ids=range(6),
)
def test_broken_or_empty_events_are_not_taken_for_an_output(obsmem, content, code, said):
    Path("events.json").write_text(content)
    ran = obsmem("send", "events.json")
    assert ran.code == code and said in ran.out and "tool output" not in ran.err


def test_a_pipe_is_an_output_only_with_a_tool(obsmem):
    assert "--tool NAME" in obsmem("send", "-", "--session", "s", stdin=LOG.encode()).err
    assert "give --session" in obsmem("send", "-", "--tool", "logs", stdin=LOG.encode()).err
    assert obsmem("send", "-", "--session", "s", "--tool", "logs", stdin=EVENT.encode()).code == 0
    assert obsmem("recall", "s", "--entry", 1).out == EVENT
