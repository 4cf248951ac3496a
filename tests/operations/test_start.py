"""What a worker refuses to start on."""

import asyncio
import socket

import pytest
from confluent_kafka.admin import NewPartitions

from obsmem import Memory
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.kafka.checks import check_topics, refuse
from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.opening import open_topics
from obsmem_streams.kafka.topics import CO_PARTITIONED
from obsmem_streams.settings import Settings
from tests.cluster import Deployment, free_ports, wait_for
from tests.operations.support import administer, create_topic, finish, obsmem, one_line, produce, start


def check(deployment, **settings):
    async def open_and_check(settings):
        async with Cluster(settings) as cluster:
            topics = await open_topics(settings, cluster, with_plain=True)
        refuse(await check_topics(settings))
        return topics

    return asyncio.run(open_and_check(Settings(**deployment.settings | settings)))


@pytest.mark.slow
def test_an_unreachable_broker_is_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        causes = {free_ports(1)[0]: "no broker accepted the connection", silent.getsockname()[1]: "did not answer"}
        started = [
            (start(Deployment(f"127.0.0.1:{port}", tmp_path), command), port)
            for port in causes
            for command in ("worker", "stats")
        ]
        for result, port in [(finish(process), port) for process, port in started]:
            assert f"127.0.0.1:{port}" in one_line(result)
            assert causes[port] in result.stderr


def test_one_broker_that_answers_is_enough(deployment):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        addresses = [f"127.0.0.1:{silent.getsockname()[1]}"] * 9 + [deployment.settings["brokers"]]
        with Memory(**deployment.settings | {"brokers": ",".join(addresses)}) as memory:
            assert memory.sessions() == []


def test_a_topic_that_is_not_compacted_is_one_line(deployment):
    create_topic(deployment, "context", 3)
    line = one_line(obsmem(deployment, "worker"))
    assert f"{deployment.topic('context')} has cleanup.policy=delete" in line
    assert "set it to compact" in line


@pytest.mark.parametrize(
    ("topic", "config", "cause"),
    [
        ("sessions-changelog", {"cleanup.policy": "compact,delete"}, "set it to compact"),
        ("journal", {"cleanup.policy": "compact"}, "set it to delete"),
        ("observer-jobs", {}, "needs max.message.bytes"),
    ],
)
def test_settings_that_would_lose_data_are_refused(deployment, topic, config, cause):
    create_topic(deployment, topic, 3, config)
    with pytest.raises(ObsmemError, match=cause):
        check(deployment)


def test_unequal_partition_counts_are_refused(deployment):
    create_topic(deployment, "journal", 2)
    create_topic(deployment, "context", 3)
    with pytest.raises(ObsmemError, match=r"same number of partitions.*journal has 2.*context has 3"):
        check(deployment)


def test_partitions_that_were_added_later_are_refused(deployment):
    changelog = check(deployment).sessions_changelog
    for session in "abcdef":
        produce(deployment, "sessions-changelog", (f"{session}/head/0", {}), partition=changelog.partition_of(session))
    check(deployment)
    administer(deployment, "create_partitions", [NewPartitions(deployment.topic(name), 5) for name in CO_PARTITIONED])

    def is_refused():
        try:
            check(deployment)
        except ObsmemError as error:
            return "has changed, which would split sessions" in str(error)

    wait_for(is_refused, "the refusal", 30)


def test_a_missing_plain_topic_is_refused(deployment):
    with pytest.raises(ObsmemError, match="plain_topic nowhere does not exist"):
        check(deployment, plain_topic="nowhere")
