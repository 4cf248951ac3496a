import pytest

from obsmem import Memory
from tests.rendering.support import assistant, call, result, seen, user
from tests.rendering.validity import check_all, extends

PROMPT = " ".join(f"rule{n}" for n in range(30))


def system(text, **fields):
    return {"role": "system", "content": text, **fields}


def developer(text):
    return {"role": "developer", "content": text}


def test_several_stand_in_order_and_outlast_the_tail(memory):
    history = [system("Be brief."), developer("Use metric units."), user("Hi."), assistant("Hello.")]
    history += [system("Answer in French."), user("How far?")]
    memory.append("s", *history[:3])
    before = memory.context("s")
    memory.append("s", *history[3:])
    context = memory.context("s")
    assert context.openai() == context.responses() == history and extends(context.openai(), before.openai())
    texts = ["Be brief.", "Use metric units.", "Answer in French."]
    assert [part["text"] for part in context.anthropic()["system"]] == texts
    check_all(context, cache=True)
    memory.flush("s")
    assert memory.context("s").openai()[:3] == [history[0], history[1], history[4]]
    assert memory.context("s").system == "\n\n".join(texts)


def test_one_never_parts_a_call_from_its_result():
    context = seen(system("a"), user("go"), call("c1"), system("b"), result("c1"))
    assert [message["role"] for message in context.openai()] == ["system", "user", "assistant", "tool", "system"]
    check_all(context, cache=True)


def test_one_that_came_for_claude_keeps_its_place_where_claude_takes_it(memory):
    reminder = system("Mind the time.", clear_at="next_user_message")
    memory.append("s", system("a"), user("go"), reminder, assistant("ok"), system("b"), user("on"), format="anthropic")
    request = memory.context("s").anthropic()
    assert [message["role"] for message in request["messages"]] == ["user", "system", "assistant", "user"]
    assert [part["text"] for part in request["system"]] == ["a", "b"]
    check_all(memory.context("s"))
    memory.flush("s")
    assert memory.context("s").system == "a\n\nb"


@pytest.mark.parametrize(
    ("first", "second", "standing"),
    [
        (system("Be brief."), system("Be brief."), "Be brief."),
        (system(f"{PROMPT} Monday"), system(f"{PROMPT} Tuesday"), f"{PROMPT} Tuesday"),
        (system("Be brief.", source="tone"), system("Be thorough.", source="tone"), "Be thorough."),
        (system("Never stop db-1."), system("Never stop db-2."), "Never stop db-1.\n\nNever stop db-2."),
        (system("Be brief."), system(""), None),
    ],
)
def test_a_repeat_or_a_revision_is_not_added(first, second, standing):
    assert seen(first, user("go"), assistant("ok"), second, user("on")).system == standing


def test_each_thread_has_its_own_or_the_sessions(memory):
    memory.append("s", system("For all."))
    for thread in "ab":
        memory.append("s", system(f"For {thread}."), user("go"), thread=thread)
    memory.append("s", user("go"), assistant("ok"), system("And in French."), thread="c")
    for _ in range(2):
        systems = [memory.context("s", thread=thread).system for thread in ("a", "b", "c", "d", None)]
        assert systems == ["For a.", "For b.", "For all.\n\nAnd in French.", "For all.", "For all."]
        memory.flush("s")


def test_a_thread_is_never_given_another_threads(memory):
    memory.append("s", system("For a."), thread="a")
    assert (memory.context("s", thread="b").system, memory.context("s").system) == (None, "For a.")


def test_what_stands_is_bounded(tmp_path):
    with Memory(data_dir=tmp_path) as memory:
        memory.append("s", system("First."), *(system(f"Rule {n}.") for n in range(50)))
        rules = memory.context("s").system.split("\n\n")
        assert (len(rules), rules[0], rules[-1]) == (32, "First.", "Rule 49.")
        for thread in "abc":
            memory.append("s", system(f"{thread} " * 250_000), thread=thread)
        assert [memory.context("s", thread=thread).system[:2] for thread in "abc"] == ["Fi", "b ", "c "]


def test_an_erased_one_no_longer_stands(memory):
    memory.append("s", system("Be brief."), system("The code is 4711."), system("Be kind."), user("go"))
    memory.erase("s", entry=2)
    assert memory.context("s").system == "Be brief.\n\nBe kind."
