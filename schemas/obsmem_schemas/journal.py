"""The records of the `journal` topic, which is a session's only input."""

from typing import Annotated, Literal

from pydantic import Field

from obsmem_schemas.base import Record
from obsmem_schemas.entries import Entry
from obsmem_schemas.erasure import Scrubbed, Traced
from obsmem_schemas.events import Command, Time
from obsmem_schemas.jobs import Observed, Reflected, Swept
from obsmem_schemas.thresholds import Thresholds


class Arrival(Record):
    """What intake made of one record from a producer."""

    type: Literal["arrival"] = "arrival"
    session: str
    time: Time
    origin: str
    """The `topic:partition` that it came from."""
    offset: int
    """Its position there, which goes on rising if the topic is created again."""
    thresholds: Thresholds
    """Settings travel in the journal, so that a replay cuts where the first run did."""
    without_model: bool | None = None
    """True if the process that took it in has no model set."""
    entry: Entry | None = None
    command: Command | None = None
    """With neither an entry nor a command the record was rejected, and only moves the mark."""


class Tick(Record):
    """Tells a quiet session the time."""

    type: Literal["tick"] = "tick"
    session: str
    time: Time


JournalRecord = Annotated[
    Arrival | Tick | Observed | Reflected | Swept | Traced | Scrubbed, Field(discriminator="type")
]
