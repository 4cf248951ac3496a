"""Each topic, deleted while it holds unfinished work."""

import json

import pytest

from obsmem import Memory
from tests.cluster import wait_for
from tests.kafka.support import delete, heard, recreate, said
from tests.operations.support import LONG_LOG, administer, obsmem, produce
from tests.samples import incident

pytestmark = pytest.mark.slow


@pytest.fixture
def memory(deployment):
    with Memory(**deployment.settings, observe_tokens=3_000, reflect_tokens=600) as memory:
        yield memory


def test_a_journal_that_sessions_had_not_read(deployment, memory):
    worker = deployment.start_worker()
    memory.append("s", *said("one", "two"))
    assert heard(memory, "s") == ["one", "two"]
    assert worker.stop() == 0
    intake = deployment.start_worker("--role=intake")
    memory.append("s", *said("three"), {"role": "tool", "content": "all is well\n" * 700_000}, *said("four"))
    wait_for(lambda: len(deployment.records("journal")) == 5, "intake", 300)
    assert intake.stop() == 0
    delete(deployment, "journal")
    deployment.start_worker().ready()
    memory.append("s", *said("five"))
    tail = [memory.recall("s", seq, page=1).text[:11] for seq in range(1, memory.stats("s").events + 1)]
    assert tail == ["one", "two", "three", "all is well", "four", "five"]


def test_jobs_that_no_runner_had_taken(deployment, memory):
    worker = deployment.start_worker()
    memory.append("gone", {"role": "tool", "content": LONG_LOG})
    with Memory(**deployment.settings) as roomy:
        roomy.append("reflecting", *incident(12))
        roomy.flush("reflecting")
    memory.flush("gone")
    assert worker.stop() == 0
    deployment.start_worker("--role=intake", "--role=sessions").ready()
    memory.append("s", *incident(12))
    with Memory(**deployment.settings, reflect_tokens=100) as tighter:
        tighter.append("reflecting", *said("Go on."))
        generation = tighter.stats("reflecting").generation
    produce(deployment, "events", ("gone", {"session": "gone", "action": "forget"}), headers={"obsmem-type": "command"})
    wait_for(lambda: all(memory.stats(each).pending_jobs for each in ("s", "gone", "reflecting")), "jobs to be out")
    deployment.workers[-1].stop()
    recreate(deployment, "observer-jobs", "reflector-jobs")
    deployment.start_worker().ready()
    memory.flush(["s", "gone", "reflecting"], timeout=120)
    assert memory.stats("s").observed_through == memory.stats("s").events == len(incident(12))
    assert memory.stats("reflecting").generation > generation
    assert not list(deployment.folder.rglob("bodies/*"))


def test_the_context_and_the_rest_under_a_running_fleet(deployment, memory):
    worker = deployment.start_worker()
    memory.append("s", *incident(12))
    memory.add_document("s", b"The lease ends on 1 May 2031.", name="lease.txt")
    memory.flush("s")
    memory.append("s", *said("Is it fixed?"))
    before = memory.context("s")
    recreate(deployment, "context", "feed", "dead-letters", "journal", "epochs")
    wait_for(lambda: "worker starts again" in worker.log and worker.log.count("worker ready") > 1, "the restart")
    memory.append("s", *said("And now?"))
    with Memory(**deployment.settings) as newcomer:
        for reader in (memory, newcomer):
            assert heard(reader, "s") == ["Is it fixed?", "And now?"]
            assert reader.context("s").blocks == before.blocks
            assert [card.name for card in reader.documents("s")] == ["lease.txt"]


def test_events_that_lost_their_past_before_any_epoch_was_recorded(deployment, memory):
    """As under a release that kept no epochs."""
    worker = deployment.start_worker()
    memory.append("s", *said("one", "two"))
    assert heard(memory, "s") == ["one", "two"]
    assert worker.stop() == 0
    delete(deployment, "events", "epochs")
    deployment.start_worker().ready()
    with Memory(**deployment.settings) as newcomer:
        newcomer.append("s", *said("three"))
        assert heard(newcomer, "s") == ["one", "two", "three"]


def test_a_lost_table_and_a_leftover_archive_are_refused(deployment, memory):
    worker = deployment.start_worker()
    memory.append("s", *said("one"))
    memory.flush("s")
    assert worker.stop() == 0
    delete(deployment, "sessions-changelog")
    refused = obsmem(deployment, "worker")
    assert refused.returncode == 1 and "has lost the sessions' state. Save the sessions" in refused.stderr
    assert obsmem(deployment, "export", "*", str(deployment.folder / "saved")).returncode == 0
    delete(deployment, "context")
    assert "holds originals of sessions that these topics do not; empty it" in obsmem(deployment, "worker").stderr


def test_a_topic_that_is_older_than_the_table_is_refused(deployment, memory):
    """A head that has read further than `events` goes stands in for restoring that topic alone from a backup."""
    worker = deployment.start_worker()
    memory.append("s", *said("one"))
    assert heard(memory, "s") == ["one"]
    assert worker.stop() == 0
    [record] = [each for each in deployment.records("sessions-changelog") if b"/head/" in each.key()]
    head = json.loads(record.value())
    head["usage"]["marks"] = dict.fromkeys(head["usage"]["marks"], 50)
    produce(deployment, "sessions-changelog", (record.key(), head), partition=record.partition())
    assert "events ends before records that sessions have taken" in obsmem(deployment, "worker").stderr
    administer(deployment, "delete_topics", [deployment.topic("events")])
    deployment.start_worker().ready()
    memory.append("s", *said("two"))
    assert heard(memory, "s") == ["one", "two"]
