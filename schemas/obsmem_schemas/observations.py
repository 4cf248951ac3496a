"""The log: observations, in blocks."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from obsmem_schemas.base import Record, Value
from obsmem_schemas.events import Time
from obsmem_schemas.findings import Span
from obsmem_schemas.subjects import State

Priority = Literal["high", "medium", "low"]
Actor = Literal["user", "assistant", "tool"]
Kind = Literal["instruction", "decision", "request", "statement", "plan", "action", "error", "alert", "output"]
Author = Literal["extractive", "model", "fallback", "references"]
Mark = Literal["guess", "conclusion", "correction", "change", "helped", "no_help", "small_talk", "note"]
"""The part that a line plays in an episode. `helped` and `no_help` tell how a `change` turned out."""

LASTING: tuple[Kind, ...] = ("instruction", "decision")
"""The kinds that outlast routine events of any age."""


class Period(Value):
    """A month, a year or any other run of days, with both ends included."""

    first: date
    last: date


class Observation(Value):
    """One fact, decision or action."""

    id: str = ""
    """Given when its block is made. Users strike and pin by it."""
    text: str
    kind: Kind
    actor: Actor
    priority: Priority
    time: Time
    """When it was first said."""
    until: Time | None = None
    """When it was last said, if it stands for repeats."""
    count: int = 1
    refers_to: date | None = None
    """The date that it speaks of, such as what "next Tuesday" meant."""
    period: Period | None = None
    """In place of `refers_to`, if it speaks of more than one day."""
    valid_until: Time | None = None
    """When an order or a note ends. After that it is history."""
    sources: tuple[int, ...]
    """The `seq` of the entries that it came from. Of more than 32, the first and the last 16."""
    source_ranges: tuple[tuple[int, int], ...] | None = None
    """All of those entries, as ranges with both ends included, if `sources` does not hold them all."""
    spans: tuple[Span, ...] = ()
    """Where its words stand in the originals."""
    thread: str | None = None
    source: str | None = None
    """The `source` of those entries, such as a document's name."""
    tool: str | None = None
    """The tool that was called, or whose output it came from."""
    arguments: str | None = None
    """Those of the call, in brief."""
    remark: str | None = None
    """How it relates to other lines, in obsmem's own words."""
    subject: str | None = None
    """What it reports the state of: the alerts of one name, or a look."""
    state: State | None = None
    supersedes: tuple[str, ...] = ()
    """The ids of earlier observations that this one makes out of date."""
    marks: tuple[Mark, ...] = ()
    rank: float = 0.5
    """From 0 to 1: what reflection shortens or drops first has the lowest."""

    @property
    def ranges(self) -> tuple[tuple[int, int], ...]:
        """Every entry that it came from."""
        return self.source_ranges or tuple((seq, seq) for seq in self.sources)


class Block(Record):
    """The observations from one job, rendered once and never changed."""

    id: str
    first: int
    last: int
    """It covers the entries from `first` to `last`, both included."""
    text: str
    """What the agent reads. Empty if the entries were all system messages."""
    tokens: int
    author: Author
    """`fallback` is extractive work done because the model failed; `references` names the entries and no more."""
    observations: tuple[Observation, ...]

    __slots__ = ("_json",)  # Unlike a field, a slot is not passed on to a changed copy.

    def to_json(self) -> bytes:
        """Encoded once, since every later version of the log holds it again."""
        if (encoded := getattr(self, "_json", None)) is None:
            object.__setattr__(self, "_json", encoded := super().to_json())
        return encoded


def blocks_json(blocks: Iterable[Block]) -> bytes:
    return b"[%b]" % b",".join(block.to_json() for block in blocks)
