"""One broker of three is away. It prints how long that was felt; tests assert on no time."""

import asyncio
import signal
import time

import pytest
from confluent_kafka.admin import AdminClient

from obsmem import Memory
from obsmem_streams.kafka.checks import check_topics
from obsmem_streams.kafka.topics import Topic
from obsmem_streams.settings import Settings
from tests.cluster import Deployment, ThreeBrokers, free_ports, wait_for
from tests.kafka.support import heard, said
from tests.operations.support import get, metric
from tests.server.serving import serving

pytestmark = pytest.mark.slow

SESSIONS = sorted({Topic("events", 12).partition_of(f"s{number}"): f"s{number}" for number in range(99)}.values())


@pytest.fixture(scope="module")
def brokers(java, tmp_path_factory):
    with ThreeBrokers(tmp_path_factory.mktemp("brokers")) as brokers:
        yield brokers


@pytest.mark.parametrize("topic", ["events", "__consumer_offsets"])
def test_a_fleet_goes_on_beside_a_frozen_broker_and_says_when_it_cannot(brokers, tmp_path, topic):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    with (
        Deployment(brokers.address, tmp_path, partitions=12) as deployment,
        Memory(**deployment.settings) as memory,
        serving(**deployment.settings) as server,
    ):
        worker = deployment.start_worker(metrics_address=address).ready()
        probed = [address, server.url.removeprefix("http://")]
        for session in SESSIONS:
            memory.append(session, *said("before"))
            assert heard(memory, session) == ["before"]
        wait_for(lambda: all(get(each, "/readyz")[0] == 200 for each in probed), "readiness")
        wait_for(brokers.is_in_sync, "the replicas to be in sync")
        frozen = brokers.leader(deployment.topic(topic) if topic == "events" else topic)
        frozen.send_signal(signal.SIGSTOP)
        frozen_at = time.monotonic()
        try:
            for each in reversed(probed):
                wait_for(lambda each=each: get(each, "/readyz")[0] == 503, "/readyz to say so", 20)
            for session in SESSIONS:
                memory.append(session, *said("during"))
            assert all(heard(memory, session) == ["before", "during"] for session in SESSIONS)
            memory.flush(SESSIONS)
            print(f"All twelve sessions had been flushed {time.monotonic() - frozen_at:.1f} s after the freeze")
            wait_for(lambda: all(get(each, "/readyz")[0] == 200 for each in probed), "readiness")
            with Memory(**deployment.settings) as newcomer:
                assert newcomer.sessions() == SESSIONS
        finally:
            frozen.send_signal(signal.SIGCONT)
        assert worker.stop() == 0


def test_topics_that_are_created_while_a_broker_is_down_get_three_replicas(brokers, tmp_path):
    admin = AdminClient({"bootstrap.servers": brokers.address, "log_level": 0})
    wait_for(brokers.is_in_sync, "the replicas to be in sync")
    brokers.brokers[3].kill()
    try:
        wait_for(lambda: len(admin.list_topics(timeout=30).brokers) == 2, "Kafka to give the broker up")
        deployment = Deployment(brokers.address, tmp_path)
        Memory(**deployment.settings).close()
        [fault] = asyncio.run(check_topics(Settings(**deployment.settings)))
        assert "out of sync" in fault.problem
    finally:
        brokers.brokers[3].start()
    wait_for(brokers.is_in_sync, "the third replicas")
    assert asyncio.run(check_topics(Settings(**deployment.settings))) == []


def test_a_worker_says_how_to_mend_topics_with_too_few_replicas(brokers, tmp_path):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    with Deployment(brokers.address, tmp_path) as deployment:
        Memory(**deployment.settings, replicas=2).close()
        worker = deployment.start_worker(metrics_address=address).ready()
        wait_for(lambda: metric(address, "obsmem_topic_faults") >= 2, "the check")
        for words in ("replication factor of 2, and not 3", "kafka-reassign-partitions", "min.insync.replicas=2"):
            assert words in worker.log
