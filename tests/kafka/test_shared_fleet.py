"""Ways to lose a write in silence, or to wait for someone else's, tried on one worker."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import Producer

from obsmem import Memory, commands
from obsmem_schemas.errors import Timeout
from obsmem_streams.archive import Archive
from obsmem_streams.kafka import link
from obsmem_streams.kafka.topics import Topic
from obsmem_streams.settings import Settings
from tests.cluster import Deployment, wait_for
from tests.kafka.support import heard, recreate, said
from tests.operations.support import LONG_LOG, produce

# A large event stays in intake while the file exists.
GATE = """
import pathlib, time
from obsmem_processors.intake.admit import Intake
admit = Intake.admit
def gated(self, event, *rest):
    while len(str(event.content)) > 500_000 and (gate := pathlib.Path({gate!r})).exists():
        gate.write_text("reached")
        time.sleep(0.02)
    return admit(self, event, *rest)
Intake.admit = gated
"""
EVENTS = Topic("events", 3)
LARGE = {"role": "tool", "content": "all is well\n" * 50_000}


@pytest.fixture(scope="module")
def fleet(kafka, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    with Deployment(kafka, folder, archive=str(folder / "archive")) as deployment:
        deployment.start_worker(prelude=GATE.format(gate=str(folder / "gate"))).ready()
        yield deployment


@pytest.fixture(scope="module")
def memory(fleet):
    with Memory(**fleet.settings) as memory:
        yield memory


@pytest.fixture
def gate(fleet):
    (gate := fleet.folder / "gate").touch()
    yield gate
    gate.unlink(missing_ok=True)


def produce_elsewhere(fleet, session, events):
    """As a producer does whose partitioner is not ours."""
    records = [(session, event | {"session": session}) for event in events]
    produce(fleet, "events", *records, partition=(EVENTS.partition_of(session) + 1) % 3)


def test_forget_covers_a_backlog_on_another_partition(fleet, memory):
    produce_elsewhere(fleet, "backlog", said(*(f"message {number}" for number in range(3_000))))
    memory.forget("backlog")
    assert (memory.stats("backlog").last_seq, memory.stats("backlog").events) == (3_000, 0)


@pytest.mark.parametrize("action", ["flush", "erase"])
def test_a_command_waits_for_what_is_before_it_and_keeps_its_place(fleet, memory, gate, action):
    produce_elsewhere(fleet, action, [LARGE, {"role": "user", "content": "The code is 4711.", "source": "memo"}])
    wait_for(gate.read_text, "the large event to be taken")
    with ThreadPoolExecutor(1) as pool:
        command = pool.submit(getattr(memory, action), action, *(["memo"] if action == "erase" else []))
        sent = lambda: any(each.key() == action.encode() and each.headers() for each in fleet.records("events"))  # noqa: E731
        wait_for(sent, "the command to be sent")
        memory.append(action, *said("afterwards"))
        gate.unlink()
        assert command.result() == {"flush": None, "erase": 1}[action]
    assert heard(memory, action)[-2:] == {"flush": ["afterwards"], "erase": ["[erased]", "afterwards"]}[action]


def test_a_large_event_holds_up_only_its_own_session(memory, gate):
    others = {EVENTS.partition_of(f"other-{number}"): f"other-{number}" for number in range(20)}.values()
    memory.append("large", *said("before"), LARGE, *said("after"))
    wait_for(gate.read_text, "the large event to be taken")
    for other in others:
        memory.append(other, *said("hello"))
    memory.flush(others)
    assert [memory.stats(other).observed_through for other in others] == [1, 1, 1]
    gate.unlink()
    assert heard(memory, "large")[::2] == ["before", "after"]


def test_flush_waits_for_as_long_as_a_worker_is_busy(memory, gate, monkeypatch):
    monkeypatch.setattr(commands, "READ_SECONDS", 0.3)
    monkeypatch.setattr(link, "STILL_SECONDS", 0.1)
    memory.append("patient", LARGE)
    with ThreadPoolExecutor(1) as pool:
        flush = pool.submit(memory.flush, "patient", timeout=900)
        with pytest.raises(Timeout):
            memory.context("patient", timeout=1.5)
        monkeypatch.undo()
        gate.unlink()
        flush.result()
    assert memory.stats("patient").observed_through == 1


def test_flush_gives_up_when_no_worker_is_running(deployment, monkeypatch):
    monkeypatch.setattr(link, "STILL_SECONDS", 0.1)
    with Memory(**deployment.settings) as memory, pytest.raises(Timeout, match=r"no worker has written.*running\?"):
        memory.flush("s", timeout=900)


def test_an_aborted_transaction_never_becomes_memory(fleet, memory):
    producer = Producer({"bootstrap.servers": fleet.settings["brokers"], "transactional.id": fleet.topic("orders")})
    producer.init_transactions(60)
    for text, end in [("committed", producer.commit_transaction), ("aborted", producer.abort_transaction)]:
        producer.begin_transaction()
        [event] = said(text, session="orders")
        producer.produce(fleet.topic("events"), json.dumps(event), partition=(EVENTS.partition_of("orders") + 1) % 3)
        producer.flush(60)
        end(60)
    memory.flush("orders", timeout=60)  # It must also get past the marker that ends the transaction.
    assert (memory.stats("orders").events, memory.recall("orders", 1).text) == (1, "committed")


def test_commands_and_notes_leave_the_thresholds_alone(fleet, memory):
    with Memory(**fleet.settings, expire_seconds=3_600) as owner:
        owner.append("expiring", *said("hello"))
    memory.remember("expiring", "Page Ravi first.")
    produce(fleet, "events", ("expiring", b"not JSON"), partition=EVENTS.partition_of("expiring"))
    memory.flush("expiring")
    heads = [each for each in fleet.records("sessions-changelog") if each.key().startswith(b"expiring/head/")]
    head = json.loads([each.value() for each in heads if each.value()][-1])
    assert (head["usage"]["dead_letters"], head["thresholds"]["expire_seconds"]) == (1, 3_600)


def test_a_clients_own_patterns_apply_before_kafka(fleet):
    with Memory(**fleet.settings, redact_patterns=[r"ACME-\d+"]) as memory:
        memory.append("private", *said("The badge is ACME-4711."), {"role": "tool", "content": {"badge": "ACME-12"}})
        badge, record = heard(memory, "private")
    assert badge.startswith("The badge is ") and list(json.loads(record)) == ["badge"]
    assert not any(b"ACME-" in record.value() for record in fleet.records("events"))


def test_a_client_is_told_of_settings_that_it_cannot_apply(fleet):
    with pytest.warns(UserWarning, match="the workers' own settings count, and not these: inline_tokens, redact$"):
        Memory(**fleet.settings, inline_tokens=10, redact=False).close()


def test_events_can_be_deleted_and_created_again_under_a_running_fleet(fleet, memory):
    for session in ("kept", "gone"):
        memory.append(session, *said("one", "two"), {"role": "tool", "content": f"first\n{LONG_LOG}"})
        assert memory.stats(session).events == 3
    recreate(fleet, "events")
    memory.append("kept", *said("three", "four"), {"role": "tool", "content": f"second\n{LONG_LOG}"})
    memory.forget("gone")
    assert heard(memory, "kept")[3:5] == ["three", "four"]
    assert [memory.recall("kept", seq, lines="1:1").text.split()[-1] for seq in (3, 6)] == ["first", "second"]
    assert (memory.stats("gone").events, Archive(Settings(**fleet.settings), "").bodies("gone")) == (0, set())
