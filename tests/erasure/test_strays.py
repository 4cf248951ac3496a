"""A replaced worker that writes last cannot bring an erased entry back."""

from confluent_kafka import Producer

from obsmem import Memory
from tests.cluster import Deployment, wait_for

COMPACTED = ("context", "sessions-changelog")


def test_the_next_owner_undoes_a_late_write_of_an_erased_entry(kafka, tmp_path):
    with Deployment(kafka, tmp_path, partitions=1) as deployment, Memory(**deployment.settings) as memory:

        def holding():
            """The records with the word that compaction would keep."""
            last = {(each.topic(), each.key()): each for topic in COMPACTED for each in deployment.records(topic)}
            return [each for each in last.values() if b"qzebrafish" in (each.value() or b"")]

        worker = deployment.start_worker().ready()
        memory.append("s", {"role": "user", "content": "I am qzebrafish."}, {"role": "user", "content": "Hello."})
        memory.context("s")
        wait_for(lambda: len(holding()) == 2, "the table")
        written = holding()
        memory.erase("s", entry=1)
        assert holding() == []

        worker.stop()
        producer = Producer({"bootstrap.servers": kafka})
        for record in written:
            producer.produce(record.topic(), record.value(), record.key())
        assert producer.flush(30) == 0 and len(holding()) == 2
        with Memory(**deployment.settings) as reader:
            assert [entry.content for entry in reader.context("s").tail] == ["[erased]", "Hello."]
        deployment.start_worker().ready()
        wait_for(lambda: not holding(), "the strays to go")
        memory.flush("s")
        assert "qzebrafish" not in memory.recall("s", grep="e").text
