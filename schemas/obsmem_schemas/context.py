"""The records of the `context` topic, and what a reader makes of them."""

from typing import Annotated, Literal

from pydantic import Field

from obsmem_schemas.base import Record, Value
from obsmem_schemas.documents import Card
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Time
from obsmem_schemas.fields import Extracted
from obsmem_schemas.observations import Block, blocks_json
from obsmem_schemas.subjects import OpenSubject, Subjects


class Moment(Value):
    """The sizes just after the log changed."""

    time: Time
    cause: Literal["observation", "reflection"]
    tail_tokens: int
    log_tokens: int
    replaced_tokens: int
    """What the new block replaced: tail for an observation, log for a reflection."""


class Imported(Value):
    """The import that has reserved a session's name, or has filled the session."""

    id: str
    finished: bool = False


class Log(Record):
    """The `memory` record. The one with the highest version is the whole log."""

    type: Literal["memory"] = "memory"
    session: str
    version: int = 0
    generation: int = 0
    observed_through: int = 0
    changed_at: int = 0
    """The newest entry when this version was made. Reasoning signed before then is bound to an older prefix."""
    system: Entry | None = None
    """The newest system message that stands."""
    systems: tuple[Entry, ...] = ()
    """The older ones."""
    thread_systems: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    """The `seq` of those that each thread has, in order. The thread "" is the session, and 0 stands for all of its."""
    blocks: tuple[Block, ...] = ()
    held: tuple[int, ...] = ()
    """Observed entries that stay raw: an unfinished turn's request, and calls that await results."""
    pinned: tuple[str, ...] = ()
    task: str | None = None
    history: tuple[Moment, ...] = ()
    fields: tuple[Extracted, ...] = ()
    """The latest value of each field that extractors declare."""
    struck: tuple[tuple[int, int], ...] = ()
    """The first and last source of each of the latest 1,000 struck observations, so that search hides them."""
    erased: tuple[tuple[int, int], ...] = ()
    """The entries that `erase` has taken, as ranges with both ends included."""
    erased_lines: tuple[str, ...] = ()
    """The ids of the latest 5,000 observations that were erased for quoting such an entry without citing it."""
    erased_states: tuple[int, ...] = ()
    """The latest 5,000 entries whose states were erased for the same reason."""
    blanks: tuple[Entry, ...] = ()
    """What stands for the erased entries of the tail. Each overrides any other record of its entry."""
    imported: Imported | None = None
    subjects: Subjects = Subjects()
    """The session's own table, from which `state` is made."""
    state: tuple[OpenSubject, ...] = ()
    """What is open as of `observed_through`. An order stays until a later block, so check its `valid_until`."""

    def to_json(self) -> bytes:
        return self._to_json_with("blocks", blocks_json(self.blocks))


class Entries(Record):
    """A run of tail entries. Runs may repeat, so readers go by `seq`."""

    type: Literal["entries"] = "entries"
    session: str
    entries: tuple[Entry, ...]


class Minute(Value):
    minute: int
    """Minutes since 1970, UTC."""
    raw_tokens: int = 0
    context_tokens: int = 0
    model_tokens: int = 0


class Usage(Record):
    """A session's counts, written after the entries and the log that they describe."""

    type: Literal["usage"] = "usage"
    session: str
    version: int = -1
    """The position in the journal of the last record applied."""
    active_at: Time | None = None
    """When the last entry arrived."""
    events: int = 0
    documents: int = 0
    raw_tokens: int = 0
    tail_tokens: int = 0
    observation_tokens: int = 0
    system_tokens: int = 0
    generation: int = 0
    first_generation: int = 0
    """Those before it were forgotten. An import may use entries' numbers again, but never a generation's."""
    pending_jobs: int = 0
    last_seq: int = 0
    observed_through: int = 0
    repeats: int = 0
    ignored_alerts: int = 0
    dead_letters: int = 0
    erasures_asked: int = 0
    erasures_done: int = 0
    """An `erase` is done once the archive is clean, or if it found nothing, or failed."""
    failed_erasures: int = 0
    erased_entries: int = 0
    model_tokens: int = 0
    model_input_tokens: int = 0
    model_cached_tokens: int = 0
    model_output_tokens: int = 0
    rejected_replies: int = 0
    dropped_observations: int = 0
    dropped_edits: int = 0
    dropped_fields: int = 0
    evicted_observations: int = 0
    fallbacks: int = 0
    model_error: str | None = None
    """Why the latest job could not use the model."""
    minutes: tuple[Minute, ...] = ()
    """The last hour, in which only active minutes stand."""
    marks: dict[str, int] = Field(default_factory=dict)
    """The highest position taken from each `topic:partition`: the offset, plus 10**13 for each epoch."""


ContextRecord = Annotated[Log | Entries | Card | Usage, Field(discriminator="type")]


class Snapshot(Value):
    """One session as a reader has it."""

    log: Log
    tail: tuple[Entry, ...]
    """The held entries, then those not yet observed. Of every thread, and with system messages."""
    usage: Usage
