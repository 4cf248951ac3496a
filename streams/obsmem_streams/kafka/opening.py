"""Finds the topics, and creates those that are missing."""

import asyncio
from typing import Any

from aiokafka.admin import NewTopic
from aiokafka.errors import (
    InvalidConfigurationError,
    InvalidReplicationFactorError,
    InvalidRequestError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    for_code,
)

from obsmem_schemas.errors import ObsmemError
from obsmem_schemas.limits import RECORD_BYTES
from obsmem_streams.kafka.checks import partition_faults, refuse
from obsmem_streams.kafka.cluster import Cluster, Layout
from obsmem_streams.kafka.connection import CONNECT_SECONDS, reaching
from obsmem_streams.kafka.epochs import Epochs
from obsmem_streams.kafka.topics import CO_PARTITIONED, CONFIGS, SAFE_REPLICAS, UNPARTITIONED, Topic, Topics, names_of
from obsmem_streams.logger import logger
from obsmem_streams.settings import Settings

_NEEDED_OPTIONS = ("cleanup.policy", "max.message.bytes")
_REFUSED_OPTION = (InvalidConfigurationError.errno, InvalidRequestError.errno, PolicyViolationError.errno)


async def open_topics(settings: Settings, cluster: Cluster, *, with_plain: bool = False) -> Topics:
    names = names_of(settings)
    plain = [settings.plain_topic] if with_plain and settings.plain_topic else []
    async with reaching(settings, 2 * CONNECT_SECONDS):
        layout = await cluster.describe([*names.values(), *plain])
        if missing := [short for short, name in names.items() if name not in layout.topics]:
            await _create(cluster.admin, settings, layout, missing)
        while not layout.topics.keys() >= set(names.values()):
            await asyncio.sleep(0.05)
            layout = await cluster.describe([*names.values(), *plain])
        refuse(partition_faults(names, layout))
        if plain and plain[0] not in layout.topics:
            raise ObsmemError(f"plain_topic {plain[0]} does not exist")
        epochs = await Epochs.read(settings, names["epochs"])
    found = {
        name: Topic(name, each.partitions, each.id, epochs.number(name, each.id), epochs.has(name, each.id))
        for name, each in layout.topics.items()
    }
    return Topics(
        deployment=f"{settings.topic_prefix}{layout.cluster_id}",
        plain=found[plain[0]] if plain else None,
        **{short.replace("-", "_"): found[name] for short, name in names.items()},
    )


async def _create(admin: Any, settings: Settings, layout: Layout, missing: list[str]) -> None:
    names = names_of(settings)
    siblings = (layout.topics[names[short]].partitions for short in CO_PARTITIONED if short not in missing)
    partitions = next(siblings, settings.partitions)
    replicas = settings.replicas or await _most_replicas(admin, names[missing[0]], layout.brokers)
    shared = {"max.message.bytes": RECORD_BYTES, "min.insync.replicas": min(2, max(1, replicas - 1))}
    topics = {
        names[short]: NewTopic(
            names[short],
            1 if short in UNPARTITIONED else partitions,
            replicas,
            topic_configs={key: str(value) for key, value in (CONFIGS[short] | shared).items()},
        )
        for short in missing
    }
    for name, code, message in (await admin.create_topics(list(topics.values()))).topic_errors:
        if code in _REFUSED_OPTION:
            [(_, code, message)] = (await admin.create_topics([await _accepted(admin, topics[name])])).topic_errors
        if code not in (0, TopicAlreadyExistsError.errno):
            raise ObsmemError(f"cannot create topic {name}: {message or for_code(code).__name__}")


async def _most_replicas(admin: Any, name: str, brokers_up: int) -> int:
    """Finds by trial how many replicas Kafka allows, since it counts brokers that are down and unlisted."""
    for replicas in range(SAFE_REPLICAS, brokers_up, -1):
        if await _would_refuse(admin, NewTopic(name, 1, replicas)) != InvalidReplicationFactorError.errno:
            return replicas
    return min(SAFE_REPLICAS, brokers_up)


async def _accepted(admin: Any, topic: NewTopic) -> NewTopic:
    """The topic without the tuning options that the broker refuses.

    Errors differ by service, so each is tried alone.
    """

    def with_options(*keys: str) -> NewTopic:
        options = {key: topic.topic_configs[key] for key in (*_NEEDED_OPTIONS, *keys)}
        return NewTopic(topic.name, topic.num_partitions, topic.replication_factor, topic_configs=options)

    tuning = [key for key in topic.topic_configs if key not in _NEEDED_OPTIONS]
    kept = [key for key in tuning if await _would_refuse(admin, with_options(key)) not in _REFUSED_OPTION]
    if kept and kept != tuning:
        logger().warning("the broker refused tuning options", topic=topic.name, options=sorted({*tuning} - {*kept}))
    return with_options(*kept)


async def _would_refuse(admin: Any, topic: NewTopic) -> int:
    """The error's code, or 0."""
    [(_, code, _)] = (await admin.create_topics([topic], validate_only=True)).topic_errors
    return int(code)
