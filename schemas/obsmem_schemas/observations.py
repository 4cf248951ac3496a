"""The log: observations, in blocks."""

from datetime import date
from typing import Literal

from obsmem_schemas.base import Record, Value
from obsmem_schemas.events import Time

Priority = Literal["high", "medium", "low"]
Actor = Literal["user", "assistant", "tool"]
Kind = Literal["instruction", "decision", "request", "statement", "plan", "action", "error", "alert", "output"]
Author = Literal["extractive", "model", "fallback", "references"]

LASTING: tuple[Kind, ...] = ("instruction", "decision")
"""The kinds that outlast routine events of any age."""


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
    sources: tuple[int, ...]
    """The `seq` of the entries that it came from."""
    source: str | None = None
    """The `source` of those entries, such as a document's name."""
    tool: str | None = None
    """The tool that was called, or whose output it came from."""
    subject: str | None = None
    """What it reports the state of, such as one alert. Reflection merges observations that share it."""
    rank: float = 0.5
    """From 0 to 1: what reflection shortens or drops first has the lowest."""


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
