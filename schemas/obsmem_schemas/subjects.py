"""The things whose state a session follows: alerts, looks and orders.

A look is a tool with its arguments, less those that only name a time. Each of its outputs is a reading.
"""

from typing import Literal

from obsmem_schemas.base import Value
from obsmem_schemas.events import Time


class Varying(Value):
    """What stood in one place of several lines that are otherwise alike."""

    values: tuple[str, ...]
    """The latest comes last."""
    more: bool = False
    """There were others too."""
    ends: tuple[str, str] | None = None
    """The least and the greatest, if all were numbers."""


class State(Value):
    """What one line says of its subject."""

    open: bool
    """An alert was firing, or the line shows trouble."""
    entry: int = 0
    """The latest entry that said so."""
    name: str | None = None
    """The name that its alerts share."""
    pattern: str | None = None
    """Equal for a look's lines that say the same kind of thing."""
    whole: bool = False
    """The line is a whole output, and its count is of outputs. Otherwise it is a finding, and counts records."""
    since: float | None = None
    until: float | None = None
    """The times of the records that it counts, as `Finding` has them."""
    records: int | None = None
    """How many its reading had, if the line counts only those that were new."""
    latest: str | None = None
    """If it stands for lines that differ, the latest of them."""
    varying: dict[int, Varying] | None = None
    """And how they differ, by the place in `latest`."""


class Alert(Value):
    """One report of an alert or, in a session's table, its latest state."""

    key: str
    name: str
    labels: dict[str, str]
    summary: str
    level: Literal["urgent", "usual", "minor"]
    firing: bool
    starts_at: Time | None = None
    """As its sender gave it."""
    since: Time
    """When it last began to fire."""
    ended: Time | None = None
    firings: int = 1
    time: Time
    entry: int


class Reading(Value):
    """One output of a look or, in a session's table, its latest."""

    subject: str
    tool: str | None = None
    source: str | None = None
    arguments: str | None = None
    """None if no call is known. The tool's outputs may then be about different things."""
    entry: int
    time: Time
    trouble: bool
    since: Time
    """When the trouble began, or ended."""
    summary: str
    """Its best finding."""
    patterns: tuple[str, ...]
    fields: dict[str, dict[str, str]]
    """Its values by owner and name, from which a later reading's changes are told."""


class Subjects(Value):
    """A session's bounded table of latest states, least recent first."""

    alerts: tuple[Alert, ...] = ()
    untracked_alerts: int = 0
    """How many that fire had no room."""
    looks: tuple[Reading, ...] = ()


class OpenSubject(Value):
    """An alert that is firing, a look that last showed trouble, or an order in force."""

    kind: Literal["alert", "look", "order"]
    subject: str
    name: str
    """The alert with its labels, the tool with its arguments, or who gave the order."""
    text: str
    since: Time
    """When the alert started, the trouble was first seen, or the order was given."""
    time: Time
    """When it was last reported."""
    entry: int
    """The entry that last reported it."""
    observation: str | None = None
    """The id of the log's latest line about it, if it has one."""
    valid_until: Time | None = None
