"""Numbers the epochs of each topic.

A topic that is deleted and created again keeps its name, but gets a new id, and its offsets restart. The `epochs` topic
gives each id a number, from 0. See `Topic.position` for how marks use it.
"""

from collections import defaultdict
from contextlib import suppress

from pydantic import ValidationError

from obsmem_schemas.epochs import Epoch
from obsmem_streams.kafka.clients import read_to_end
from obsmem_streams.kafka.publisher import Outgoing
from obsmem_streams.kafka.topics import Topic
from obsmem_streams.settings import Settings


class Epochs:
    def __init__(self) -> None:
        self._numbers: dict[str, dict[str, int]] = defaultdict(dict)

    @classmethod
    async def read(cls, settings: Settings, name: str) -> "Epochs":
        epochs = cls()
        async for records in read_to_end(settings, name, {0: 0}):
            for record in records:
                with suppress(ValidationError):
                    epoch = Epoch.model_validate_json(record.value or b"")
                    epochs._numbers[epoch.topic][epoch.id] = epoch.number
        return epochs

    def number(self, name: str, topic_id: str | None) -> int:
        """The epoch of a topic's id. One that no worker has recorded yet gets the next number."""
        known = self._numbers[name]
        return known.get(topic_id or "", max(known.values(), default=-1) + 1)

    def has(self, name: str, topic_id: str | None) -> bool:
        return (topic_id or "") in self._numbers[name]


def to_epochs(epochs: Topic, topic: Topic) -> Outgoing:
    epoch = Epoch(topic=topic.name, id=topic.id or "", number=topic.epoch)
    return Outgoing(epochs.name, 0, f"{epoch.topic}/{epoch.id}".encode(), epoch.to_json())
