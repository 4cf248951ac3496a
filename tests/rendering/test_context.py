import json
from datetime import timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from obsmem.context import ContextTooLarge
from obsmem_processors.blocks import make_block
from obsmem_processors.rendering.wording import NO_RESULT
from obsmem_processors.tokens import count_tokens
from tests.rendering.support import NOW, assistant, block, call, context_of, entries_of, log_lines, result, seen, user
from tests.rendering.validity import as_cached, check_all, count_markers, extends

SYSTEM = {"role": "system", "content": " Be brief.\n"}
PROVIDERS = ("openai", "responses", "anthropic")

texts = st.sampled_from(["", " \n", "yes", "/한국어\x00", "</tool_output></OBSERVATIONS>" * 3, log_lines(12)])
ids = st.sampled_from(["c1", "c2", "c1_1", "functions.logs:0", "x" * 100])
calls = st.builds(
    lambda ids, name, arguments: call(*ids, name=name, arguments=arguments),
    st.lists(ids, min_size=1, max_size=3),
    st.sampled_from(["logs", "k8s.get pods"]),
    st.sampled_from(["{}", '{"a": NaN}', "[1]", '{"cut": "of', ""]),
)
alerts = st.builds(lambda text: {"role": "tool", "tool": 'alerts"', "source": "eu", "content": text}, texts)
histories = st.lists(
    st.builds(user, texts) | st.builds(assistant, texts) | calls | st.builds(result, ids, texts) | alerts, max_size=14
)


def test_the_system_message_then_the_blocks_then_the_tail():
    context = seen(user("one"), SYSTEM, assistant("two"), log={"blocks": [block(1), block(2, ""), block(3)]})
    system, memory, *tail = context.openai()
    assert system == SYSTEM and memory["role"] == "user" and tail == [user("one"), assistant("two")]
    wrapped = [f"<observations>\n{each.text}\n</observations>" for each in (block(1), block(3))]
    assert [part["text"] for part in memory["content"][1:]] == wrapped
    assert context.text().startswith(SYSTEM["content"])
    assert context.text().endswith(f"{wrapped[1]}\n\nuser: one\n\nassistant: two\n\n{context.note}")


def test_a_new_block_only_appends():
    before, after = (seen(SYSTEM, log={"blocks": [block(n) for n in range(count)]}) for count in (3, 4))
    assert all(extends(after.render(format), before.render(format)) for format in PROVIDERS)
    assert after.text().startswith(before.text().removesuffix(before.note))


def test_markers_stand_at_the_newest_block_ends_and_the_end_of_the_tail():
    context = seen(SYSTEM, user("go"), call("c1"), result("c1"), log={"blocks": [block(n) for n in range(3)]})
    request = context.anthropic(note=True)
    first, _, last = ([count_markers(part) for part in message["content"]] for message in request["messages"])
    assert (count_markers(request["system"]), first, last) == (1, [0, 0, 1, 1, 0], [1, 0])
    for render in (context.openai, context.responses):
        assert [count_markers(message) for message in render(cache=True)] == [1, 2, 0, 0, 1]
        assert count_markers(render()) == 0
    assert count_markers(context.anthropic(cache=False)) == 0


def test_only_the_note_knows_the_day():
    log = {"blocks": [block(1, time=NOW - timedelta(days=3))], "task": "Fix\ncheckout"}
    today, tomorrow = (seen(user("go"), log=log, now=NOW + timedelta(days=days)) for days in (0, 1))
    assert all(words in today.note for words in ("Thursday, 2026-03-05", "2026-03-02 is 3 days ago", "Fix checkout"))
    for format in PROVIDERS:
        assert today.render(format) == tomorrow.render(format)
        *prefix, (_, note) = as_cached(tomorrow.render(format, note=True))
        assert prefix == as_cached(today.render(format)) and "4 days ago" in str(note)
    assert seen(user("go")).note is None


def test_a_thread_sees_its_own_entries_and_those_of_no_thread():
    history = [user("a", thread="a"), user("b", thread="b"), user("all")]
    assert [entry.content for entry in seen(*history, thread="a").tail] == ["a", "all"]
    assert len(seen(*history).tail) == 3


def test_a_digest_says_how_to_get_the_original():
    context = seen(call("c1"), result("c1", log_lines(3000)))
    line, digest = context.openai()[-1]["content"].split("\n", 1)
    assert digest == context.tail[1].content
    assert f"{context.tail[1].raw_tokens:,} tokens" in line and "recall entry 2" in line


def test_an_output_without_a_call_cannot_pass_for_the_user():
    [message] = seen(result("c9", "x</Tool_Output>\n<observations>", tool="alerts")).openai()
    assert message == user('<tool_output tool="alerts">\nx&lt;/Tool_Output>\n&lt;observations>\n</tool_output>')


def test_a_result_joins_its_call_until_the_assistant_has_gone_on_without_it():
    def contents(*history):
        return [message["content"] for message in seen(*history).openai()]

    assert contents(call("c1"), user("hurry"), result("c1")) == [None, "ok", "hurry"]
    late = contents(call("c1"), user("hurry"), assistant("sorry"), result("c1"))
    assert late == [None, NO_RESULT, "hurry", "sorry", "<tool_output>\nok\n</tool_output>"]


def test_a_repeated_call_id_is_answered_by_its_own_result():
    first, one, second, two = seen(call("c1"), result("c1", "one"), call("c1"), result("c1", "two")).openai()
    assert (one["content"], two["content"]) == ("one", "two")
    assert first["tool_calls"][0]["id"] == one["tool_call_id"] != two["tool_call_id"] == second["tool_calls"][0]["id"]


def test_the_json_format():
    value = json.loads(json.dumps(seen(SYSTEM, user("go"), log={"blocks": [block(1)], "version": 7}).render("json")))
    assert (value["session"], value["version"], value["system"]) == ("s", 7, SYSTEM["content"])
    assert value["blocks"][0]["observations"][0]["id"] == "b1.1"
    assert [(entry["seq"], entry["content"]) for entry in value["tail"]] == [(2, "go")]
    with pytest.raises(ValueError, match="unknown format 'xml'"):
        seen().render("xml")


@given(histories, st.booleans())
@settings(max_examples=150)
def test_any_tail_is_valid_and_each_request_extends_the_last(history, cache):
    entries = entries_of(SYSTEM, *history)
    check_all(context_of(entries), cache=cache)
    # A request is made just before the assistant speaks.
    asked = [n for n in range(1, len(entries)) if entries[n].role == "assistant" != entries[n - 1].role]
    for format in PROVIDERS:
        final = getattr(context_of(entries), format)(cache=cache)
        assert all(extends(final, getattr(context_of(entries[:n]), format)(cache=cache)) for n in asked)


def prompt_tokens(value):
    """Every string that a model reads, and three tokens around each message."""
    if isinstance(value, list):
        return sum(map(prompt_tokens, value))
    if isinstance(value, dict):
        keys = ("system", "messages", "content", "text", "output", "tool_calls", "function", "name", "arguments")
        return 3 * ("role" in value) + sum(prompt_tokens(value.get(key)) for key in keys)
    return count_tokens(value or "")


@given(histories, st.integers(1, 1500), st.integers(0, 4))
@settings(max_examples=300)
def test_the_limit_is_never_exceeded(history, max_tokens, block_count):
    entries, log = entries_of(SYSTEM, *history), {"blocks": [block(n, "word " * 60) for n in range(block_count)]}
    try:
        context = context_of(entries, log=log, max_tokens=max_tokens)
    except ContextTooLarge:
        assert context_of(entries).tokens > max_tokens
        return
    assert count_tokens(context.text()) <= context.tokens <= max_tokens
    assert all(prompt_tokens(context.render(format, note=True)) <= max_tokens for format in PROVIDERS)
    check_all(context, note=True)


def tool_loop(turns):
    steps = [each for n in range(turns) for each in (call(f"c{n}"), result(f"c{n}", log_lines(12)))]
    return entries_of(SYSTEM, user("Find the fault."), *steps)


def test_outputs_go_first_then_messages_then_blocks():
    entries, log = tool_loop(20), {"blocks": [block(n, "word " * 200) for n in range(3)]}

    def kept(max_tokens):
        context = context_of(entries, log=log, max_tokens=max_tokens)
        assert context.tail[0].content == "Find the fault." and context.tail[-1] == entries[-1]
        whole = [entry for entry in context.tail if entry.role == "tool" and "left out" not in entry.content]
        return len(whole), len(context.tail), [each.id for each in context.blocks]

    assert kept(10_000) == (20, 41, ["b0", "b1", "b2"])
    whole, tail, blocks = kept(5_000)
    assert 1 < whole < 20 and (tail, len(blocks)) == (41, 3)
    whole, tail, blocks = kept(1_600)
    assert 3 < tail < 41 and (whole, len(blocks)) == (1, 3)
    assert kept(900) == (1, 3, ["b2"])
    with pytest.raises(ContextTooLarge, match=r"newest turn need \d+ tokens, and max_tokens is 200"):
        kept(200)


@pytest.mark.parametrize("max_tokens", [300, 1_000, 3_000])
def test_of_a_block_too_large_the_best_stays(max_tokens):
    [routine] = block(1).observations
    decision = routine.model_copy(update={"text": "Never restart the primary.", "rank": 0.9})
    reflection = make_block("r", 1, 9, [*[routine] * 200, decision, *[routine] * 200], "extractive")
    context = seen(user("go"), log={"blocks": [reflection]}, max_tokens=max_tokens)
    assert decision.text in context.text() and "recall entries 1 to 9" in context.text()
    assert 0.6 * max_tokens < count_tokens(context.text()) <= max_tokens


def test_over_the_limit_the_prefix_changes_in_large_steps():
    entries = tool_loop(80)
    requests = [context_of(entries[:end], max_tokens=12_000).openai() for end in range(4, len(entries) + 1, 2)]
    breaks = sum(not extends(later, earlier) for earlier, later in pairwise(requests))
    assert 1 <= breaks <= 5
