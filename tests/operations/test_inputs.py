"""Dead letters, and taking someone else's topic."""

import json

from obsmem import Memory
from tests.cluster import wait_for
from tests.operations.support import create_topic, obsmem, produce


def contents(memory, session):
    return [memory.recall(session, seq).text for seq in range(1, memory.stats(session).events + 1)]


def test_dead_letters_are_listed_and_replayed_once(deployment):
    secret = "ghp_" + "a1B2" * 9
    strict = deployment.start_worker(max_event_bytes=200)
    with Memory(**deployment.settings) as memory:
        large = {"session": "s", "role": "user", "content": f"{'long ' * 50}{secret}"}
        produce(deployment, "events", ("s", large), ("s", b"{broken"), ("s", large | {"content": "short"}))
        wait_for(lambda: memory.stats("s").events, "the good event")
        assert memory.stats("s").dead_letters == 2
        strict.stop()
        deployment.start_worker()

        listed = obsmem(deployment, "dead-letters", "--json")
        letters = [json.loads(line) for line in listed.stdout.splitlines()]
        assert [letter["session"] for letter in letters] == ["s", "s"]
        assert "200" in letters[0]["reason"]
        assert "JSON" in letters[1]["reason"]
        assert secret not in listed.stdout

        for _ in range(2):
            replayed = obsmem(deployment, "dead-letters", "--replay")
            assert (replayed.returncode, replayed.stdout) == (1, "Replayed 1 of 2 dead letters.\n")
            assert letters[1]["position"] in replayed.stderr
        wait_for(lambda: memory.stats("s").repeats, "the second replay to be dropped")
        assert [text[:9] for text in contents(memory, "s")] == ["short", "long long"]

        # Well formed, but on every partition: only the session's own may take it.
        for partition in range(3):
            tick = {"type": "tick", "session": "s", "time": "2026-03-02T09:15:00Z"}
            produce(deployment, "journal", ("s", tick), partition=partition)
        wait_for(lambda: len(deployment.records("dead-letters")) == 4, "the misplaced records")
        assert len({record.partition() for record in deployment.records("context")}) == 1


def test_a_plain_topic_is_taken_by_key_or_by_field(deployment):
    create_topic(deployment, "syslog", 2)
    create_topic(deployment, "pods", 1)
    produce(deployment, "syslog", ("web-1", b"\xef\xbb\xbfdisk full"), ("web-1", b"caf\xe9"), (None, b"whose?"))
    pod = {"kubernetes": {"namespace": "shop"}, "log": "OOMKilled"}
    produce(deployment, "pods", (None, pod), (None, {"log": "whose?"}), (None, b"not JSON"))

    by_key = deployment.start_worker(plain_topic=deployment.topic("syslog"))
    with Memory(**deployment.settings) as memory:
        wait_for(lambda: memory.stats("web-1").events == 2, "the keyed records")
        assert contents(memory, "web-1") == ["disk full", "caf\N{REPLACEMENT CHARACTER}"]
        by_key.stop()
        deployment.start_worker(plain_topic=deployment.topic("pods"), plain_session_field="kubernetes.namespace")
        wait_for(lambda: memory.stats("shop").events, "the record with a field")
        assert contents(memory, "shop") == [json.dumps(pod)]
        assert "OOMKilled" in memory.recall("shop", grep="oomkilled", tool=deployment.topic("pods")).text
    reasons = " ".join(json.loads(record.value())["reason"] for record in deployment.records("dead-letters"))
    for cause in ("no key", "no field kubernetes.namespace", "JSON"):
        assert cause in reasons
