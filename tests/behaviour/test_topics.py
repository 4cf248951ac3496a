"""The topics as other programs use them: these clients import nothing of ours."""

import json

from confluent_kafka import Producer

import obsmem
from tests.behaviour.conftest import SMALL
from tests.cluster import wait_for
from tests.docs import code_blocks
from tests.samples import incident


def produce(pipeline, records):
    producer = Producer({"bootstrap.servers": pipeline.settings["brokers"], "message.max.bytes": 8_000_000})
    for key, value in records:
        producer.produce(pipeline.topic("events"), value, key)
    assert producer.flush(30) == 0


def context_records(pipeline, session):
    """What compaction would leave."""
    live = {record.key(): record.value() for record in pipeline.records("context")}
    return [record for value in live.values() if value and (record := json.loads(value))["session"] == session]


def test_a_foreign_producer_and_consumer_get_what_ours_do(pipeline, session):
    # With several sessions, librdkafka's partitioner is sure to differ from ours for some.
    names = [f"{session}-{number}" for number in range(8)]
    events = incident(3)
    produce(pipeline, [(name, json.dumps(event | {"session": name})) for event in events for name in names])
    with obsmem.Memory(**pipeline.settings) as memory:
        memory.append(session, *events)
        for name in [session, *names]:
            wait_for(lambda name=name: memory.stats(name).events == len(events), "the events")
            memory.flush(name)
        expected = [block.text for block in memory.context(session).blocks]
    documented = {}
    exec(code_blocks("docs/topics.md", "python")[0], documented)
    assert documented["read_logs"](pipeline.records("context"))[names[0]] == "\n".join(expected)
    for name in names:
        records = context_records(pipeline, name)
        assert sorted(record["type"] for record in records) == ["memory", "usage"]
        (log,) = (record for record in records if record["type"] == "memory")
        assert ([block["text"] for block in log["blocks"]], log["observed_through"]) == (expected, len(events))


def test_bad_records_become_dead_letters_and_the_worker_goes_on(pipeline, session):
    bad = {
        b'{"session": "x", "role": ': "not valid JSON",
        b"\xff\xfe\x00": "not valid JSON",
        b"[1]": "must be a JSON object",
        b'{"session": "x", "content": "password=hunter2hunter2"}': "role: is missing",
        b'{"session": "x", "role": "wizard", "content": ""}': "role: input should be",
        b"[" * 100_000: "nested",
        b"\x00" * 3_000_000: "not valid JSON",
        None: "not valid JSON",
    }
    good = json.dumps({"session": session, "role": "user", "content": "still here"})
    produce(pipeline, [(session, value) for value in [*bad, good]])
    with obsmem.Memory(**pipeline.settings | SMALL) as memory:
        wait_for(lambda: memory.stats(session).events, "the good event")
        assert memory.stats(session).dead_letters == len(bad)
    letters = [json.loads(record.value()) for record in pipeline.records("dead-letters")]
    letters = [letter for letter in letters if letter.get("session") == session]
    for letter, cause in zip(letters, bad.values(), strict=True):
        assert cause in letter["reason"]
        assert "hunter2" not in letter["record"]


def test_forget_leaves_no_text_on_the_compacted_topics(pipeline, session):
    with obsmem.Memory(**pipeline.settings | SMALL) as memory:
        memory.append(session, {"role": "system", "content": "billing"}, *incident(10))
        memory.forget(session)
    for topic in ("context", "sessions-changelog"):

        def is_clean(topic=topic):
            live = {record.key().decode(): record.value() for record in pipeline.records(topic)}
            left = [value for key, value in live.items() if key.startswith(session) and value]
            return len(left) == 2 and not any(b"billing" in value for value in left)

        wait_for(is_clean, f"tombstones on {topic}", 30)
