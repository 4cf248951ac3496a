"""What makes a request valid survives the way through each backend."""

from tests.rendering.claude import Claude, result_of
from tests.rendering.support import assistant, user
from tests.rendering.test_envelopes import SERVER_CALL, executed


def test_thinking_system_messages_and_hosted_calls(memory, session):
    claude = Claude()
    for thread in "ab":
        prompts = [{"role": "system", "content": f"You are {thread}."}, {"role": "developer", "content": "Be brief."}]
        memory.append(session, *prompts, user("Why is it slow?"), thread=thread)
    memory.append(session, assistant([SERVER_CALL, executed("It ran.")]), user("And?"), thread="a")
    reply = claude.answer(memory.context(session, thread="a").anthropic())
    memory.append(session, {"role": "tool", "tool": "alerts", "content": "DiskFull on db-1"})
    memory.append(session, reply, result_of(reply), thread="a")
    request = memory.context(session, thread="a").anthropic()
    assert claude.check(request)[1] == ["sig0"] and "DiskFull" in str(request["messages"][-1])
    assert request["messages"][1]["content"] == [SERVER_CALL, executed("It ran.")]
    memory.flush(session)
    assert memory.context(session, thread="b").system == "You are b.\n\nBe brief."
