"""Where partitions end, with a scripted consumer whose leader is replaced while it is being asked."""

import asyncio
from types import SimpleNamespace

import pytest

from obsmem_streams.kafka.cluster import Cluster


@pytest.mark.parametrize(("leader", "wanted"), [(3, 90), (1, 70), (None, 70)], ids=["replaced", "same", "unknown"])
def test_the_answer_of_a_replaced_leader_is_not_believed(leader, wanted):
    leaders, answers = {"journal": leader}, iter([70, 90])

    async def end_offsets(places):
        leaders["journal"] = 1
        return dict.fromkeys(places, next(answers))

    client = SimpleNamespace(cluster=SimpleNamespace(leader_for_partition=leaders.get))
    cluster = SimpleNamespace(_consumer=SimpleNamespace(_client=client, end_offsets=end_offsets))
    assert asyncio.run(Cluster.ends(cluster, ["journal"])) == {"journal": wanted}
