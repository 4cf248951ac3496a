"""Questions to the brokers about topics and groups."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Self, TypeVar

from aiokafka import TopicPartition
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import (
    GroupCoordinatorNotAvailableError,
    KafkaError,
    KafkaTimeoutError,
    TopicAuthorizationFailedError,
)

from obsmem_schemas.errors import ObsmemError
from obsmem_streams.kafka.clients import new_admin, new_consumer
from obsmem_streams.kafka.connection import reaching
from obsmem_streams.kafka.metadata import DescribeTopics
from obsmem_streams.settings import Settings

_RETRY_SECONDS = 0.1
_Answer = TypeVar("_Answer")
_PASSING = (KafkaTimeoutError, GroupCoordinatorNotAvailableError)


@dataclass(frozen=True)
class Described:
    id: str | None
    """A topic that is deleted and created again has another."""
    partitions: int
    replicas: int
    in_sync: int
    """The replicas in sync, of the partition that has fewest. None are if it has no leader."""


@dataclass(frozen=True)
class Layout:
    cluster_id: str
    brokers: int
    """Those that are up."""
    topics: dict[str, Described]


class Cluster:
    """Each question waits out an outage, so a caller that cannot wait sets a timeout."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.admin = new_admin(settings)
        self._consumer = new_consumer(settings)

    async def __aenter__(self) -> Self:
        try:
            async with reaching(self._settings):
                await self.admin.start()
                await self._consumer.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._consumer.stop()
        await self.admin.close()

    async def describe(self, names: Iterable[str]) -> Layout:
        """Topics that do not exist are left out."""
        request = DescribeTopics(list(names))
        answer = (await _patiently(lambda: self.admin._send_request(request))).to_object()
        topics = {}
        for topic in answer["topics"]:
            if topic["error_code"] == TopicAuthorizationFailedError.errno:
                raise ObsmemError(f"this login may not use topic {topic['topic']}; see the ACLs in docs/operations.md")
            if partitions := topic["partitions"]:
                replicas = min(len(each["replicas"]) for each in partitions)
                in_sync = min(len(each["isr"]) if each["leader"] >= 0 else 0 for each in partitions)
                topics[topic["topic"]] = Described(topic.get("id"), len(partitions), replicas, in_sync)
        return Layout(answer["cluster_id"], len(answer["brokers"]), topics)

    async def configs(self, names: Iterable[str]) -> dict[str, dict[str, str]]:
        """Topics whose settings may not be read are left out."""
        resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
        return {
            name: {entry[0]: entry[1] for entry in entries}
            for response in await _patiently(lambda: self.admin.describe_configs(resources))
            for code, _, _, name, entries in response.resources
            if not code
        }

    async def firsts(self, places: list[TopicPartition]) -> dict[TopicPartition, int]:
        return dict(await _patiently(lambda: self._consumer.beginning_offsets(places)))

    async def ends(self, places: list[TopicPartition]) -> dict[TopicPartition, int]:
        """Every acknowledged record is before these offsets."""
        leader_of = self._consumer._client.cluster.leader_for_partition
        while True:
            asked = {place: leader_of(place) for place in places}
            ends = dict(await _patiently(lambda: self._consumer.end_offsets(places)))
            # A frozen broker wakes believing that it still leads, and answers with the ends that it last knew.
            if all(leader in (None, leader_of(place)) for place, leader in asked.items()):
                return ends

    async def committed(self, group: str, places: list[TopicPartition]) -> dict[TopicPartition, tuple[int, str]]:
        """Each offset, or -1, with the note that was committed beside it."""
        # aiokafka gives nothing, and no error, while the group's coordinator is moving.
        while not (found := await _patiently(lambda: self.admin.list_consumer_group_offsets(group, partitions=places))):
            await asyncio.sleep(_RETRY_SECONDS)
        return dict(found)

    async def members(self, group: str) -> int:
        [response] = await _patiently(lambda: self.admin.describe_consumer_groups([group]))
        return len(response.to_object()["groups"][0]["members"])


async def _patiently(ask: Callable[[], Awaitable[_Answer]]) -> _Answer:
    while True:
        try:
            return await ask()
        except KafkaError as error:
            if not (error.retriable or isinstance(error, _PASSING)):
                raise
        await asyncio.sleep(_RETRY_SECONDS)
