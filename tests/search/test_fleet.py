"""The index on real Kafka: a server's file, and a real OpenSearch that the `index` role feeds."""

import re
import signal

import pytest

from obsmem import Memory, Unavailable
from tests.cluster import free_ports, wait_for
from tests.search.support import held_in, solved_incident, user
from tests.server.serving import serving


def test_a_servers_file_follows_an_erasure_by_any_client(deployment):
    deployment.start_worker().ready()
    with serving(**deployment.settings) as server, Memory(url=server.url) as near, Memory(**deployment.settings) as far:
        near.append("a", user("zanzibar"))
        near.append("b", user("gargoyl"))
        assert len(near.search("zanzibar gargoyl").hits) == 2 and held_in(deployment.folder, "zanzibar")
        near.forget("a")
        assert not held_in(deployment.folder, "zanzibar") and held_in(deployment.folder, "gargoyl")
        far.forget("b")
        wait_for(lambda: not held_in(deployment.folder, "gargoyl"), "the erasure")


@pytest.mark.slow
def test_index_workers_share_the_work_and_mend_a_lost_index(deployment, opensearch, tmp_path):
    def indexed():
        query = {"query": {"term": {"terms": "zanzibar"}}, "size": 100}
        found = opensearch.request("POST", "obsmem-*/_search", json=query).json()
        return {hit["_source"]["session"]: hit["_index"] for hit in found.get("hits", {}).get("hits", ())}

    names = {f"s{number}" for number in range(9)}
    deployment.start_worker().ready()
    feeders = [deployment.start_worker("--role", "index", opensearch_url=opensearch.url) for _ in range(2)]
    # This client does not know of OpenSearch, so only the workers can have written there.
    with Memory(**deployment.settings) as memory:
        for name in names:
            memory.append(name, user("Ask zanzibar."), *solved_incident()[3:])
        memory.flush("s0")
        [feeder.ready() for feeder in feeders]
        wait_for(lambda: indexed().keys() == names, "the workers")
        assert feeders[0].stop() == 0
        opensearch.request("DELETE", indexed()["s0"]).raise_for_status()
        wait_for(lambda: indexed().keys() == names, "the index to be built again")
        memory.forget("s1")
        wait_for(lambda: indexed().keys() == names - {"s1"}, "the erasure")

        feeders[1].stop()
        memory.append("s0", user("Ask the gargoyle."))
        memory.flush("s0")
    searching = deployment.settings | {"opensearch_url": opensearch.url}
    with Memory(**searching, archive=str(tmp_path / "wrong")) as memory:
        assert "1 session was left out" in memory.search("gargoyle").text
    with Memory(**searching) as memory:
        assert memory.search("gargoyle").hits


@pytest.mark.slow
def test_an_outage_of_opensearch_holds_up_nothing_else(deployment, opensearch):
    deployment.settings["opensearch_url"] = opensearch.url
    worker = deployment.start_worker().ready()
    with Memory(**deployment.settings) as memory:
        memory.append("old", user("Ask the quince."))
        assert memory.search("quince").hits
        opensearch.process.send_signal(signal.SIGSTOP)
        try:
            memory.append("s", *solved_incident())
            memory.flush("s")
            memory.forget("old")
            assert memory.context("s").blocks and memory.recall("s", grep="lag").text and worker.is_ready
        finally:
            opensearch.process.send_signal(signal.SIGCONT)
        assert memory.search("lag").hits and not memory.search("quince").hits


def test_a_server_that_is_down_is_named_without_its_password():
    [port] = free_ports(1)
    with Memory(opensearch_url=f"http://me:hunter2@127.0.0.1:{port}") as memory:
        memory.append("s", user("Hello."))
        with pytest.raises(Unavailable, match=re.escape(f"OpenSearch at 127.0.0.1:{port}: no answer")):
            memory.search("hello")
        memory.forget("s")
