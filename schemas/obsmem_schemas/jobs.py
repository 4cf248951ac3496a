"""Work that a session hands out, and the results that come back through the journal."""

from typing import Annotated, Literal

from pydantic import Field

from obsmem_schemas.base import Record, Value
from obsmem_schemas.documents import Card
from obsmem_schemas.entries import Entry
from obsmem_schemas.erasure import Scrubbed, ScrubJob, Traced, TraceJob
from obsmem_schemas.events import Time
from obsmem_schemas.fields import Extracted
from obsmem_schemas.observations import Block, Observation, blocks_json
from obsmem_schemas.subjects import Alert, OpenSubject, Reading


class Erasure(Value):
    """How far a `forget` reached. What came later is not its business."""

    through: int
    generation: int
    marks: dict[str, int]


class ObserverJob(Record):
    type: Literal["observe"] = "observe"
    session: str
    time: Time
    """When the session cut it."""
    generation: int | None = None
    """The log's at that time."""
    entries: Annotated[tuple[Entry, ...], Field(min_length=1)]
    """A run without gaps, so it may hold system messages, which are never observed."""
    held: tuple[int, ...] = ()
    """Entries that stay raw in the context once this job is applied."""
    max_tokens: int
    """The most that its block may take."""
    recent: str = ""
    """Unused. Stored jobs may hold the end of the log here."""
    related: tuple[Observation, ...] = ()
    """The observations of the log that bear on the entries, for a model to read."""
    state: tuple[OpenSubject, ...] = ()
    """The newest of what was open when the job was cut, for a model to read."""
    use_model: bool = True
    """False once the session is over its hourly model budget."""

    @property
    def first(self) -> int:
        return self.entries[0].seq

    @property
    def last(self) -> int:
        return self.entries[-1].seq

    @property
    def id(self) -> str:
        return f"{self.first}-{self.last}"


class ReflectorJob(Record):
    type: Literal["reflect"] = "reflect"
    session: str
    time: Time
    id: str
    generation: int
    """The generation that it replaces."""
    blocks: Annotated[tuple[Block, ...], Field(min_length=1)]
    pinned: tuple[str, ...] = ()
    """Ids of observations that must come through unchanged."""
    max_tokens: int
    use_model: bool = True

    def to_json(self) -> bytes:
        return self._to_json_with("blocks", blocks_json(self.blocks))


class SweepJob(Record):
    """Deletes from the archive what an erasure covers."""

    type: Literal["sweep"] = "sweep"
    session: str
    time: Time
    erasure: Erasure


Job = Annotated[ObserverJob | ReflectorJob | SweepJob | TraceJob | ScrubJob, Field(discriminator="type")]


class ModelUse(Value):
    """What a job asked of a model."""

    input_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that the provider had cached."""
    output_tokens: int = 0
    rejected_replies: int = 0
    dropped_observations: int = 0
    dropped_edits: int = 0
    dropped_fields: int = 0
    evicted_observations: int = 0
    """Sound observations for which the block had no room."""
    error: str | None = None
    """Why the model's work could not be used, in plain words and without users' content."""


class Observed(Record):
    type: Literal["observed"] = "observed"
    session: str
    time: Time
    generation: int | None = None
    """Its job's."""
    block: Block
    tail_tokens: int
    """What the job's entries took in the tail."""
    held: tuple[int, ...] = ()
    task: str | None = None
    """What the agent was working on, if a model said."""
    fields: tuple[Extracted, ...] = ()
    cards: tuple[Card, ...] = ()
    """One for each document among the job's entries."""
    alerts: tuple[Alert, ...] = ()
    readings: tuple[Reading, ...] = ()
    """These two tell how things stand, whatever the block had room for."""
    withdrawn: tuple[int, ...] = ()
    """Entries of earlier jobs that no longer count."""
    model: ModelUse | None = None

    def to_json(self) -> bytes:
        return self._to_json_with("block", self.block.to_json())


class Reflected(Record):
    type: Literal["reflected"] = "reflected"
    session: str
    time: Time
    job: str
    generation: int
    block: Block
    model: ModelUse | None = None


class Swept(Record):
    type: Literal["swept"] = "swept"
    session: str
    time: Time
    generation: int


Result = Observed | Reflected | Swept | Traced | Scrubbed
