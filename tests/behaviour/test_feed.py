"""The feed, in every mode."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from obsmem import AsyncMemory, InvalidRequest, Memory
from tests.behaviour.conftest import SMALL
from tests.behaviour.histories import History, alert, pods, said
from tests.cluster import wait_for
from tests.docs import code_blocks
from tests.samples import contract, incident

MARKER = "Quillfeather"
SECRET = f"{MARKER} Ltd must be paid 90,000 euros a year.\n\n{contract(8)}".encode()


def of_type(items, kind):
    return [item for item in items if item.type == kind]


def holds_marker(items):
    return any(MARKER.encode() in item.to_json() for item in items)


def test_each_observation_is_told_once_and_a_reader_resumes_anywhere(memory, session):
    history, seen = History(memory, session), {}
    events = incident(8)
    for start in range(0, len(events), 4):
        history.observe(*events[start : start + 4])
        seen |= {line.id: line for block in history.context.blocks for line in block.observations}
    assert history.context.generation, "a reflection must not tell them again"
    items = list(memory.feed(session))
    told = [item.observation for item in of_type(items, "observation")]
    assert len({line.id for line in told}) == len(told) and len({item.id for item in items}) == len(items)
    assert {line.sources[0] for line in told} >= set(range(1, len(events), 4))  # Each request, kept or not.
    assert {name for name in seen if not name.startswith("g")} <= {line.id for line in told}
    assert list(memory.feed(session)) == items
    for place in (0, len(items) // 2, len(items) - 1):
        assert [item.id for item in memory.feed(session, items[place].cursor)] == [i.id for i in items[place + 1 :]]
    history.observe(said("user", "Never restart the ledger."))
    assert [item.type for item in memory.feed(session, after=items[-1])] == ["observation", "state"]


def test_states_open_and_close_and_a_strike_is_told(memory, session):
    history = History(memory, session)
    history.observe(alert("firing", "DiskFull"), *history.call("pods", pods("CrashLoopBackOff")))
    history.observe(said("user", "Never restart the ledger."))
    history.observe(alert("resolved", "DiskFull"), *history.call("pods", pods("Running")))
    [order] = history.open("order")
    memory.strike(session, order.observation)
    items = list(memory.feed(session))
    assert [(item.state.kind, item.status) for item in of_type(items, "state")] == [
        *[("alert", "open"), ("look", "open"), ("order", "open")],
        *[("alert", "closed"), ("look", "closed"), ("order", "dropped")],
    ]
    assert [item.struck for item in of_type(items, "strike")] == [order.observation]


def test_what_is_erased_or_forgotten_leaves_the_feed(memory, session):
    erased, forgotten = f"{session}/a", f"{session}/b"
    for name in (erased, forgotten):
        memory.add_document(name, SECRET, name="pay.txt")
        memory.add_document(name, contract(12).encode(), name="terms.txt")
        memory.flush(name)
    before = list(memory.feed(f"{session}/*"))
    assert holds_marker(before) and [item.card.name for item in of_type(before, "card")] == 2 * ["pay.txt", "terms.txt"]
    memory.erase(erased, document="pay.txt")
    memory.forget(forgotten)
    after = list(memory.feed(f"{session}/*"))
    assert not holds_marker(after)
    assert [(item.session, item.card.name) for item in of_type(after, "card")] == [(erased, "terms.txt")]
    news = sorted(memory.feed(f"{session}/*", before[-1]), key=lambda item: item.session)
    assert [(item.session, item.entries, item.whole_session) for item in of_type(news, "erasure")] == [
        (erased, ((1, 1),), False),
        (forgotten, ((1, 2),), True),
    ]


def test_a_follower_waits_for_news_until_the_memory_is_closed(settings, memory, session):
    async def first_item():
        async with AsyncMemory(**settings) as follower:
            return await anext(follower.feed(session, follow=True))

    with ThreadPoolExecutor() as threads:
        with Memory(**settings) as follower:
            items = follower.feed(session, follow=True)
            waiting = threads.submit(next, items), threads.submit(asyncio.run, first_item())
            History(memory, session).observe(said("user", "Ana owns the ledger."))
            assert [each.result(60).observation.text for each in waiting] == 2 * ["Ana owns the ledger."]
            rest = threads.submit(list, items)
        assert rest.result(60) == []


def test_a_cursor_of_another_feed_is_refused(memory, session, tmp_path):
    with Memory(data_dir=tmp_path / "other") as other:
        History(other, session).observe(said("user", "Ana owns the ledger."))
        [item] = other.feed()
    with pytest.raises(InvalidRequest, match="from another feed"):
        list(memory.feed(after=item))
    with pytest.raises(InvalidRequest, match="not its `id`"):
        list(memory.feed(after=item.id))


def test_the_topic_serves_the_manuals_consumer_and_compacts_to_no_erased_word(pipeline, session):
    def live():
        records = {record.key().decode(): record.value() for record in pipeline.records("feed")}
        return {key: value for key, value in records.items() if key.startswith(session) and value}

    documented = {}
    exec(code_blocks("docs/feed.md", "python")[0], documented)
    with Memory(**pipeline.settings | SMALL) as memory:
        for name in (f"{session}/a", f"{session}/b"):
            memory.add_document(name, SECRET, name="pay.txt")
            memory.add_document(name, contract(12).encode(), name="terms.txt")
            memory.flush(name)
        assert {key: json.loads(value)["id"] for key, value in live().items()} == {
            i.id: i.id for i in memory.feed(f"{session}/*")
        }
        memory.erase(f"{session}/a", document="pay.txt")
        memory.forget(f"{session}/b")
        cards = documented["read_cards"](pipeline.records("feed"))
        assert [key for key in cards if key[0].startswith(session)] == [(f"{session}/a", "terms.txt")]
        wait_for(lambda: live().keys() == {item.id for item in memory.feed(f"{session}/*")}, "the tombstones", 30)
    assert not any(MARKER.encode() in value for value in live().values())
