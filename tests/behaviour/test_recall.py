import json

import pytest

from obsmem import InvalidRequest, NotFound
from tests.samples import service_log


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
