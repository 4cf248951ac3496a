"""Version 10 of Kafka's Metadata request, the first to give each topic's id. aiokafka stops at version 5."""

from io import BytesIO
from typing import Any

from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.metadata import MetadataRequest_v5
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Schema, TaggedFields

_TEXT, _NUMBERS, _TAGS = CompactString("utf-8"), CompactArray(Int32), ("tags", TaggedFields)


class _TopicId:
    """Sixteen bytes, which are zeros if there is none."""

    @staticmethod
    def encode(_: None) -> bytes:
        return bytes(16)

    @staticmethod
    def decode(data: BytesIO) -> str | None:
        return raw.hex() if any(raw := data.read(16)) else None


class _Response(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    _PARTITIONS = CompactArray(
        ("error_code", Int16),
        ("partition", Int32),
        ("leader", Int32),
        ("leader_epoch", Int32),
        ("replicas", _NUMBERS),
        ("isr", _NUMBERS),
        ("offline_replicas", _NUMBERS),
        _TAGS,
    )
    _TOPICS = CompactArray(
        ("error_code", Int16),
        ("topic", _TEXT),
        ("id", _TopicId),
        ("is_internal", Boolean),
        ("partitions", _PARTITIONS),
        ("operations", Int32),
        _TAGS,
    )
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("brokers", CompactArray(("node_id", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _TAGS)),
        ("cluster_id", _TEXT),
        ("controller_id", Int32),
        ("topics", _TOPICS),
        ("operations", Int32),
        _TAGS,
    )


class _Request(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, FLEXIBLE_VERSION, RESPONSE_TYPE = 3, 10, True, _Response
    SCHEMA = Schema(
        ("topics", CompactArray(("id", _TopicId), ("topic", _TEXT), _TAGS)),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_operations", Boolean),
        ("include_topic_operations", Boolean),
        _TAGS,
    )


class DescribeTopics(Request[MetadataRequest_v5 | _Request]):  # type: ignore[misc]
    """A request that never makes a broker create a topic. A broker older than Kafka 2.8 gives no ids."""

    API_KEY = 3

    def __init__(self, names: list[str]) -> None:
        self._names = names

    def build(self, request_struct_class: Any) -> Any:
        if request_struct_class is _Request:
            return _Request([(None, name, {}) for name in self._names], False, False, False, {})
        return request_struct_class(self._names, False)
