"""The run's own producer and readers."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import product

from confluent_kafka import Consumer, Producer, TopicPartition

from obsmem_schemas.errors import NotFound, Timeout
from obsmem_schemas.events import Command, Event
from obsmem_schemas.recall import RecallQuery
from obsmem_streams.kafka.backend import KafkaBackend
from obsmem_streams.settings import Settings
from tests.chaos.checker import Reading, Record

_QUIET = {"log_level": 0, "reconnect.backoff.max.ms": 500}


def to_record(message):
    return Record(message.partition(), message.offset(), message.key(), message.value())


class Sender:
    """Another team's producer: librdkafka, whose partitioner differs from ours."""

    NOBODY = "nobody"

    def __init__(self, deployment):
        self._topic = deployment.topic
        settings = {"bootstrap.servers": deployment.settings["brokers"], "enable.idempotence": True}
        settings["message.max.bytes"] = 4_000_000
        # With more, librdkafka itself now and then writes a batch twice when brokers die, idempotent or not.
        settings["max.in.flight"] = 1
        self._producer = Producer(settings | _QUIET)
        self._deployment = deployment
        self._errors = []
        self.sent = []
        self.poisoned = set()

    def send(self, records):
        for record in records:
            self.sent.append(record)
            headers = {"obsmem-type": "command"} if "action" in record else {}
            value, key = json.dumps(record), record["session"]
            self._producer.produce(self._topic("events"), value, key, headers=headers, on_delivery=self._delivered)
        self._producer.poll(0)

    def send_by_obsmem(self, records):
        """After all that has been sent so far. obsmem's own client stages what is too large for Kafka."""
        self.flush()
        with closing(Reader(self._deployment)) as client:
            client.send([(Command if "action" in record else Event)(**record) for record in records])
        self.sent += records

    def poison(self, topic, value, partition):
        def note_position(error, message):
            self._delivered(error, message)
            self.poisoned.add(f"{message.topic()}:{message.partition()}:{message.offset()}")

        self._producer.produce(self._topic(topic), value, "s0", partition, on_delivery=note_position)

    def nudge(self, topics, partitions):
        """Writes a tombstone for nothing to each partition."""
        for topic, partition in product(topics, range(partitions)):
            self._producer.produce(self._topic(topic), None, f"{self.NOBODY}/entries/0", partition)
        self.flush()

    def flush(self):
        assert not self._producer.flush(120) and not self._errors, f"the broker did not take everything: {self._errors}"

    def _delivered(self, error, _):
        self._errors += [error] if error else []


class _Watching:
    """Calls `_look` over and over on a thread, until it is left."""

    def __enter__(self):
        self._ending = threading.Event()
        self._pool = ThreadPoolExecutor(1)
        self._watching = self._pool.submit(self._watch)
        return self

    def __exit__(self, *_):
        self._ending.set()
        self._pool.shutdown()
        self._watching.result()


class History(_Watching):
    """Keeps every record of the context topic, before compaction can take it."""

    def __init__(self, deployment):
        self._deployment = deployment
        self._next_offsets = dict.fromkeys(range(deployment.settings["partitions"]), 0)
        self.records = []

    def has(self, records):
        if self._watching.done():
            self._watching.result()
        return all(record.offset < self._next_offsets[record.partition] for record in records)

    def _watch(self):
        settings = {"bootstrap.servers": self._deployment.settings["brokers"], "group.id": "history"}
        with closing(Consumer(settings | _QUIET | {"enable.auto.commit": False})) as consumer:
            consumer.assign([TopicPartition(self._deployment.topic("context"), each, 0) for each in self._next_offsets])
            while not self._ending.is_set():
                for record in (to_record(each) for each in consumer.consume(10_000, 0.2) if not each.error()):
                    assert record.offset == self._next_offsets[record.partition], "compaction overtook the history"
                    self.records.append(record)
                    self._next_offsets[record.partition] += 1


class Reader(KafkaBackend):
    """The product's own."""

    def __init__(self, deployment):
        super().__init__(Settings(**deployment.settings))

    def reading(self, session):
        snapshot = self.snapshot(session, 30)
        tail = tuple((entry.seq, entry.source) for entry in snapshot.tail)
        return Reading(session, snapshot.log.version, snapshot.log.observed_through, snapshot.usage.last_seq, tail)

    def original(self, session, seq):
        with suppress(NotFound):
            return self.recall(session, RecallQuery(entry=seq), 30).text


class LiveReader(_Watching):
    """Reads each context as it changes, through every fault."""

    def __init__(self, deployment):
        self._reader = Reader(deployment)
        self.seen = []
        self.timeouts = 0

    def _watch(self):
        with closing(self._reader), closing(self._reader.watch(None)) as changes:
            while not self._ending.is_set():
                try:
                    self.seen += [self._reader.reading(usage.session) for usage in next(changes)]
                except Timeout:
                    self.timeouts += 1
