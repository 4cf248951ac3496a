"""Reads files in child processes, so that a parser which hangs or crashes costs one file."""

import os
import signal
import subprocess
import sys
import threading
from multiprocessing import Pipe
from typing import TYPE_CHECKING

from obsmem_processors.documents.reading import FileText
from obsmem_schemas.errors import Unavailable, UnreadableFile
from obsmem_streams.files import formats
from obsmem_streams.files.limits import READ, Options
from obsmem_streams.settings import Settings

if TYPE_CHECKING:
    from obsmem_streams.files.transcribing import Transcriber

_MOST_CHILDREN = 4


class FileReader:
    """Threads may share one. It starts no process until a file needs one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._idle: list[_Child] = []
        self._turns = threading.Semaphore(min(os.cpu_count() or 1, _MOST_CHILDREN))
        self._transcriber: Transcriber | None = None
        self._starting = threading.Lock()

    def read(self, name: str, data: bytes, encoding: str | None = None) -> FileText:
        """Raises `UnreadableFile` with the cause."""
        options = Options(encoding, with_images=self._settings.read_images and bool(self._settings.model))
        if formats.is_text(name, data):
            return formats.read(name, data, options)
        with self._turns:
            read = self._in_child(name, data, options)
        return self._transcribed(read) if any(each.image for each in read.sections) else read

    def close(self) -> None:
        while self._idle:
            self._idle.pop().end()
        if self._transcriber:
            self._transcriber.close()

    def _transcribed(self, read: FileText) -> FileText:
        from obsmem_streams.files.transcribing import Transcriber  # The model's SDK is slow to load.

        with self._starting:
            self._transcriber = self._transcriber or Transcriber(self._settings, str(self._settings.model))
        return self._transcriber.transcribed(read)

    def _in_child(self, name: str, data: bytes, options: Options) -> FileText:
        seconds = self._settings.file_seconds
        # A child may have died of something else than this file, so a new one gets a second try.
        for start in (self._any_child, _Child):
            child = start()
            if answer := child.ask(name, data, options, seconds):
                self._idle.append(child)
                if answer.startswith(READ):
                    return FileText.model_validate_json(answer[1:])
                raise UnreadableFile(answer[1:].decode())
            if (status := child.end()) == -signal.SIGALRM:
                raise UnreadableFile(f"reading it took longer than file_seconds, which is {seconds:g}")
        raise UnreadableFile(f"its parser crashed (status {status}); it is damaged, or takes too much memory")

    def _any_child(self) -> "_Child":
        try:
            return self._idle.pop()
        except IndexError:
            return _Child()


class _Child:
    def __init__(self) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", f"{__package__}.child", str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,  # A parser's warnings may quote the file.
                    pass_fds=[theirs.fileno()],
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                )
            except OSError as error:
                raise Unavailable(f"cannot start a process to read files: {error}") from error

    def ask(self, *request: object) -> bytes | None:
        """None if the process has ended."""
        try:
            self._pipe.send(request)
            return self._pipe.recv_bytes()
        except (EOFError, OSError):
            return None

    def end(self) -> int:
        self._pipe.close()
        self._process.kill()
        return self._process.wait()
