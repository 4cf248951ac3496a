"""The process in which parsers run. It reads one file after another, and ends with its parent's pipe."""

import resource
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from obsmem_schemas.errors import UnreadableFile
from obsmem_streams.files import formats, limits


def serve(parent: Connection) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)  # A worker that is stopping would take this one's end for a broken file.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # macOS has no such limit, and a lower one stays.
        resource.setrlimit(resource.RLIMIT_AS, (limits.MEMORY_BYTES, limits.MEMORY_BYTES))
    with suppress(EOFError, OSError):
        while True:
            parent.send_bytes(_answer(*parent.recv()))


def _answer(name: str, data: bytes, options: limits.Options, seconds: float) -> bytes:
    # The alarm ends the process even inside a parser's C code, and even if the parent has died.
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return limits.READ + formats.read(name, data, options).to_json()
    except UnreadableFile as cause:
        return limits.REFUSED + str(cause).encode(errors="replace")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
