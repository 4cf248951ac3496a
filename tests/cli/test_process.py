"""What only a real process shows: pipes, signals, the locale and start-up."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from subprocess import PIPE

from obsmem import Memory


@contextmanager
def running(*arguments, **variables):
    command = [sys.executable, "-m", "obsmem", *arguments]
    environment = os.environ | {"PYTHONUNBUFFERED": ""} | variables
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A shell's background job inherits "ignore".
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment, preexec_fn=heed) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_slow_pipe_is_not_held_back_and_ctrl_c_is_quiet():
    with running("send", "-") as sender, running("context", "s", "--follow") as follower:
        assert b"no session" in follower.stderr.readline()
        for content in ("first", "second"):
            sender.stdin.write(json.dumps({"session": "s", "role": "user", "content": content}).encode() + b"\n")
            sender.stdin.flush()
            assert next(line for line in follower.stdout if line.strip()) == f"user: {content}\n".encode()
        for process in (sender, follower):
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130 and b"Traceback" not in process.stderr.read()


def test_output_is_utf_8_in_any_locale_and_a_closed_pipe_is_quiet():
    with Memory() as memory:
        memory.append("s", {"role": "tool", "content": "결제 실패\n" * 50_000})
    with running("recall", "s", "--entry", "1", LC_ALL="C", PYTHONIOENCODING="ascii") as process:
        assert process.stdout.readline() == "결제 실패\n".encode()
        process.stdout.close()
        assert [line[:10] for line in process.stderr] == [b"== entry 1"]


def test_start_up_loads_nothing_heavy():
    with running("--version", PYTHONPROFILEIMPORTTIME="1") as process:
        out, imports = process.communicate()
    loaded = {line.rpartition("|")[2].strip() for line in imports.decode().splitlines()}
    assert out.startswith(b"obsmem ") and "typer" in loaded
    assert not loaded & {"aiokafka", "fastapi", "faust", "mcp", "openai", "uvicorn"}


def test_a_message_starts_its_own_line_where_it_shares_a_pipe_with_the_output():
    command = [sys.executable, "-m", "obsmem", "digest"]
    lines = subprocess.check_output(command, input="Version=2.7", stderr=subprocess.STDOUT, text=True).splitlines()
    assert lines[0] == "Version=2.7" and "tokens in" in lines[1]
