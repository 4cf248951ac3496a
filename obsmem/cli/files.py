"""Reads the events in the files that a command is given."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from obsmem.cli.output import complain, say
from obsmem.cli.text_input import DEFAULT_ENCODING, STANDARD_INPUT, TextInput, Unreadable, open_text
from obsmem.commands import checked
from obsmem.transcripts import holds_events, read_events
from obsmem_processors.intake.parse import parse_event
from obsmem_schemas.errors import InvalidEvent
from obsmem_schemas.events import Event
from obsmem_schemas.limits import NAME_CHARS

_NO_SESSION = "session: is missing"
_GLANCE_CHARS = 1 << 16


class EventFiles:
    """Says what is wrong with each line or file that it cannot take, and goes on.

    With `outputs`, a file that holds no events is one tool output. With `tool`, every input is.
    """

    def __init__(
        self,
        names: Sequence[str],
        session: str | None,
        max_event_bytes: int,
        *,
        encoding: str = DEFAULT_ENCODING,
        outputs: bool = False,
        tool: str | None = None,
    ) -> None:
        self._names = names
        self._session = session
        self._max_event_bytes = max_event_bytes
        self._encoding = encoding
        self._outputs = outputs
        self._tool = tool
        self.refused = 0

    def read(self, before_waiting: Callable[[], None] = lambda: None) -> Iterator[tuple[Event, int]]:
        """Each event with its size in bytes. `before_waiting` runs before each read that a pipe could hold up."""
        for name in self._names:
            path = None if name == STANDARD_INPUT else Path(name[:-3] if name.lower().endswith(".gz") else name)
            try:
                with open_text(name, self._encoding, self._max_event_bytes, before_waiting) as text:
                    is_output = self._tool or (self._outputs and path and text.is_file and self._has_no_events(text))
                    yield from self._output(text, path) if is_output else self._events(text, path)
            except Unreadable as error:
                self._refuse(str(error))

    def _has_no_events(self, text: TextInput) -> bool:
        return not any(holds_events(text.preview(chars)) for chars in (_GLANCE_CHARS, self._max_event_bytes))

    def _output(self, text: TextInput, path: Path | None) -> Iterator[tuple[Event, int]]:
        if not (session := self._session or (path and path.stem[:NAME_CHARS])):
            raise Unreadable(f"{text.name} has no name for its session: give --session")
        source = path and path.name[:NAME_CHARS]
        event = checked(Event, session=session, role="tool", tool=self._tool, source=source, content=text.whole())
        if (size_bytes := len(event.to_json())) > self._max_event_bytes:
            raise Unreadable(f"{text.name} is too large as an event: max_event_bytes is {self._max_event_bytes:,}")
        if not self._tool:
            say(f"{text.name} holds no events, so it is sent as one tool output.")
        yield event, size_bytes

    def _events(self, text: TextInput, path: Path | None) -> Iterator[tuple[Event, int]]:
        lines = (line.encode(errors="replace") for line in text)
        for place, raw in read_events(lines, self._session, transcript_session=path.stem if path else None):
            if isinstance(raw, ValueError):
                self._refuse(f"{text.name}, {place}: {raw}")
                continue
            try:
                event = parse_event(raw, self._max_event_bytes)
            except InvalidEvent as error:
                cause = str(error).replace(_NO_SESSION, f"{_NO_SESSION} (--session gives one)")
                self._refuse(f"{text.name}, {place}: {cause}")
            else:
                yield event, len(raw)

    def _refuse(self, cause: str) -> None:
        self.refused += 1
        complain(cause)
