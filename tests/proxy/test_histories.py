"""Whatever a client does to its history, the model is shown that history, and the session has each message once."""

import json
from concurrent.futures import ThreadPoolExecutor

import anthropic
import openai
import pytest

from obsmem.proxy import conversation
from tests.integrations.scripted_agent import Call
from tests.proxy.agents import APIS
from tests.proxy.provider import Stalled, Status
from tests.rendering.support import assistant, user

API_ERRORS = (openai.APIError, anthropic.APIError)
every_api = pytest.mark.parametrize("api", APIS)


@pytest.fixture
def said(memory, session):
    return lambda: [entry.content for entry in memory.context(session).tail if entry.content]


@pytest.fixture
def chat(http, base, provider):
    """Sends a history, and returns the texts that the model got."""

    def chat(history, reply, **headers):
        provider.steps.append(reply)
        messages = [(user, assistant)[index % 2](text) for index, text in enumerate(history)]
        answer = http.post(f"{base}/v1/chat/completions", json={"model": "m", "messages": messages}, headers=headers)
        assert answer.json()["choices"][0]["message"]["content"] == reply
        sent = [each["content"] for each in provider.requests[-1]["messages"]]
        return [text for text in sent if isinstance(text, str) and "<memory_note>" not in text]

    return chat


@every_api
@pytest.mark.parametrize("stream", [False, True])
def test_a_retry_after_an_error_is_one_message(agent, provider, said, api, stream):
    limited = Status(429, {"retry-after-ms": "1"})
    provider.steps = [limited, Call("read", {"path": "a"}), limited, limited, "Done."]
    assert agent(api, stream=stream, max_retries=2).ask("Read a.") == "Done."
    assert said() == ["Read a.", "contents of a", "Done."]


def test_the_same_request_again_keeps_only_the_last_reply(chat, said, memory, session):
    assert chat(["Hi."], "Hello.") == chat(["Hi."], "Hello.") == ["Hi."]
    assert memory.stats(session).events == 2
    assert chat(["Hi."], "Good day.") == ["Hi."]
    assert said() == ["Hi.", "Good day."]


@every_api
def test_an_edited_message_replaces_the_old_one(agent, provider, memory, session, said, api):
    provider.steps = [Call("read", {"path": "a"}), "It is fine.", "I will use prod.", "I will use staging."]
    agent = agent(api)
    agent.ask("Read a.")
    before = list(agent.history)
    agent.ask("Always deploy to prod.")
    agent.history = before
    agent.ask("Always deploy to staging.")
    assert "prod" not in json.dumps(provider.requests[-1])
    assert said() == ["Read a.", "contents of a", "It is fine.", "Always deploy to staging.", "I will use staging."]
    memory.flush(session)
    assert "staging" in (text := memory.context(session).text()) and "prod" not in text


def test_an_edit_in_the_middle_keeps_the_order(chat, said):
    chat(["One."], "A.")
    chat(["One.", "A.", "Two."], "B.")
    chat(["One.", "A.", "Two.", "B.", "Three."], "C.")
    edited = ["One.", "A.", "Deux.", "B.", "Three.", "C.", "Four."]
    assert chat(edited, "D.") == edited
    assert chat([*edited, "D.", "Five."], "E.") == [*edited, "D.", "Five."]
    assert said() == [*edited, "D.", "Five.", "E."]


def test_calls_that_an_edit_leaves_behind_stay_on_record(agent, provider, said):
    provider.steps = ["Hello.", Call("read", {"path": "a"}), "Read.", "Not read.", "Bye."]
    agent = agent()
    agent.ask("Hi.")
    agent.ask("Read a.")
    del agent.history[2:]
    agent.ask("Do not read a.")
    agent.ask("Thanks.")
    shown = [each["content"] for each in provider.requests[-1]["messages"][1:]]
    assert shown == ["Hi.", "Hello.", "Do not read a.", "Not read.", "Thanks."]
    assert said() == ["Hi.", "Hello.", "Read a.", "contents of a", "Read.", *shown[2:], "Bye."]


@pytest.mark.parametrize("observed", [False, True])
@pytest.mark.parametrize("keeps_first", [False, True])
def test_a_shortened_history_loses_and_doubles_nothing(chat, memory, session, observed, keeps_first):
    whole = []
    for turn in range(5):
        whole.append(f"Question {turn}?")
        shown = chat(whole[:2] + whole[2:][-3:] if keeps_first else whole[-3:], f"Answer {turn}.")
        assert shown == (whole[-1:] if observed else whole)
        whole.append(f"Answer {turn}.")
        if observed:
            memory.flush(session)
    assert memory.stats(session).events == 10


@pytest.mark.parametrize("restarted", [False, True])
def test_an_observed_history_is_not_recorded_again_unless_it_was_forgotten(chat, memory, session, said, restarted):
    chat(["One."], "A.")
    memory.flush(session)
    if restarted:
        conversation._answered.clear()
    chat(["One.", "A.", "Two."], "B.")
    assert said() == ["Two.", "B."] and memory.stats(session).repeats == 2 * restarted
    memory.forget(session)
    assert chat(history := ["One.", "A.", "Two.", "B.", "Three."], "C.") == history


def test_yes_twice_is_twice(chat, said):
    for turns in range(3):
        assert chat(["yes", "OK"] * turns + ["yes"], "OK") == ["yes", "OK"] * turns + ["yes"]
    assert said() == ["yes", "OK"] * 3


@pytest.mark.parametrize("openings", [("About A.", "About B."), ("Hi.", "Hi.")])
def test_two_conversations_in_turns_never_see_each_other(chat, said, openings):
    histories = {name: [opening] for name, opening in zip("AB", openings, strict=True)}
    for turn, question in enumerate(["yes", "Go on.", "yes", "End."]):
        for name, history in histories.items():
            reply = "OK" if turn % 2 else f"{name}{turn}"
            assert chat(history, reply) == history
            history += [reply, question]
    assert sorted(said()) == sorted([*set(openings), *histories["A"][1:-1], *histories["B"][1:-1]])


@every_api
def test_conversations_at_once_with_the_same_opening(agent, provider, said, api):
    def step(request):
        read = json.dumps(request).count("contents of")
        return Call("read", {"path": f"file-{next(paths)}."}) if read < 3 else "Done."

    paths, agents = iter(range(100)), [agent(api, stream=bool(number % 2)) for number in range(4)]
    provider.steps = [step] * 16
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda each: each.ask("Check the cluster."), agents)) == ["Done."] * 4
    assert [len(each.turns) for each in agents] == [4] * 4
    assert sorted(said()) == sorted(
        ["Check the cluster.", *(f"contents of file-{n}." for n in range(12)), *["Done."] * 4]
    )


def test_two_agents_that_are_asked_the_same_keep_their_answers(http, base, provider, said):
    def ask(system, *history):
        messages = [{"role": "system", "content": system}, user("Ship it?"), *history]
        http.post(f"{base}/v1/chat/completions", json={"model": "m", "messages": messages}).raise_for_status()

    provider.steps = ["Yes.", "No.", "Tests pass."]
    ask("You build. It is 09:00.")
    ask("You audit.")
    ask("You build. It is 09:01.", assistant("Yes."), user("Why?"))
    assert said() == ["Ship it?", "Yes.", "Ship it?", "No.", "Why?", "Tests pass."]
    assert "No." not in json.dumps(provider.requests[-1]["messages"])


def test_questions_after_the_same_examples_are_all_kept(chat, said):
    examples = ["2+2?", "4"]
    assert chat([*examples, "3+3?"], "6") == [*examples, "3+3?"]
    assert chat([*examples, "4+4?"], "8") == [*examples, "4+4?"]
    assert said() == [*examples, "3+3?", "6", "4+4?", "8"]


def test_conversations_from_before_the_proxy_are_taken_whole(chat, said):
    first, second = ["About A.", "OK", "yes", "OK", "And?"], ["About B.", "OK", "yes", "OK", "So?"]
    assert (chat(first, "A."), chat(second, "B.")) == (first, second)
    assert said() == [*first, "A.", *second, "B."]


def test_a_named_thread_may_send_only_its_newest_message(chat, memory, session):
    named = {"X-Obsmem-Thread": "ann"}
    chat(["yes"], "OK", **named)
    assert chat(["yes"], "OK", **named) == ["yes", "OK", "yes"]
    assert [entry.thread for entry in memory.context(session).tail] == ["ann"] * 4


@every_api
def test_an_alert_that_comes_while_the_model_thinks_is_shown_after_its_reply(agent, provider, memory, session, api):
    def alert(request):
        memory.append(session, {"role": "tool", "tool": "pager", "content": "DiskFull on db-1"})
        return Call("read", {"path": "a"})

    provider.steps = [alert, "Done."]
    agent(api).ask("Read a.")
    sent = json.dumps(provider.requests[-1])
    assert sent.index("contents of a") < sent.index("DiskFull")
    assert api != "anthropic" or '"thinking"' in sent


@every_api
def test_a_loop_goes_on_after_all_of_it_was_observed(agent, provider, memory, session, api):
    def read(path):
        memory.flush(session)
        return f"contents of {path}"

    provider.steps = [Call("read", {"path": "a"}), Call("read", {"path": "b"}), "Done."]
    agent(api, read=read).ask("What is in a, and in b?")
    assert "What is in a, and in b?" in json.dumps(provider.requests[-1]).rpartition("</observations>")[2]
    for text in ("What is in a", "contents of a", "contents of b"):
        assert memory.recall(session, grep=text).text.count(text) == 1


@every_api
def test_a_stream_that_breaks_off_is_an_error_and_is_not_recorded(agent, provider, said, api):
    provider.steps = [broken := Stalled("Half a rep", goes_on=False), "Whole."]
    broken.release.set()
    agent = agent(api, stream=True)
    with pytest.raises(API_ERRORS, match="obsmem"):
        agent.ask("Hi.")
    assert agent.ask() == "Whole."
    assert said() == ["Hi.", "Whole."]


def test_a_client_that_hangs_up_stops_the_model(http, base, provider, chat, said):
    provider.steps = [stalled := Stalled("Once upon a time")]
    request = {"model": "m", "stream": True, "messages": [user("Tell a story.")]}
    with http.stream("POST", f"{base}/v1/chat/completions", json=request) as answer:
        assert next(line for line in answer.iter_lines() if "Once" in line), "it comes before the provider has finished"
    assert stalled.was_hung_up_on.wait(30)
    assert said() == ["Tell a story."]
    assert chat(["Tell a story.", "Once upo", "Shorter."], "The end.") == ["Tell a story.", "Once upo", "Shorter."]


@every_api
def test_secrets_in_a_history_are_not_stored(agent, provider, memory, session, said, api):
    provider.steps = [Call("read", {"path": ".env"}), "Seen.", "Fine."]
    agent = agent(api, read=lambda path: "DB_PASSWORD=hunter2hunter2")
    agent.ask("My key is AKIAIOSFODNN7EXAMPLE.")
    agent.ask("Again?")
    assert len(said()) == 5
    stored = json.dumps(memory.context(session).to_dict())
    assert "hunter2" not in stored and "AKIAIOSFODNN7EXAMPLE" not in stored
