"""The errors that users see."""

from pydantic import ValidationError


class ObsmemError(Exception):
    """Its message names the cause in plain words."""


class InvalidEvent(ObsmemError, ValueError):
    """An event was refused."""


class EventTooLarge(InvalidEvent):
    """An event was refused for its size."""


class UnreadableFile(InvalidEvent):
    """A file was refused: it is a scan, encrypted, damaged, too large, or in another format."""


class InvalidRequest(ObsmemError, ValueError):
    """A setting or an argument was refused."""


class Conflict(InvalidRequest):
    """An import was refused, since a session of the same name exists."""


class NotFound(ObsmemError, LookupError):
    """There is no such entry, page or observation."""


class Forbidden(ObsmemError):
    """The token does not allow this."""


class Unavailable(ObsmemError):
    """The broker, the archive, the server or a worker did not answer. Trying again may help."""


class Timeout(Unavailable, TimeoutError):
    """What was sent is stored, but was not processed in time."""


def explain(error: ValidationError) -> str:
    """One line, without the input: it may be huge, or secret."""
    causes = []
    for each in error.errors(include_input=False, include_url=False)[:3]:
        field = ".".join(str(part) for part in each["loc"])[:100]
        cause = "is missing" if each["type"] == "missing" else each["msg"].removeprefix("Value error, ")
        causes.append(f"{field}: {cause[0].lower()}{cause[1:]}" if field else cause)
    return "; ".join(causes)
