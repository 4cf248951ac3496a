"""The topics: their names, settings and keys."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from aiokafka import TopicPartition
from aiokafka.partitioner import murmur2

from obsmem_processors.session.rows import Row
from obsmem_schemas.epochs import EPOCH_POSITIONS
from obsmem_schemas.errors import ObsmemError
from obsmem_schemas.limits import FEED_SECONDS, MIB
from obsmem_streams.kafka.publisher import Outgoing
from obsmem_streams.settings import Settings

TYPE_HEADER = "obsmem-type"
THRESHOLDS_HEADER = "obsmem-thresholds"
AFTER_HEADER = "obsmem-after"
EPOCH_HEADER = "obsmem-epoch"
SAFE_REPLICAS = 3

_HOUR_MS = 3_600_000
_DAY_MS = 24 * _HOUR_MS
_COMPACTED = {
    "cleanup.policy": "compact",
    # Readers and recovering workers start from the beginning, so little is left uncompacted.
    "segment.bytes": 50 * MIB,  # The least that Confluent Cloud takes.
    "segment.ms": _HOUR_MS,
    "delete.retention.ms": _HOUR_MS,
    "max.compaction.lag.ms": _DAY_MS,
}
CONFIGS: dict[str, dict[str, Any]] = {
    "events": {"cleanup.policy": "delete", "retention.ms": 7 * _DAY_MS},
    "journal": {"cleanup.policy": "delete", "retention.ms": 7 * _DAY_MS},
    "observer-jobs": {"cleanup.policy": "delete", "retention.ms": 30 * _DAY_MS},
    "reflector-jobs": {"cleanup.policy": "delete", "retention.ms": 30 * _DAY_MS},
    "dead-letters": {"cleanup.policy": "delete", "retention.ms": 30 * _DAY_MS},
    "context": _COMPACTED,
    "sessions-changelog": _COMPACTED,
    # Retention bounds it, and compaction removes what an erasure has deleted.
    "feed": _COMPACTED | {"cleanup.policy": "compact,delete", "retention.ms": FEED_SECONDS * 1000},
    "epochs": {"cleanup.policy": "compact"},
}
CO_PARTITIONED = ("journal", "sessions-changelog", "context", "feed")
UNPARTITIONED = ("dead-letters", "epochs")


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int
    id: str | None = None
    epoch: int = 0
    """How many times it has been deleted and created again."""
    is_recorded: bool = field(default=True, compare=False)
    """False until a worker has taken it into use."""

    @property
    def places(self) -> list[TopicPartition]:
        return [TopicPartition(self.name, partition) for partition in range(self.partitions)]

    def position(self, offset: int) -> int:
        """An offset with its epoch. It never restarts, as an offset does, so marks and versions are positions."""
        return self.epoch * EPOCH_POSITIONS + offset

    def partition_of(self, session: str) -> int:
        return _hash(session) % self.partitions


@dataclass(frozen=True)
class Topics:
    deployment: str
    """Tells this cluster and prefix from any other."""
    events: Topic
    journal: Topic
    observer_jobs: Topic
    reflector_jobs: Topic
    dead_letters: Topic
    context: Topic
    sessions_changelog: Topic
    feed: Topic
    epochs: Topic
    plain: Topic | None

    @property
    def every(self) -> list[Topic]:
        return [topic for topic in vars(self).values() if isinstance(topic, Topic)]

    @property
    def inputs(self) -> list[Topic]:
        return [self.events, self.plain] if self.plain else [self.events]


def names_of(settings: Settings) -> dict[str, str]:
    return {short: settings.topic_prefix + short for short in CONFIGS}


def to_rows(topic: Topic, partition: int, session: str, rows: list[Row]) -> list[Outgoing]:
    """The number is part of the key, so compaction never lets an older record replace a newer one."""
    return [
        Outgoing(topic.name, partition, f"{session}/{kind}/{number}".encode(), value) for kind, number, value in rows
    ]


def read_row(key: bytes | None, value: bytes | None) -> tuple[str, Row] | None:
    """None for a record that is not ours."""
    try:
        session, kind, number = (key or b"").decode().rsplit("/", 2)
        return session, Row(kind, int(number), value)
    except ValueError:
        return None


def check_place(topic: Topic, partition: int, session: str) -> None:
    if topic.partition_of(session) != partition:
        raise ObsmemError(f"the number of partitions of {topic.name} has changed, which would split sessions")


@lru_cache(maxsize=65_536)
def _hash(session: str) -> int:
    """As Java's and aiokafka's producers hash a key."""
    return int(murmur2(session.encode())) & 0x7FFFFFFF
