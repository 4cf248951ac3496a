"""Opens a file or standard input as text."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from obsmem.cli.output import complain
from obsmem_processors.phrases import counted
from obsmem_schemas.errors import InvalidEvent

STANDARD_INPUT = "-"
DEFAULT_ENCODING = "utf-8"

_BUFFER_BYTES = 1 << 16
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_BINARY_SHARE = 0.05
"""Of random bytes a tenth are control characters. A log may have a few, and so may text in another encoding."""
_BAD_BYTE = "\udc80"


class Unreadable(InvalidEvent):
    """A whole input is refused. The message names it."""


def _tally(error: Any) -> tuple[str, int]:
    """As `errors="replace"`, but it leaves a mark for each byte, by which they are counted."""
    return "\ufffd" + _BAD_BYTE * (error.end - error.start), error.end


codecs.register_error("obsmem.tally", _tally)


def _known(encoding: str) -> str:
    try:
        b"text".decode(encoding, "obsmem.tally")
    except (LookupError, ValueError):
        raise typer.BadParameter(f"{encoding!r} is no text encoding; try cp1252, latin-1 or utf-16") from None
    return encoding


Encoding = Annotated[str, typer.Option(metavar="NAME", callback=_known, help="Of the input, such as cp1252 or utf-16.")]


class TextInput:
    def __init__(self, name: str, stream: io.BufferedReader, encoding: str, max_bytes: int) -> None:
        self.name = name
        self.replaced_bytes = 0
        self._text = io.TextIOWrapper(stream, encoding, "obsmem.tally", newline="\n")
        self._max_bytes = max_bytes
        self.is_file = stream.seekable()

    def __iter__(self) -> Iterator[str]:
        return map(self._counted, self._text)

    def whole(self) -> str:
        if len(raw := self._text.buffer.read(self._max_bytes + 1)) > self._max_bytes:
            raise Unreadable(f"{self.name} is too large: max_event_bytes is {self._max_bytes:,}")
        return self._counted(raw.decode(self._text.encoding, "obsmem.tally")).removeprefix("\ufeff")

    def preview(self, chars: int) -> str:
        """The start of a file, which stays unread."""
        start = self._text.read(chars)
        self._text.seek(0)
        return start

    def _counted(self, text: str) -> str:
        if text.isascii() or _BAD_BYTE not in text:
            return text
        self.replaced_bytes += text.count(_BAD_BYTE)
        return text.replace(_BAD_BYTE, "")


@contextmanager
def open_text(
    name: str, encoding: str, max_bytes: int, before_waiting: Callable[[], None] = lambda: None
) -> Iterator[TextInput]:
    """Refuses binary input, and warns of replaced bytes. `before_waiting` runs before each read of a pipe."""
    shown = "standard input" if name == STANDARD_INPUT else name
    try:
        raw = _raw(name, max_bytes, before_waiting)
    except OSError as error:
        raise Unreadable(f"{shown}: {error.strerror}") from None
    with io.BufferedReader(raw, _BUFFER_BYTES) as stream:
        _refuse_binary(shown, stream.peek(), encoding)
        yield (text := TextInput(shown, stream, encoding, max_bytes))
    if text.replaced_bytes:
        bad = counted(text.replaced_bytes, "byte")
        complain(f"{shown}: replaced {bad} that {encoding} cannot read; name the right encoding with --encoding")


def _raw(name: str, max_bytes: int, before_waiting: Callable[[], None]) -> Any:
    if name.lower().endswith(".gz"):
        return io.BytesIO(_unpacked(name, max_bytes))
    file = io.FileIO(sys.stdin.fileno(), closefd=False) if name == STANDARD_INPUT else io.FileIO(name)
    return file if file.seekable() else _Pipe(file, before_waiting)


def _unpacked(name: str, max_bytes: int) -> bytes:
    try:
        with gzip.open(name) as file:
            data = file.read(max_bytes + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Unreadable(f"{name} is damaged, or is not gzip: {error}") from None
    if len(data) > max_bytes:
        raise Unreadable(f"{name} is too large once unpacked: max_event_bytes is {max_bytes:,}")
    return data


def _refuse_binary(name: str, start: bytes, encoding: str) -> None:
    wide = codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
    if not wide and start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Unreadable(f"{name} is UTF-16; give --encoding utf-16, or save it as UTF-8")
    try:
        text = codecs.getincrementaldecoder(encoding)("replace").decode(start)
    except UnicodeError as error:
        raise Unreadable(f"{name} is not {encoding}: {error}") from None
    controls = len(_CONTROL.findall(text))
    is_garbled = text.count("\ufffd") > _BINARY_SHARE * len(text) and controls > _BINARY_SHARE / 5 * len(text)
    if text.startswith("%PDF-") or (controls > 3 and (is_garbled or controls > _BINARY_SHARE * len(text))):
        raise Unreadable(f"{name} is binary, not {encoding} text; only gzip is unpacked, if its name ends in .gz")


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
