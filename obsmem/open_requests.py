"""Remembers which context each thread's model was last given, so that its reply can say what it saw."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

from obsmem_processors.rendering.thinking import signed_thinking
from obsmem_schemas.events import Event, Saw

_MOST_THREADS = 10_000


class OpenRequests:
    def __init__(self) -> None:
        self._open: OrderedDict[tuple[str, str | None], Saw] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, session: str, thread: str | None, saw: Saw) -> None:
        """Notes a request. If the thread has another open, it is unknown which of them the next reply answers."""
        with self._lock:
            earlier = self._open.setdefault((session, thread), saw)
            if earlier.prefix != saw.prefix:
                self._open[session, thread] = Saw()
            if len(self._open) > _MOST_THREADS:
                self._open.popitem(last=False)

    def answered(self, events: Sequence[Event], saw: Saw | None) -> list[Event]:
        """`events`, of which the first says what it saw if they are a reply with signed thinking."""
        first, *rest = events
        if not any(map(_is_reply, events)):
            return [first, *rest]
        with self._lock:
            remembered = self._open.pop((first.session, first.thread), None)
        is_signed = any(any(signed_thinking(event.native)) for event in events)
        if is_signed and _is_reply(first) and not first.saw:
            first = first.model_copy(update={"saw": saw or remembered})
        return [first, *rest]


def _is_reply(event: Event) -> bool:
    """A reply may open with the result of a tool that the provider ran."""
    envelope = event.native and event.native.value
    return event.role == "assistant" or (isinstance(envelope, dict) and "block" in envelope)
