"""Reads the events in the files that a command is given."""

import codecs
import io
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from obsmem.cli.output import complain
from obsmem.transcripts import read_events
from obsmem_processors.intake.parse import parse_event
from obsmem_schemas.errors import InvalidEvent
from obsmem_schemas.events import Event

STANDARD_INPUT = "-"
_NO_SESSION = "session: is missing"


class EventFiles:
    """Says what is wrong with each line or file that it cannot take, and goes on."""

    def __init__(self, names: Sequence[str], session: str | None, max_event_bytes: int) -> None:
        self._names = names
        self._session = session
        self._max_event_bytes = max_event_bytes
        self.refused = 0

    def read(self, before_waiting: Callable[[], None] = lambda: None) -> Iterator[tuple[Event, int]]:
        """Each event with its size in bytes. `before_waiting` runs before each read that a pipe could hold up."""
        for name in self._names:
            try:
                file = open_input(name)
            except OSError as error:
                self._refuse(error)
                continue
            with io.BufferedReader(file if file.seekable() else _Pipe(file, before_waiting), 1 << 20) as stream:
                try:
                    refuse_utf16(name, stream.peek(2))
                except InvalidEvent as error:
                    self._refuse(str(error))
                    continue
                yield from self._events(name, stream)

    def _events(self, name: str, stream: BinaryIO) -> Iterator[tuple[Event, int]]:
        shown, stem = ("standard input", None) if name == STANDARD_INPUT else (name, Path(name).stem)
        for place, raw in read_events(stream, self._session, transcript_session=stem):
            if isinstance(raw, ValueError):
                self._refuse(f"{shown}, {place}: {raw}")
                continue
            try:
                event = parse_event(raw, self._max_event_bytes)
            except InvalidEvent as error:
                cause = str(error).replace(_NO_SESSION, f"{_NO_SESSION} (--session gives one)")
                self._refuse(f"{shown}, {place}: {cause}")
            else:
                yield event, len(raw)

    def _refuse(self, cause: OSError | str) -> None:
        self.refused += 1
        complain(cause)


def open_input(name: str) -> io.FileIO:
    return io.FileIO(sys.stdin.fileno(), closefd=False) if name == STANDARD_INPUT else io.FileIO(name)


def refuse_utf16(name: str, start: bytes) -> None:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InvalidEvent(f"{'standard input' if name == STANDARD_INPUT else name} is UTF-16; save it as UTF-8")


class _Pipe(io.RawIOBase):
    def __init__(self, file: io.FileIO, before_read: Callable[[], None]) -> None:
        self._file = file
        self._before_read = before_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._before_read()
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()
