import pytest


@pytest.mark.parametrize("naming", [{"tool": "recall"}, {}], ids=["named", "known by its call"])
def test_a_grep_does_not_find_earlier_greps(memory, session, naming):
    def record_call(name, arguments, output, **fields):
        call = {"id": "c1", "name": name, "arguments": arguments}
        memory.append(session, {"role": "assistant", "content": "", "tool_calls": [call]})
        memory.append(session, {"role": "tool", "call_id": "c1", "content": output, **fields})

    record_call("logs", {}, "ERROR lease lost")
    first = memory.recall(session, grep="lease").text
    assert "1: ERROR lease lost" in first
    record_call("recall", {"grep": "lease"}, first, **naming)
    assert memory.recall(session, grep="lease").text == first
    memory.flush(session)
    assert memory.recall(session, grep="lease").text == first
    assert memory.recall(session, grep="lease", summary=True).text.startswith("1 hit ")
    assert memory.recall(session, 4).text == first
    assert "ERROR lease lost" in memory.recall(session, 4, grep="lease").text
