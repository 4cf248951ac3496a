"""The topics: their names, settings and keys."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code
from aiokafka.partitioner import murmur2

from obsmem_processors.session.rows import Row
from obsmem_schemas.errors import ObsmemError
from obsmem_schemas.limits import FEED_SECONDS, MIB, RECORD_BYTES
from obsmem_streams.kafka.connection import CONNECT_SECONDS, connection, reaching, read_to_end
from obsmem_streams.kafka.publisher import Outgoing
from obsmem_streams.settings import Settings

TYPE_HEADER = "obsmem-type"
THRESHOLDS_HEADER = "obsmem-thresholds"

_HOUR_MS = 3_600_000
_DAY_MS = 24 * _HOUR_MS
_COMPACTED = {
    "cleanup.policy": "compact",
    # Readers and recovering workers start from the beginning, so little is left uncompacted.
    "segment.bytes": 32 * MIB,
    "segment.ms": _HOUR_MS,
    "delete.retention.ms": _HOUR_MS,
    "max.compaction.lag.ms": _DAY_MS,
}
_CONFIGS: dict[str, dict[str, Any]] = {
    "events": {"cleanup.policy": "delete", "retention.ms": 7 * _DAY_MS},
    "journal": {"cleanup.policy": "delete", "retention.ms": 7 * _DAY_MS},
    "observer-jobs": {"cleanup.policy": "delete", "retention.ms": 30 * _DAY_MS},
    "reflector-jobs": {"cleanup.policy": "delete", "retention.ms": 30 * _DAY_MS},
    "dead-letters": {"cleanup.policy": "delete", "retention.ms": 30 * _DAY_MS},
    "context": _COMPACTED,
    "sessions-changelog": _COMPACTED,
    # Retention bounds it, and compaction removes what an erasure has deleted.
    "feed": _COMPACTED | {"cleanup.policy": "compact,delete", "retention.ms": FEED_SECONDS * 1000},
}
_CO_PARTITIONED = ("journal", "sessions-changelog", "context", "feed")
_CHECKED_ROWS = 10_000


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int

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


async def open_topics(settings: Settings, *, check_settings: bool = False) -> Topics:
    """Creates those that are missing, and refuses those that would lose data."""
    names = {short: settings.topic_prefix + short for short in _CONFIGS}
    admin = AIOKafkaAdminClient(**connection(settings))
    try:
        async with reaching(settings):
            await admin.start()
            cluster = await admin.describe_cluster()
            counts = await _partition_counts(admin, names)
            if len(counts) < len(names):
                await _create_missing(admin, names, counts, settings, len(cluster["brokers"]))
            while len(counts) < len(names):
                await asyncio.sleep(0.05)
                counts = await _partition_counts(admin, names)
            if len({counts[short] for short in _CO_PARTITIONED}) > 1:
                found = ", ".join(f"{names[short]} has {counts[short]}" for short in _CO_PARTITIONED)
                raise ObsmemError(f"these topics must have the same number of partitions, from the start: {found}")
            if check_settings:
                await _check_settings(admin, names)
                if settings.plain_topic and settings.plain_topic not in await admin.list_topics():
                    raise ObsmemError(f"plain_topic {settings.plain_topic} does not exist")
    finally:
        await admin.close()
    topics = {short.replace("-", "_"): Topic(name, counts[short]) for short, name in names.items()}
    if check_settings:
        await _check_oldest_rows(settings, topics["sessions_changelog"])
    return Topics(deployment=f"{settings.topic_prefix}{cluster['cluster_id']}", **topics)


@lru_cache(maxsize=65_536)
def _hash(session: str) -> int:
    """As Java's and aiokafka's producers hash a key."""
    return int(murmur2(session.encode())) & 0x7FFFFFFF


async def _partition_counts(admin: Any, names: dict[str, str]) -> dict[str, int]:
    # Asking for a missing topic by name could make the broker create it, with the wrong settings.
    existing = set(await admin.list_topics()).intersection(names.values())
    described = await admin.describe_topics(list(existing)) if existing else []
    counts = {topic["topic"]: len(topic["partitions"]) for topic in described}
    return {short: counts[name] for short, name in names.items() if counts.get(name)}


async def _create_missing(
    admin: Any, names: dict[str, str], counts: dict[str, int], settings: Settings, broker_count: int
) -> None:
    partitions = next((counts[short] for short in _CO_PARTITIONED if short in counts), settings.partitions)
    replicas = settings.replicas or min(3, broker_count)
    shared = {"max.message.bytes": RECORD_BYTES, "min.insync.replicas": min(2, max(1, replicas - 1))}
    missing = [
        NewTopic(
            name,
            1 if short == "dead-letters" else partitions,
            replicas,
            topic_configs={key: str(value) for key, value in (_CONFIGS[short] | shared).items()},
        )
        for short, name in names.items()
        if short not in counts
    ]
    for name, code, message in (await admin.create_topics(missing)).topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise ObsmemError(f"cannot create topic {name}: {message or for_code(code).__name__}")


async def _check_oldest_rows(settings: Settings, changelog: Topic) -> None:
    """Kafka does not say that partitions were added, but most sessions are then out of place."""
    batches = read_to_end(settings, changelog.name, dict.fromkeys(range(changelog.partitions), 0))
    checked = 0
    async with reaching(settings, 4 * CONNECT_SECONDS), aclosing(batches):
        while checked < _CHECKED_ROWS and (records := await anext(batches, None)):
            checked += len(records)
            for record in records:
                if record.value and (found := read_row(record.key, None)):
                    check_place(changelog, record.partition, found[0])


async def _check_settings(admin: Any, names: dict[str, str]) -> None:
    responses = await admin.describe_configs(
        [ConfigResource(ConfigResourceType.TOPIC, name) for name in names.values()]
    )
    found = {
        name: {entry[0]: entry[1] for entry in entries}
        for response in responses
        for code, _, _, name, entries in response.resources
        if not code
    }
    for short, name in names.items():
        if name not in found:
            raise ObsmemError(f"cannot read the settings of topic {name}; a worker needs DescribeConfigs")
        policy, wanted = found[name]["cleanup.policy"], _CONFIGS[short]["cleanup.policy"]
        if set(policy.split(",")) != set(wanted.split(",")):
            raise ObsmemError(f"topic {name} has cleanup.policy={policy}, which would lose data; set it to {wanted}")
        if short != "events" and int(found[name]["max.message.bytes"]) < RECORD_BYTES:
            raise ObsmemError(f"topic {name} needs max.message.bytes of at least {RECORD_BYTES}")
