"""Each way in which stock Faust loses or doubles data, tried on a real worker and a real broker."""

import json
import signal
import socket
from pathlib import Path

import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

import obsmem
from tests.cluster import Deployment, wait_for

# The agent stops at an event that says "fault", while the file exists.
FAULT = """
import asyncio, pathlib
from obsmem_streams.kafka.intake import IntakeAgent
handle = IntakeAgent.handle
async def faulty(self, batch):
    flag = pathlib.Path({flag!r})
    while flag.exists() and any(b"fault" in record.value for record in batch.records):
        flag.write_text("reached")
        {action}
    await handle(self, batch)
IntakeAgent.handle = faulty
"""


@pytest.fixture
def deployment(kafka, tmp_path):
    with Deployment(kafka, tmp_path, partitions=2, session_timeout_seconds=3) as deployment:
        yield deployment


@pytest.fixture
def memory(deployment):
    with obsmem.Memory(**deployment.settings) as memory:
        yield memory


def say(memory, *texts, session="a"):
    memory.append(session, *({"role": "user", "content": text} for text in texts))


def heard(memory, session="a"):
    return [entry.content for entry in memory.context(session, timeout=90).tail]


def committed(deployment, role, topic):
    consumer = Consumer({"bootstrap.servers": deployment.settings["brokers"], "group.id": deployment.topic(role)})
    try:
        found = consumer.committed([TopicPartition(deployment.topic(topic), each) for each in (0, 1)], 30)
        return sum(max(each.offset, 0) for each in found)
    finally:
        consumer.close()


def set_record_limit(deployment, topic, limit):
    entry = ConfigEntry("max.message.bytes", str(limit), incremental_operation=AlterConfigOpType.SET)
    admin = AdminClient({"bootstrap.servers": deployment.settings["brokers"]})
    resource = ConfigResource("topic", deployment.topic(topic), incremental_configs=[entry])
    admin.incremental_alter_configs([resource])[resource].result()
    wait_for(lambda: admin.describe_configs([resource])[resource].result()[entry.name].value == str(limit), "the limit")


def test_an_offset_in_flight_is_not_committed_past_nor_stalls_other_partitions(deployment, memory, tmp_path):
    (flag := tmp_path / "flag").touch()
    worker = deployment.start_worker(prelude=FAULT.format(flag=str(flag), action="await asyncio.sleep(0.1)"))
    say(memory, "fault")
    wait_for(flag.read_text, "the agent to reach the fault")
    say(memory, "later")
    say(memory, "elsewhere", session="d")
    assert heard(memory, "d") == ["elsewhere"]
    assert wait_for(lambda: committed(deployment, "intake", "events"), "a commit") == 1
    worker.kill()
    deployment.start_worker()
    assert heard(memory) == ["fault", "later"]


def test_an_agent_that_raises_stops_the_worker_and_acknowledges_nothing(deployment, memory, tmp_path):
    (flag := tmp_path / "flag").touch()
    say(memory, "fault", "later")
    worker = deployment.start_worker(prelude=FAULT.format(flag=str(flag), action="raise KeyError('private')"))
    assert worker.process.wait(90) != 0
    assert "private" not in worker.log
    assert committed(deployment, "intake", "events") == 0
    deployment.start_worker()
    assert heard(memory) == ["fault", "later"]


def test_a_rejected_table_write_stops_the_worker_before_any_commit(deployment, memory):
    worker = deployment.start_worker().ready()
    set_record_limit(deployment, "sessions-changelog", 100)
    say(memory, "one", "two")
    assert worker.process.wait(90) != 0
    assert committed(deployment, "sessions", "journal") == 0
    set_record_limit(deployment, "sessions-changelog", 8 * 1024 * 1024)
    deployment.start_worker()
    say(memory, "three")
    assert heard(memory) == ["one", "two", "three"]


def test_a_replay_after_kill_9_counts_nothing_twice(deployment, memory):
    never_commit = """
from obsmem_streams.kafka.repairs import BatchConsumer
async def skip(*_, **__): return False
BatchConsumer.force_commit = skip
"""
    worker = deployment.start_worker(prelude=never_commit)
    texts = [f"message {number}" for number in range(11)]
    say(memory, *texts)
    assert heard(memory) == texts
    wait_for(lambda: deployment.records("sessions-changelog"), "the table write")
    worker.kill()
    deployment.start_worker()
    say(memory, "last")
    assert heard(memory) == [*texts, "last"]
    assert memory.stats("a").events == 12


def test_a_replaced_worker_that_writes_last_changes_nothing(deployment, memory):
    freeze_before_writing = """
import os, signal
from obsmem_streams.kafka.publisher import Publisher
publish = Publisher.publish
async def frozen(self, records):
    if any(each.topic.endswith("context") and b"erase me" in (each.value or b"") for each in records):
        os.kill(os.getpid(), signal.SIGSTOP)
    return await publish(self, records)
Publisher.publish = frozen
"""
    say(memory, "erase me")
    zombie = deployment.start_worker(prelude=freeze_before_writing)
    wait_for(lambda: "(stopped)" in Path(f"/proc/{zombie.process.pid}/status").read_text(), "the worker to freeze")
    successor = deployment.start_worker()
    assert heard(memory) == ["erase me"]
    memory.forget("a")
    say(memory, "keep me")
    assert heard(memory) == ["keep me"]

    def erased(topic):
        records = [record for record in deployment.records(topic) if record.key().startswith(b"a/entr")]
        compacted = {record.key(): record.value() for record in records}
        written = sum(b"erase me" in (record.value() or b"") for record in records)
        return written == 2 and b"erase me" not in b"".join(filter(None, compacted.values()))

    successor.kill()
    zombie.process.send_signal(signal.SIGCONT)
    wait_for(lambda: erased("context") and erased("sessions-changelog"), "the stale records to be written and deleted")
    say(memory, "and me")
    with obsmem.Memory(**deployment.settings) as newcomer:
        assert heard(memory) == heard(newcomer) == ["keep me", "and me"]


def test_faust_takes_no_bare_variables_and_serves_no_table(deployment, memory, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        monkeypatch.setenv("BROKER_URL", f"kafka://127.0.0.1:{unused.getsockname()[1]}")
    worker = deployment.start_worker()
    say(memory, "hello")
    assert heard(memory) == ["hello"]
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", 6066)) != 0
    assert worker.stop() == 0
    assert committed(deployment, "sessions", "journal") == 1
    assert {json.loads(line)["level"] for line in worker.log.splitlines() if "Coordinator" not in line} == {"info"}
