import json

import pytest

from obsmem import InvalidRequest, NotFound
from tests.samples import service_log


def logins(seconds):
    host = {second: f"10.0.0.{9 if second % 10 else 1}" for second in seconds}
    failed = (
        f"Mar  2 07:{n // 60:02}:{n % 60:02} sshd: Failed password for root from {host[n]} port {n}" for n in seconds
    )
    return {"role": "tool", "tool": "logs", "source": "auth.log", "content": "\nok\n".join(failed)}


def test_a_summary_counts_every_hit_once_and_says_which_and_since_when(memory, session):
    memory.append(session, logins(range(900)), logins(range(600, 1_200)))
    echo = {"id": "c1", "name": "recall", "arguments": {"grep": "failed password"}}
    memory.append(session, {"role": "assistant", "content": "", "tool_calls": [echo]})
    memory.append(session, {"role": "tool", "call_id": "c1", "content": "1: Failed password for root"})
    text = memory.recall(session, grep="failed PASSWORD", summary=True).text
    assert text.startswith("1,200 hits for 'failed PASSWORD' in 2 entries. Not counted: 300 hits")
    for part in (
        "×1080",
        "×120",
        "10.0.0.9",
        "10.0.0.1",
        "First: #1 L1 Mar  2 07:00:00",
        "Last: #2 L1199 Mar  2 07:19:59",
    ):
        assert part in text
    assert "UTC, from auth.log" in text and memory.recall(session, 1).about.endswith("UTC, from auth.log")
    assert memory.recall(session, grep="accepted", summary=True).text == ""
    with pytest.raises(InvalidRequest, match="summary goes with"):
        memory.recall(session, 1, summary=True)


def test_a_path_opens_one_value_and_the_lines_of_a_string(memory, session):
    log = service_log(2_000, "ERROR lease lost")
    output = json.dumps({"items": [{"a/b": 1.50}, {"name": "web-1"}], "stdout": log})
    memory.append(session, {"role": "tool", "tool": "shell", "content": output}, {"role": "user", "content": "Why?"})
    assert memory.recall(session, 1, path="/items/1").text == '{"name": "web-1"}'
    assert memory.recall(session, 1, path="/items/0/a~1b").text == "1.5"
    assert memory.recall(session, 1, path="/stdout", lines="3:4").text.splitlines() == log.splitlines()[2:4]
    number = next(number for number, line in enumerate(log.splitlines(), 1) if "lease lost" in line)
    assert f"\n{number}: " in memory.recall(session, 1, path="/stdout", grep="lease lost").text
    with pytest.raises(NotFound, match="/items has no 2"):
        memory.recall(session, 1, path="/items/2")
    with pytest.raises(NotFound, match="not JSON"):
        memory.recall(session, 2, path="/items")
    with pytest.raises(InvalidRequest, match="starts with a slash"):
        memory.recall(session, 1, path="items.1")
