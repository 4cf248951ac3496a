"""What the HTTP API's server and its client agree on."""

from typing import Literal

from pydantic import ConfigDict

from obsmem_schemas.base import Value
from obsmem_schemas.errors import (
    Conflict,
    EventTooLarge,
    Forbidden,
    InvalidEvent,
    InvalidRequest,
    NotFound,
    ObsmemError,
    Timeout,
    Unavailable,
    UnreadableFile,
)


class Overloaded(Unavailable):
    """The server did nothing with the request, so it is safe to send again."""


class RateLimited(Overloaded):
    """The token has used up its requests for now."""

    def __init__(self, message: str, retry_seconds: int = 1) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds


class Unauthorized(ObsmemError):
    """The request has no token or signature that the server knows."""


class SlowRequest(Unavailable):
    """The server stopped waiting for the request's body, and stored none of it."""


ERRORS: dict[str, tuple[int, type[ObsmemError]]] = {
    "too_large": (413, EventTooLarge),
    "unreadable_file": (422, UnreadableFile),
    "invalid_event": (422, InvalidEvent),
    "conflict": (409, Conflict),
    "invalid_request": (422, InvalidRequest),
    "unauthorized": (401, Unauthorized),
    "forbidden": (403, Forbidden),
    "not_found": (404, NotFound),
    "rate_limited": (429, RateLimited),
    "overloaded": (503, Overloaded),
    "slow_request": (408, SlowRequest),
    "timeout": (504, Timeout),
    "unavailable": (503, Unavailable),
}
"""By the name that they travel under. A class comes before its bases."""


class Problem(Value):
    """The body of every error."""

    error: str
    """Its kind, for programs."""
    message: str
    """Its cause, for people."""


class NewNote(Value):
    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a body that is built late.

    text: str
    replaces: str | None = None
    """An observation's id, or an entry such as `#12`."""
    until: str | None = None
    """ISO 8601, or a duration such as `2h`."""
    by: Literal["user", "assistant"] = "user"
    """Only a user's note has a user's authority."""


class Accepted(Value):
    accepted: int
    """How many events are durable. Repeats among them are dropped later, by `id`."""
