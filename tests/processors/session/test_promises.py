"""Promises 1, 3 and 7, under repeats, reordered results, crashes and any batching."""

from collections import defaultdict

from hypothesis import given, settings
from hypothesis import strategies as st

from obsmem_processors.session.cuts import weight
from obsmem_processors.session.fold import fold
from obsmem_processors.session.rows import floors, session_from_rows
from obsmem_processors.session.view import SessionReplica
from tests.processors.session.driver import Driver

MOVES = ["user"] * 3 + ["reply"] * 2 + ["call"] * 4 + ["finish"] * 4 + ["system", "repeat", "replay", "again", "idle"]
randoms = st.randoms(use_true_random=True)


def play(random, moves=MOVES, check=lambda driver, before: None):
    driver = Driver()
    awaited = {"a": [], "b": []}
    for number in range(120):
        before = driver.session
        move, thread = random.choice(moves), random.choice("ab")
        said = {"tokens": random.choice([3, 10, 30, 150]), "thread": thread, "id": f"e{number}"}
        if move in ("user", "reply", "call") and awaited[thread]:
            driver.say("tool", call_id=awaited[thread].pop(random.randrange(len(awaited[thread]))), **said)
        elif move == "call":
            awaited[thread] = [f"c{number}.{each}" for each in range(random.randint(1, 3))]
            driver.say("assistant", calls=awaited[thread], **said)
        elif move in ("user", "reply", "system"):
            driver.say(move.replace("reply", "assistant"), **said)
        elif move == "repeat" and driver.entries and "forget" not in moves:
            driver.say("user", id=random.choice(driver.entries).id)
        elif move == "replay" and driver.journal:
            driver.feed(random.choice(driver.journal))
        elif move == "finish" and driver.out:
            driver.finish(random.choice(driver.out), tokens=random.choice([5, 45]))
        elif move == "again" and driver.jobs:
            driver.finish(random.choice(driver.jobs))
        elif move == "idle":
            driver.wait(random.choice([5, 1800]))
        elif move in ("flush", "forget"):
            driver.command(move)
        check(driver, before)
    return driver


@given(randoms)
def test_every_entry_is_in_the_tail_or_in_exactly_one_block(random):
    def check(driver, _):
        covered = [seq for block in driver.log.blocks for seq in range(block.first, block.last + 1)]
        tail = [entry for entry in driver.entries if entry.seq > driver.log.observed_through]
        assert covered + [entry.seq for entry in tail] == list(range(1, len(driver.entries) + 1))
        assert driver.session.usage.tail_tokens == sum(map(weight, tail))

    driver = play(random, [*MOVES, "flush"], check)
    sent = dict.fromkeys(record.entry.id for record in driver.journal if getattr(record, "entry", None))
    assert [entry.id for entry in driver.entries] == list(sent)
    driver.command("flush")
    driver.drain()
    assert driver.tail() == []
    assert driver.session.usage.pending_jobs == 0
    assert driver.session.usage.observation_tokens < driver.thresholds.reflect_tokens


@given(randoms)
def test_blocks_are_only_appended_within_a_generation(random):
    def check(driver, before):
        if driver.log.generation == before.log.generation:
            assert driver.log.blocks[: len(before.log.blocks)] == before.log.blocks
        was_flush = bool(driver.journal and getattr(driver.journal[-1], "command", None))
        if driver.log.observed_through == before.log.observed_through and not was_flush:
            assert driver.log.held == before.log.held
        assert driver.session.usage.observation_tokens < 2 * driver.thresholds.reflect_tokens + 45

    play(random, [*MOVES, "flush"], check)


@given(randoms)
def test_no_result_is_in_the_tail_without_its_call_nor_a_call_without_its_results(random):
    def check(driver, _):
        tail = driver.tail()
        calls = {call.id for entry in tail for call in entry.tool_calls or ()}
        results = {entry.call_id for entry in tail if entry.role == "tool"}
        arrived = {entry.call_id for entry in driver.entries}
        assert results <= calls
        assert calls & arrived <= results

    play(random, MOVES, check)


@given(randoms)
@settings(max_examples=60)
def test_any_batching_and_any_crash_give_the_same_session(random):
    driver = play(random, [*MOVES, "flush", "forget"])
    journal = list(enumerate(driver.journal))
    table, topic, jobs, reader = defaultdict(dict), {}, {}, SessionReplica("s")
    committed = shown = 0
    while committed < len(journal):
        batch = journal[committed : committed + random.randint(1, 25)]
        folded = fold(session_from_rows("s", table), batch)
        for job in folded.jobs:
            assert jobs.setdefault((job.type, getattr(job, "id", job.to_json())), job) == job
        crashes = random.random() < 0.3
        writes = [*(("context", row) for row in folded.context), *(("table", row) for row in folded.table)]
        for place, row in writes[: random.randint(0, len(writes))] if crashes else writes:
            if place == "table":
                table[row.kind][row.number] = row.value
                continue
            topic[row.kind, row.number] = row.value
            reader.apply(row)
            snapshot = reader.snapshot()
            assert snapshot.usage.last_seq >= shown
            shown = snapshot.usage.last_seq
        if not crashes:
            committed += len(batch)
            for kind, floor in floors(folded.session.head).items():
                table[kind] = {number: value for number, value in table[kind].items() if number >= floor}

    assert session_from_rows("s", table) == driver.session.with_usage(version=len(journal) - 1)
    assert all(job in jobs.values() for job in driver.jobs)
    assert list(reader.snapshot().tail) == driver.tail()
    assert reader.snapshot().log == driver.log
    left = [key for key, value in topic.items() if value]
    assert sorted(number for kind, number in left if kind == "entries") == [entry.seq for entry in driver.tail()]
    assert {number for kind, number in left if kind == "memory"} <= {driver.log.version}
