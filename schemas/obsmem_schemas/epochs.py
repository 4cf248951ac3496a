"""The records of the `epochs` topic."""

from obsmem_schemas.base import Record

EPOCH_POSITIONS = 10**13
"""A record's position is its offset, plus this for each time that its topic has been created again."""


class Epoch(Record):
    """One life of a topic, from its creation to its deletion."""

    topic: str
    id: str
    """Kafka's id of the topic, in hexadecimal. Empty on a broker that gives none."""
    number: int
    """From 0, in order of creation."""
