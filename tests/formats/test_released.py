"""What a released version stored still opens whole. The samples beside this file are never edited."""

import json
from collections import defaultdict
from pathlib import Path

import pytest
from confluent_kafka import Producer

import obsmem
from obsmem_processors.session.rows import session_from_rows
from obsmem_processors.session.view import SessionReplica
from obsmem_schemas.codec import read_job, read_journal_record
from obsmem_schemas.events import Command, DeadLetter, Event
from obsmem_schemas.journal import Tick
from obsmem_streams.kafka.topics import read_row
from tests.behaviour.histories import START, History, about, alert
from tests.cluster import Deployment
from tests.formats.samples import unpack_embedded
from tests.samples import service_log

pytestmark = pytest.mark.parametrize("sample", sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name)


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def topic(sample, name):
    records = (record for record in lines(sample / "topics.jsonl") if record["topic"] == name)
    return [(record["key"].encode(), json.dumps(record["value"]).encode()) for record in records]


def holds(whole, stored):
    """Whether all that was stored is in `whole`, which may have gained fields."""
    if isinstance(stored, dict):
        return all(name in whole and holds(whole[name], value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(whole) == len(stored) and all(map(holds, whole, stored))
    return whole == stored


def test_an_embedded_memory_opens_and_goes_on(sample, tmp_path):
    unpack_embedded(sample.name, tmp_path)
    with obsmem.Memory(data_dir=tmp_path) as memory:
        context = memory.context("s")
        assert (memory.sessions(), context.system, context.generation) == (["s"], "You are on call.", 2)
        assert "Never restart the ledger." in context.blocks[0].text
        assert memory.recall("s", 3).text == service_log(30, "ERROR ledger lost its lease")
        memory.append("s", *({"role": "user", "content": name, "id": name} for name in ("r0", "last", "new")))
        assert [(entry.seq, entry.content) for entry in memory.context("s").tail] == [(63, "Is it fixed?"), (64, "new")]
    with obsmem.Memory(data_dir=tmp_path, reflect_tokens=600) as memory:
        assert_goes_on(memory)


def test_a_session_on_kafka_opens_and_goes_on(sample, kafka, tmp_path):
    with Deployment(kafka, tmp_path, partitions=1) as deployment:
        with obsmem.Memory(**deployment.settings) as memory:
            assert memory.sessions() == []
        producer = Producer({"bootstrap.servers": kafka})
        for name in ("context", "sessions-changelog"):
            for key, value in topic(sample, name):
                producer.produce(deployment.topic(name), value, key)
        # The stored heads name offsets in the journal, so that must be as long.
        for _ in range(100):
            producer.produce(deployment.topic("journal"), Tick(session="s", time=START).to_json(), b"s")
        assert producer.flush(30) == 0
        deployment.start_worker().ready()
        with obsmem.Memory(**deployment.settings, reflect_tokens=600) as memory:
            assert [entry.content for entry in memory.context("s").tail] == ["Is it fixed?"]
            assert_goes_on(memory)


def assert_goes_on(memory):
    history = History(memory, "s")
    history.observe(alert("firing", "DiskFull"))
    for lines in history.stages():
        assert about(lines, "Never restart the ledger.") and about(lines, "DiskFull: firing")
        assert [subject.kind for subject in history.context.state if subject.kind != "look"] == ["alert", "order"]


def test_the_table_and_the_context_topic_give_the_same_session(sample):
    rows, view = defaultdict(dict), SessionReplica("s")
    for session, row in (read_row(*record) for record in topic(sample, "sessions-changelog")):
        if session == "s":
            rows[row.kind][row.number] = row.value
    for session, row in (read_row(*record) for record in topic(sample, "context")):
        if session == "s":
            view.apply(row)
    session, snapshot = session_from_rows("s", rows), view.snapshot()
    assert (session.log, session.unsent, session.usage) == (snapshot.log, snapshot.tail, snapshot.usage)
    assert (snapshot.usage.events, snapshot.tail[0].content) == (63, "Is it fixed?")


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("events", lambda raw: (Command if b'"action"' in raw else Event).model_validate_json(raw)),
        ("journal", read_journal_record),
        ("observer-jobs", read_job),
        ("reflector-jobs", read_job),
        ("dead-letters", DeadLetter.model_validate_json),
    ],
)
def test_a_topics_records_are_read_whole(sample, name, read):
    records = topic(sample, name)
    assert records
    for _, value in records:
        assert holds(json.loads(read(value).to_json()), json.loads(value))
