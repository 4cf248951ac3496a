"""Server-sent events that hold JSON."""

import re
from collections.abc import AsyncIterator

from obsmem_processors.json_data import compact_bytes
from obsmem_processors.providers.parts import Json

DONE = b"[DONE]"
_LINE_END = re.compile(rb"\r\n|\n")


async def read_server_events(pieces: AsyncIterator[bytes]) -> AsyncIterator[list[tuple[bytes, bytes]]]:
    """For each piece, the events that it completes: each as it was written, and its data."""
    lines: list[bytes] = []
    rest = bytearray()
    async for piece in pieces:
        rest += piece
        if b"\n" not in piece:
            continue
        *whole, last = _LINE_END.split(bytes(rest))
        rest, events = bytearray(last), []
        for line in whole:
            if line:
                lines.append(line)
            elif lines:
                events.append(_event(lines))
                lines = []
        yield events
    if lines or rest:
        yield [_event([*lines, bytes(rest)] if rest else lines)]


def write_event(event: Json) -> bytes:
    name = b"event: %s\n" % event["type"].encode() if "type" in event else b""
    return b"%sdata: %s\n\n" % (name, compact_bytes(event))


def _event(lines: list[bytes]) -> tuple[bytes, bytes]:
    data = b"\n".join(line[5:].strip() for line in lines if line.startswith(b"data:"))
    return b"\n".join(lines) + b"\n\n", data
