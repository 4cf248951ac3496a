"""What the proxy must know of a provider's API."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

from obsmem.context import Context
from obsmem.integrations.tool import Tool
from obsmem_processors.providers.parts import Json


@dataclass(frozen=True, slots=True)
class ReplyCall:
    id: str
    name: str | None
    arguments: str | Json


class Relay(ABC):
    """Makes one stream for the client of the provider's streams, one for each round, without the hidden calls.

    An event that needs no change is returned as the same object, and goes on byte for byte.
    """

    def __init__(self, request: Json, hidden: str) -> None:
        self._request = request
        self._hidden = hidden
        self._round = 0
        self.is_done = False
        """Whether this round's stream has said `[DONE]`."""

    def begin(self) -> None:
        """Starts a round."""
        self._round += 1
        self.is_done = False

    @abstractmethod
    def take(self, event: Json) -> list[Json]:
        """What to send on now. The events that end a reply are held back."""

    @abstractmethod
    def reply(self) -> Json | None:
        """This round's reply as it would be unstreamed, or None if it has not ended well."""

    @abstractmethod
    def end(self, shown: Json) -> list[Json]:
        """The events that end the client's stream. `shown` is the last reply without its hidden calls."""

    def pause(self) -> list[Json]:
        """What is still to be sent of a round that another follows."""
        return []

    @abstractmethod
    def failure(self, error: Json) -> Json:
        """The event that ends a stream with an error."""


class Api(ABC):
    format: str
    provider: Literal["openai", "anthropic"]
    history = "messages"
    """The parameter that holds it."""
    relay: type[Relay]
    unsupported: dict[str, str]
    """Why each parameter is refused."""
    no_calls: Any = "none"
    """The `tool_choice` that forbids calls."""

    def refusal(self, request: Json) -> tuple[str, str] | None:
        """The parameter that the proxy cannot support, and why."""
        return next(((name, why) for name, why in self.unsupported.items() if request.get(name)), None)

    @abstractmethod
    def split(self, request: Json) -> tuple[list[Any], list[Any]]:
        """The system prompt, and the history after it."""

    @abstractmethod
    def definition(self, tool: Tool) -> Json: ...

    @abstractmethod
    def prompt(self, request: Json, system: list[Any], context: Context, note: bool) -> Json:
        """The parameters that put `context` in the history's place."""

    @abstractmethod
    def messages(self, request: Json, reply: Json) -> list[Json]:
        """A reply as it stands in a history."""

    @abstractmethod
    def calls(self, reply: Json) -> list[ReplyCall]:
        """All that waits for an answer."""

    @abstractmethod
    def shown(self, request: Json, reply: Json, hidden: str) -> Json:
        """The reply without any trace of the tool `hidden`."""

    def error(self, status: int, message: str, parameter: str | None = None) -> Json:
        """A body that the provider's SDK can read."""
        kind = "invalid_request_error" if status < 500 else "api_error"
        return {"error": {"message": f"obsmem: {message}", "type": kind, "param": parameter, "code": None}}

    def unreachable(self, error: Exception) -> Json:
        """The error's own text is left out: it may quote the request's address and headers."""
        return self.error(502, f"the provider at proxy_{self.provider}_url failed to answer ({type(error).__name__})")


def split_system(messages: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    system = list(takewhile(lambda message: message.get("role") in ("system", "developer"), messages))
    return system, list(messages[len(system) :])


def total(usages: Iterable[Any]) -> Any:
    """The sum of each count, however deep. Of other values, the last."""
    given = [each for each in usages if each is not None]
    if given and all(isinstance(each, dict) for each in given):
        return {key: total(each.get(key) for each in given) for usage in given for key in usage}
    if given and all(type(each) in (int, float) for each in given):
        return sum(given)
    return given[-1] if given else None
