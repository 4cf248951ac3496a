"""The things whose state a session follows: alerts, looks and orders."""

from typing import Literal

from obsmem_schemas.base import Value
from obsmem_schemas.events import Time


class State(Value):
    """How an observation's subject stood."""

    open: bool
    """An alert was firing, or a look showed trouble."""


class OpenSubject(Value):
    """An alert that is firing, a look that last showed trouble, or an order in force."""

    kind: Literal["alert", "look", "order"]
    subject: str
    text: str
    since: Time
    """When the alert started, the trouble was first seen, or the order was given."""
    time: Time
    """When it was last reported."""
    entry: int
    """The entry that last reported it."""
    observation: str | None = None
    """The id of the observation that last reported it. None while that entry is in the tail."""
    valid_until: Time | None = None
