import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import cramjam
import pytest

import obsmem
from tests.behaviour.conftest import SMALL
from tests.cluster import wait_for
from tests.samples import incident, service_log

NEEDLE = "2026-03-02T10:00:00Z ERROR ledger checksum mismatch in segment 7f3a9c"


def user(text, **fields):
    return {"role": "user", "content": text} | fields


def output(content, **fields):
    return {"role": "tool", "tool": "logs", "content": content} | fields


def feed_slowly(memory, session, events):
    """Yields the context after each event, with its jobs done."""
    for event in events:
        memory.append(session, event)
        wait_for(lambda: memory.stats(session).pending_jobs == 0, "the jobs")
        yield memory.context(session)


def archived(settings):
    files = Path(settings["data_dir"]).rglob("*.zst")
    return b"".join(bytes(cramjam.zstd.decompress(file.read_bytes())) for file in files).decode()


def test_a_context_includes_the_callers_writes_in_order_of_arrival(memory, session):
    for number, time in enumerate(["2026-03-02T09:00:00Z", "2020-01-01T00:00:00Z", "2020-01-01T00:00:00Z"]):
        memory.append(session, user(f"message {number}", time=time))
        assert [entry.content for entry in memory.context(session).tail] == [f"message {n}" for n in range(number + 1)]


def test_every_mode_makes_the_same_blocks_and_keeps_the_prefix(memory, session, tmp_path):
    events = incident(22)
    with obsmem.Memory(data_dir=tmp_path / "reference", **SMALL) as reference:
        expected = [context.blocks for context in feed_slowly(reference, session, events)]
    contexts = list(feed_slowly(memory, session, events))
    assert [context.blocks for context in contexts] == expected
    assert contexts[-1].generation >= 1
    for before, after in pairwise(contexts):
        if after.generation == before.generation:
            assert after.blocks[: len(before.blocks)] == before.blocks
        if after.blocks == before.blocks:
            assert after.tail[: len(before.tail)] == before.tail


def test_a_repeated_id_is_dropped_and_an_event_without_one_never_is(memory, session):
    memory.append(session, user("once", id="a"), user("yes"), user("yes"), user("twice", id="a"))
    assert [entry.content for entry in memory.context(session).tail] == ["once", "yes", "yes"]


def test_the_middle_of_a_huge_output_reaches_the_memory_and_can_be_recalled(memory, session):
    log = service_log(8_000, NEEDLE)
    memory.append(session, output(log))
    context = memory.context(session)
    assert "segment 7f3a9c" in context.text()
    assert context.tokens < 9_000 < 200_000 < memory.stats(session).raw_tokens
    assert memory.recall(session, 1).text == log
    memory.flush(session)
    (block,) = memory.context(session).blocks
    assert [each.sources for each in block.observations if "segment 7f3a9c" in each.text] == [(1,)]
    assert memory.recall(session, 1, lines="4001").text == NEEDLE + "\n"
    assert f"4001: {NEEDLE}" in memory.recall(session, grep="CHECKSUM  mis match").text
    assert memory.recall(session, grep="checksum", tool="another").text == ""
    with pytest.raises(obsmem.NotFound, match="no entry 2"):
        memory.recall(session, 2)


def test_twenty_megabytes_are_ordinary(memory, session):
    log = service_log(1_000) * 160 + NEEDLE + "\n" + service_log(1_000) * 160
    assert len(log) > 20_000_000
    memory.append(session, output(log))
    assert "segment 7f3a9c" in memory.context(session, timeout=120).text()
    assert memory.recall(session, 1).text == log


def test_odd_text_and_odd_sessions_are_ordinary(memory, session):
    session = f"../{session}/a.b/usage/1"
    texts = ["<|endoftext|>", "nul \x00 here", "\x1b[31mred\x1b[0m", "데이터베이스 연결 실패", " " * 1_000_000]
    memory.append(session, *(output(text, call_id="never-sent") for text in texts), user("half \ud83d a pair"))
    memory.flush(session)
    recalled = [memory.recall(session, seq).text for seq in range(1, 7)]
    assert recalled == [*texts, "half \ufffd a pair"]
    assert session in memory.sessions()


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ({"content": "x"}, "role: is missing"),
        ({"role": "wizard", "content": "x"}, "role: input should be"),
        (user(json.loads("[" * 150 + "]" * 150)), "nested"),
        (user("x" * 2_000), "too large"),
    ],
)
def test_a_bad_event_is_refused_with_its_cause_and_nothing_is_stored(open_memory, session, event, cause):
    memory = open_memory(max_event_bytes=1_000)
    with pytest.raises(obsmem.InvalidEvent, match=cause):
        memory.append(session, user("good"), event)
    assert memory.stats(session).events == 0


def test_threads_share_the_log_and_the_system_message_but_not_the_tail(memory, session):
    instruction = "Always send reports as a table with totals first."
    memory.append(session, {"role": "system", "content": "You are  the *billing* assistant.\n"})
    memory.append(session, user(instruction), {"role": "assistant", "content": "Understood."}, thread="march")
    assert memory.context(session, thread="april").tail == ()
    memory.flush(session)
    memory.append(session, user("Send the report."), thread="april")
    context = memory.context(session, thread="april")
    assert context.system == "You are  the *billing* assistant.\n"
    assert instruction in context.blocks[0].text
    assert [entry.content for entry in context.tail] == ["Send the report."]


def test_a_quiet_session_is_observed_without_a_flush(open_memory, settings, session):
    if "url" in settings:
        pytest.skip("a server has its own thresholds")
    memory = open_memory(idle_seconds=0.2)
    memory.append(session, user("Never deploy on Fridays."), thread="first")
    blocks = wait_for(lambda: memory.context(session, thread="later").blocks, "the idle observation")
    assert "Never deploy on Fridays." in blocks[0].text


def test_secrets_reach_neither_the_context_nor_the_archive(memory, settings, session):
    secret = "hunter2" + session
    call = {"id": "c", "name": "connect", "arguments": {"password": secret}}
    memory.append(
        session,
        {"role": "assistant", "content": "", "tool_calls": [call]},
        output(service_log(1_000, f"ERROR cannot reach postgres://app:{secret}@db/orders"), call_id="c"),
    )
    shown = memory.context(session).text()
    memory.flush(session)
    assert "postgres://app:" in shown
    assert secret not in shown + memory.context(session).text() + archived(settings)


def test_forget_erases_one_session_which_can_then_start_again(memory, settings, session):
    for name in (session, session + "-other"):
        memory.append(name, user(f"observed by {name}.", id="a"), output(service_log(1_000, f"ERROR of {name}.")))
        memory.flush(name)
        memory.append(name, user("in the tail"))
    memory.forget(session)
    assert (memory.context(session).text(), memory.stats(session).events) == ("", 0)
    assert session not in memory.sessions()
    assert f"{session}." not in archived(settings)
    assert f"ERROR of {session}-other." in archived(settings)
    with pytest.raises(obsmem.NotFound):
        memory.recall(session, 1)
    memory.append(session, user("again", id="a"))
    assert [entry.content for entry in memory.context(session).tail] == ["again"]


def test_a_struck_observation_goes_and_a_pinned_one_outlasts_reflections(memory, session):
    memory.append(session, user("The office plant is a fern."))
    memory.flush(session)
    memory.append(session, user("The database is in Dublin."))
    memory.flush(session)
    (fern,), (dublin,) = (block.observations for block in memory.context(session).blocks)
    memory.pin(session, fern.id)
    memory.strike(session, dublin.id)
    assert "Dublin" not in memory.context(session).text()
    memory.append(session, *incident(60))
    memory.flush(session)
    context = memory.context(session)
    assert context.generation >= 3
    assert fern in context.blocks[0].observations
    with pytest.raises(obsmem.NotFound):
        memory.strike(session, dublin.id)


def test_a_subscriber_and_a_new_reader_see_anothers_writes(open_memory, session):
    writer = open_memory()
    changes = open_memory().subscribe(session)
    writer.append(session + "-other", user("not this"))
    for text in ("one", "two"):
        writer.append(session, user(text))
        assert next(changes).tail[-1].content == text
    assert len(open_memory().context(session).tail) == 2


def test_threads_may_share_a_memory(memory, session):
    def write(writer):
        for number in range(10):
            memory.append(session, user(f"{writer} {number}"))
            assert f"{writer} {number}" in [entry.content for entry in memory.context(session).tail]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, "abcd"))
    assert memory.stats(session).events == 40


def test_the_async_twin(settings, session):
    async def use():
        async with obsmem.AsyncMemory(**settings) as memory:
            changes = memory.subscribe(session)
            await memory.append(session, user("Always page Ana first."))
            assert (await anext(changes)).tail[0].content == "Always page Ana first."
            await memory.flush(session)
            return await memory.context(session), await memory.recall(session, 1)

    context, recalled = asyncio.run(use())
    assert "page Ana" in context.blocks[0].text
    assert recalled.text == "Always page Ana first."
