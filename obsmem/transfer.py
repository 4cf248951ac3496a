"""Export to a user's file, and import from one."""

import io
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any

from obsmem.commands import JOB_SECONDS, checked
from obsmem_schemas.feed import Selection
from obsmem_schemas.transfer import ImportRequest, Transferred
from obsmem_streams.backend import Backend

PathOrStream = str | os.PathLike[str] | IO[bytes]

_LINE_BYTES = 2**40
"""What is exported is as large as the archive has it."""


def export_to(backend: Backend, sessions: str, file: PathOrStream, timeout: float = JOB_SECONDS) -> list[Transferred]:
    """What is written is read back as it goes, with an import's own checks."""
    from obsmem_streams.transfer.checking import check

    with closing(backend.export(checked(Selection, sessions=sessions), timeout)) as chunks, _writing(file) as output:
        exported = [each.summary for each in check(io.BufferedReader(_Copying(chunks, output)), _LINE_BYTES)]
    for each in exported:
        if each.missing_originals:
            warnings.warn(
                f"the export of {each.session!r} lacks the originals of {each.missing_originals:,} of its entries: "
                "they have expired, or the workers use another archive",
                stacklevel=3,
            )
    return exported


def import_from(backend: Backend, file: PathOrStream, replace: bool, timeout: float = JOB_SECONDS) -> list[Transferred]:
    with ExitStack() as opened:
        source: IO[bytes] = (
            opened.enter_context(Path(file).expanduser().open("rb")) if isinstance(file, str | os.PathLike) else file
        )
        if not source.seekable() or source.tell():  # It is read twice, from its start.
            pipe, source = source, opened.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, source)
            source.seek(0)
        return backend.import_(source, ImportRequest(replace=replace), timeout)


@contextmanager
def _writing(file: PathOrStream) -> Iterator[IO[bytes]]:
    """A failure leaves the last backup as it was. Only its owner may read the new one."""
    if not isinstance(file, str | os.PathLike):
        yield file
        file.flush()
        return
    path = Path(file).expanduser()
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
        return
    path = path.resolve()
    try:
        descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(file)) from None
    try:
        with os.fdopen(descriptor, "wb") as output:
            yield output
            output.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


class _Copying(io.RawIOBase):
    """Reads the chunks, and writes each to `output` as it passes."""

    def __init__(self, chunks: Iterator[bytes], output: IO[bytes]) -> None:
        self._chunks, self._output = filter(None, chunks), output
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            self._unread = memoryview(next(self._chunks, b""))
            self._output.write(self._unread)
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size
