"""Signed thinking is sent back when Claude would take it, and only then."""

import random

import pytest

from obsmem import Memory
from tests.rendering.claude import Claude, result_of
from tests.rendering.support import log_lines, seen, user
from tests.rendering.validity import extends

ALERT = {"role": "tool", "tool": "alerts", "content": "DiskFull on db-1"}


def turn(memory, claude, *meanwhile, thought="Look.", output="ok", note=False, **options):
    request = memory.context("s", **options).anthropic(note=note)
    reply = claude.answer(request, thought, tools=options.get("beside"))
    memory.append("s", *meanwhile)
    memory.append("s", reply)
    memory.append("s", result_of(reply, output))
    return request


def kept(memory, claude, **options):
    return claude.check(memory.context("s", **options).anthropic(), options.get("beside"))[1]


@pytest.fixture
def claude(memory):
    memory.append("s", user("Why is it slow?"))
    return Claude()


def test_an_alert_that_came_while_the_model_wrote_follows_its_reply(memory, claude):
    first = turn(memory, claude, ALERT)
    second = turn(memory, claude)
    assert extends(second, first) and "DiskFull" in second["messages"][-1]["content"][-1]["text"]
    assert kept(memory, claude) == ["sig0", "sig1"]


def test_an_alert_that_the_model_saw_stays_before_its_reply(memory, claude):
    memory.append("s", ALERT)
    turn(memory, claude)
    assert kept(memory, claude) == ["sig0"]


def test_a_reply_that_does_not_say_what_it_saw_loses_its_thinking_only_after_an_alert(memory, claude, tmp_path):
    with Memory(data_dir=tmp_path) as writer:
        for meanwhile in ([], [ALERT], []):
            reply = claude.answer(memory.context("s").anthropic())
            writer.append("s", *meanwhile, reply, result_of(reply))
    assert kept(memory, claude) == ["sig0", "sig2"]


@pytest.mark.parametrize("names_its_context", [False, True])
def test_of_two_open_requests_a_reply_must_name_its_own(memory, claude, names_its_context):
    context = memory.context("s")
    reply = claude.answer(context.anthropic())
    memory.append("s", ALERT)
    memory.context("s").anthropic()
    memory.append("s", reply, result_of(reply), reply_to=context if names_its_context else None)
    assert kept(memory, claude) == ["sig0"] * names_its_context


def test_thinking_with_a_secret_is_left_out(memory, claude):
    for thought in ("Look.", "It has password: changeme123", "Look."):
        turn(memory, claude, thought=thought)
    assert kept(memory, claude) == ["sig0", "sig2"]
    assert "changeme123" not in str(memory.context("s").to_dict())


def test_in_a_history_from_elsewhere_the_thinking_before_a_secret_goes_too():
    claude, history = Claude(), [user([{"type": "text", "text": "go"}])]
    for thought in ("Look.", "It has password: changeme123", "Look."):
        reply = claude.answer({"system": [], "messages": history}, thought)
        history = [*history, reply, result_of(reply)]
    assert claude.check(seen(*history).anthropic())[1] == ["sig2"]


def test_other_tools_are_another_prefix(memory, claude):
    turn(memory, claude, beside={"tools": [{"name": "logs"}]})
    assert kept(memory, claude, beside={"tools": [{"name": "logs"}]}) == ["sig0"]
    assert kept(memory, claude, beside={"tools": [{"name": "pods"}]}) == []


def test_thinking_is_kept_over_the_limit_while_the_prefix_stands(memory, claude):
    requests = [turn(memory, claude, output=log_lines(12), max_tokens=4_000) for _ in range(20)]
    assert "left out for space" in str(requests[-1])
    assert max(len(claude.check(request)[1]) for request in requests[14:]) >= 2


@pytest.mark.parametrize("seed", range(3))
def test_no_run_of_events_makes_a_request_that_claude_refuses(tmp_path, seed):
    chance, claude, sent = random.Random(seed), Claude(), 0
    others = [ALERT, ALERT, user("Hurry."), {"role": "system", "content": "Be brief."}]
    with Memory(data_dir=tmp_path, observe_tokens=2_500) as memory:
        memory.append("s", user("Why is it slow?"))
        for _ in range(40):
            request = turn(
                memory,
                claude,
                *chance.sample(others, chance.choice([0, 0, 0, 1, 2])),
                thought=chance.choice(["Look."] * 5 + ["password: changeme123"]),
                output=log_lines(chance.randrange(1, 15)),
                note=chance.random() < 0.1,
                max_tokens=chance.choice([None] * 5 + [1_500]),
            )
            sent += len(claude.check(request)[1])
    assert sent >= 10
