"""Each place in which an entry's words can stand, and what must be left there."""

from contextlib import suppress
from unittest.mock import patch

import pytest

from obsmem_processors.erasure.blanks import ERASED
from obsmem_processors.subjects.appending import current_lines
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.fields import Extracted
from obsmem_schemas.findings import Span
from obsmem_schemas.observations import Observation
from tests.erasure.world import World, alert, described, long_log


@pytest.fixture
def world():
    return World(inline_tokens=500)


def written(job, text, *sources):
    common = {"kind": "statement", "actor": "user", "priority": "medium", "time": job.entries[0].time}
    return Observation(text=text, sources=sources, **common)


def current(world):
    return "\n".join(line.text for line in current_lines(world.log.blocks))


def test_a_line_of_several_entries_is_made_again_from_the_others(world):
    for lag in ("2s", "777s", "3s"):
        world.say("tool", f"replica lag: {lag}", tool="probe")
    world.flush()
    [line] = world.lines
    world.command("pin", observation=line.id)
    world.erase(2)
    [heir] = world.lines
    assert (line.count, heir.count, heir.sources) == (3, 2, (1, 3))
    assert "777" in line.text and "777" not in world.stored() and "2s" in heir.text
    assert world.log.pinned == (heir.id,)


@pytest.mark.parametrize("is_released", [False, True])
def test_an_entry_in_the_middle_of_hundreds_of_sources_is_taken_out_of_the_count(world, is_released):
    for number in range(300):
        world.say("tool", "heartbeat ok", tool="probe")
        world.say("system", f"Round {number}")
    world.command("flush")
    [job] = world.out
    result = world.result_of(job)
    if is_released:  # It kept only the ends of a long list.
        lines = tuple(line.model_copy(update={"source_ranges": None}) for line in result.block.observations)
        result = result.model_copy(update={"block": result.block.model_copy(update={"observations": lines})})
    world.out.clear()
    world.feed(result)
    world.erase(301)
    assert [line.count for line in world.lines] == [299]
    world.erase(302)  # The ranges are bridged over it, but it was never a source.
    assert [line.count for line in world.lines] == [299]


def test_an_earlier_value_goes_from_the_line_that_told_of_its_change(world):
    first = world.look("describe", {"pod": "web-1"}, described("137Mi"))
    world.flush()
    world.look("describe", {"pod": "web-1"}, described("150Mi"))
    world.flush()
    assert "137Mi -> 150Mi" in world.text
    world.erase(first)
    assert "137mi" not in world.stored() and "150Mi" in current(world)
    assert world.log.erased_lines


def test_a_look_goes_back_to_its_reading_before_and_never_past_a_newer_one(world):
    readings = []
    for output in ("ERROR disk is full", "ERROR quota zebrafish is spent", "all is well"):
        readings.append(world.look("check", {"host": "db-1"}, output))
        world.flush()
    world.erase(readings[1])
    assert "all is well" in current(world) and "disk is full" not in current(world) and not world.log.state
    world.erase(readings[2])
    assert "disk is full" in current(world)
    assert [each.entry for each in world.log.state] == [readings[0]]


def test_a_reading_that_was_no_news_gets_the_line_of_the_one_that_it_repeated(world):
    for _ in range(2):
        last = world.look("check", {"host": "db-1"}, "ERROR disk is full")
        world.flush()
    world.erase(2)
    assert [line.sources for line in world.lines if "disk is full" in line.text] == [(last - 1, last)]


def test_an_order_that_was_given_again_stays_in_force(world):
    for _ in range(2):
        world.say("user", "Never restart the primary in business hours.")
        world.flush()
    assert [line.sources for line in world.lines] == [(1,)]
    world.erase(1)
    assert [each.entry for each in world.log.state] == [2]


def test_a_calls_arguments_go_from_the_lines_and_the_state_of_its_result(world):
    result = world.look("lookup", {"customer": "Zebrafish"}, "ERROR account is locked")
    world.flush()
    world.erase(result - 1)
    assert "zebrafish" not in world.stored() and "account is locked" in world.text
    assert world.log.erased_states == (result,)


def test_alerts_are_counted_again_without_the_erased_one(world):
    for node in ("node-zebrafish", "node-2", "node-3"):
        world.say("tool", alert(node), tool="alertmanager")
        world.flush()
    assert "3 firing" in current(world)
    world.erase(1)
    assert "zebrafish" not in world.stored()
    assert "2 firing" in current(world) and "node-2" in current(world) and len(world.log.state) == 2


def test_a_models_line_goes_if_it_took_words_from_the_log_and_stays_if_not(world):
    world.say("user", "Zebrafish earns 185,000 a year.")
    world.flush()
    world.say("user", "Please approve the raise for her by Friday.")
    world.say("user", "The office moves to Lisbon next year.")
    world.command("flush")
    world.drain(
        lambda job: [
            written(job, "Wants a raise on 185000 approved.", 2),
            written(job, "The office is moving to Lisbon next year.", 3),
        ]
    )
    world.erase(1)
    assert "185" not in world.text and "zebrafish" not in world.stored()
    assert "approve the raise" in world.text and "The office is moving to Lisbon" in world.text


def test_the_task_the_fields_and_the_system_message_go(world):
    world.say("system", "You work for Zebrafish.")
    world.say("user", "The owner is Zebrafish.")
    world.say("user", "The city is Lisbon.")
    world.command("flush")
    fields = tuple(
        Extracted(extractor="e", field=name, value=value, quote=value, span=Span(entry=seq), time=world.now)
        for name, value, seq in (("owner", "Zebrafish", 2), ("city", "Lisbon", 3))
    )
    world.feed(world.result_of(world.out.pop()).model_copy(update={"task": "Help Zebrafish", "fields": fields}))
    world.erase(1)
    world.erase(2)
    assert "zebrafish" not in world.stored()
    assert {each.field: each.value for each in world.log.fields} == {"owner": None, "city": "Lisbon"}


def test_a_held_request_and_an_open_call_keep_their_places():
    world = World(observe_tokens=100, keep_tokens=0)
    world.say("user", "Find Zebrafish.")
    world.say("assistant", tool_calls=[{"id": "a", "name": "find", "arguments": '{"name": "Zebrafish"}'}])
    for _ in range(4):
        world.say("user", "noise " * 60, thread="other")
    world.drain()
    assert world.log.held == (1, 2)
    world.erase(1)
    world.erase(2)
    world.say("tool", "Found.", call_id="a")
    request, call, *_ = world.tail
    assert (request.role, request.content, call.tool_calls[0].id) == ("user", ERASED, "a")
    assert "zebrafish" not in world.stored()


def test_archived_generations_lose_its_lines_and_keep_the_others():
    world = World(reflect_tokens=150)
    for name in ("zebrafish", "walrus", *(f"service-{number}" for number in range(12))):
        world.say("assistant", f"The latency of {name} went up after the last release of its client library.")
        world.flush()
    assert "zebrafish" not in world.text and "walrus" not in world.text
    world.erase(1)
    earlier = [block.text for n in world.archive.generations("s") for block in world.archive.generation("s", n)]
    assert "zebrafish" not in world.stored() and any("walrus" in text for text in earlier)


def test_copies_go_but_what_came_after_the_request_stays(world):
    for _ in range(2):
        world.say("tool", long_log("zebrafish"), source="report", id="sent-twice")
    world.say("tool", "The walrus is well.", source="other")
    world.look("recall", {"entry": 1}, "ERROR cannot reach zebrafish")
    world.look("recall", {"entry": 2}, "The walrus is well.")
    world.command("erase", document="report")
    world.say("tool", long_log("narwhal"), source="report")
    world.drain()
    assert "zebrafish" not in world.stored() and "narwhal" in world.stored()
    assert world.log.erased == ((1, 1), (4, 4))


def test_the_lines_of_an_expired_document_go(world):
    world.say("tool", "Zebrafish has left.", source="memo")
    world.flush()
    world.objects.clear()
    world.erase(document="memo")
    assert "zebrafish" not in world.stored()


def test_an_older_line_whose_source_has_expired_is_no_quotation(world):
    world.say("user", "Never restart zebrafish in business hours.")
    world.flush()
    world.objects.clear()
    world.say("tool", "ERROR zebrafish has the password 4711")
    world.flush()
    world.erase(2)
    assert "4711" not in world.stored() and "Never restart zebrafish" in world.text


@pytest.mark.parametrize("writes", range(8))
def test_a_scrub_that_is_cut_short_is_finished_by_the_next(writes):
    world = World(reflect_tokens=100, inline_tokens=500)
    for word in ("zebrafish", "walrus", "narwhal", "dugong"):
        world.say("tool", long_log(word), tool=word[:2])
        world.flush()
    world.command("erase", entry=1)
    world.finish(world.out[0])
    put, left = world.objects.put, iter(range(writes))

    def failing(objects):
        if next(left, None) is None:
            raise OSError("killed")
        put(objects)

    with patch.object(world.objects, "put", failing), suppress(Unavailable):
        world.result_of(world.out[0])
    world.drain()
    assert "zebrafish" not in world.stored() and "walrus" in world.stored()


def test_forgetting_during_an_erasure_leaves_nothing(world):
    world.say("tool", long_log("zebrafish"))
    world.say("user", "Never restart the walrus.")
    world.flush()
    world.command("erase", entry=1)
    world.finish(world.out[0])
    [scrub] = world.out
    late, files = world.result_of(scrub), dict(world.objects)
    world.command("forget")
    world.finish(world.out[-1])
    world.objects |= files
    world.out.clear()
    world.feed(late)
    world.drain()
    assert not world.objects and not world.session.usage.pending_jobs
