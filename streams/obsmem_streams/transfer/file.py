"""The export file: JSON Lines in gzip, whose checksum and last line show whether it is whole."""

import gzip
import json
import zlib
from collections.abc import Generator, Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import IO

from pydantic import TypeAdapter, ValidationError

from obsmem_schemas.errors import InvalidRequest, explain
from obsmem_schemas.limits import MIB
from obsmem_schemas.transfer import ExportedSession, ExportEnd, ExportLine, ExportStart, SessionPart

_GZIP = 16 + zlib.MAX_WBITS
_LEVEL = 3
_FIRST_LINE_BYTES = 10_000
_NOT_AN_EXPORT = "this is not a file that 'obsmem export' wrote"


class Damaged(InvalidRequest):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the file is damaged: {cause}")


def line_bytes(max_event_bytes: int) -> int:
    """The longest line that is read. Text grows a little as JSON, and a log takes up to a Kafka record."""
    return 2 * max_event_bytes + 16 * MIB


def encode(lines: Iterable[ExportedSession | SessionPart]) -> Generator[bytes, None, None]:
    packer = zlib.compressobj(_LEVEL, wbits=_GZIP)
    yield packer.compress(ExportStart(time=datetime.now(UTC)).to_json() + b"\n")
    count = 1
    for line in lines:
        count += 1
        if chunk := packer.compress(line.to_json() + b"\n"):
            yield chunk
    yield packer.compress(ExportEnd(lines=count).to_json() + b"\n") + packer.flush()


def decode(file: IO[bytes], most_bytes: int) -> Iterator[ExportedSession | SessionPart]:
    """The lines between the first and the last. They can be trusted only once this has ended without an error."""
    with gzip.GzipFile(fileobj=file, mode="rb") as text:
        _check_start(text)
        count = 1
        while raw := _read_line(text, most_bytes, count + 1):
            line = _parse(raw, count + 1)
            if isinstance(line, ExportStart):
                raise Damaged(f"another export starts in line {count + 1:,}")
            if isinstance(line, ExportEnd):
                if line.lines != count or _read_line(text, most_bytes, count + 2):
                    raise Damaged("it has lost or gained lines")
                return
            count += 1
            yield line
    raise Damaged("it is cut short")


def _check_start(text: gzip.GzipFile) -> None:
    try:
        start = json.loads(text.readline(_FIRST_LINE_BYTES))
        kind, version = start["type"], int(start["v"])
    except (EOFError, zlib.error):
        raise Damaged("its start cannot be unpacked") from None
    except (gzip.BadGzipFile, ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise InvalidRequest(f"{_NOT_AN_EXPORT}: such a file is gzip, and names its format in its first line") from None
    if kind != "obsmem-export":
        raise InvalidRequest(_NOT_AN_EXPORT)
    if version != 1:
        raise InvalidRequest(f"the file has format {version}, which needs a newer obsmem")


def _read_line(text: gzip.GzipFile, most_bytes: int, number: int) -> bytes:
    try:
        raw = text.readline(most_bytes + 1)
    except EOFError:
        raise Damaged("it is cut short") from None
    except (gzip.BadGzipFile, zlib.error):
        raise Damaged("it cannot be unpacked, or its checksum is wrong") from None
    if len(raw) > most_bytes:
        raise InvalidRequest(f"line {number:,} of the file is over {most_bytes:,} bytes; raise max_event_bytes")
    return raw


def _parse(raw: bytes, number: int) -> ExportLine:
    try:
        return _adapter().validate_json(raw)
    except ValidationError as error:
        raise Damaged(f"line {number:,}: {explain(error)[:300]}") from None


@cache
def _adapter() -> TypeAdapter[ExportLine]:
    return TypeAdapter(ExportLine)
