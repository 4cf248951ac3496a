import json

import pytest
from confluent_kafka.admin import AdminClient

from obsmem import Memory
from tests.cluster import wait_for

GROUPS = ("intake", "sessions", "observer-jobs", "reflector-jobs")


def members(deployment):
    admin = AdminClient({"bootstrap.servers": deployment.settings["brokers"]})
    groups = admin.describe_consumer_groups([deployment.topic(name) for name in GROUPS])
    return sum(len(group.result(60).members) for group in groups.values())


@pytest.mark.slow
def test_sigterm_under_load_and_in_a_rebalance_is_clean(deployment):
    """The session timeout is so long that a worker which did not leave its groups would still be in them."""
    first, second = (deployment.start_worker(session_timeout_seconds=300) for _ in range(2))
    wait_for(lambda: members(deployment) == 2 * len(GROUPS) and first.is_ready and second.is_ready, "both workers")
    with Memory(**deployment.settings) as memory:
        for session in "abcdef":
            memory.append(session, *({"role": "user", "content": f"message {number}"} for number in range(300)))
        first.process.terminate()
        wait_for(lambda: members(deployment) < 2 * len(GROUPS), "the first to leave")
        assert (second.stop(), first.process.wait(60)) == (0, 0)
        assert members(deployment) == 0
        for worker in (first, second):
            assert [json.loads(line)["event"] for line in worker.log.splitlines()][-1] == "worker stopped"

        deployment.start_worker().ready()
        assert [memory.stats(session).events for session in "abcdef"] == [300] * 6
