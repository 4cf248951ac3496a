"""Named bytes, in a folder or an object store. A folder is plain files: obstore's threads do not survive a fork."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol


class Objects(Protocol):
    """Its methods block, and raise `OSError` when the store fails."""

    def put(self, objects: Mapping[str, bytes]) -> None:
        """Writes each object to its path durably, and either whole or not at all."""

    def get(self, path: str) -> bytes | None: ...

    def walk(self, folder: str | None) -> Iterator[tuple[str, datetime]]:
        """The path and time of writing of each object under `folder`. `path#123` is a write that never finished."""

    def delete(self, path: str) -> None: ...


def open_objects(location: str) -> Objects:
    if "://" not in location:
        return Folder(Path(location).expanduser().absolute())
    from obsmem_streams.bucket import Bucket  # Slow to load.

    return Bucket(location)


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(parents=True, exist_ok=True)

    def put(self, objects: Mapping[str, bytes]) -> None:
        """Makes few system calls, since each passes the GIL to a busy thread and back."""
        files = {self._file(path): data for path, data in objects.items()}
        folders = {file.parent for file in files}
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        mark = secrets.randbits(48)
        for file, data in files.items():
            draft = Path(f"{file}#{mark}")
            try:
                _write_durably(draft, data)
                draft.replace(file)
            except BaseException:
                draft.unlink(missing_ok=True)
                raise
        for folder in folders:
            _sync(folder)

    def get(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._file(path).read_bytes()
        return None

    def walk(self, folder: str | None) -> Iterator[tuple[str, datetime]]:
        try:
            found = list(os.scandir(self._file(folder or "")))
        except FileNotFoundError:
            return
        for each in found:
            path = f"{folder}/{each.name}" if folder else each.name
            if each.is_dir():
                yield from self.walk(path)
            else:
                with suppress(FileNotFoundError):
                    yield path, datetime.fromtimestamp(each.stat().st_mtime, UTC)

    def delete(self, path: str) -> None:
        self._file(path).unlink(missing_ok=True)

    def _file(self, path: str) -> Path:
        """Refuses a path that leads outside the folder. A name may come from an imported file."""
        if path.startswith("/") or ".." in path.replace("\\", "/").split("/") or "\0" in path:
            raise OSError(f"{path!r} is not a path within it")
        return self._root / path


def _write_durably(path: Path, data: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_SYNC, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
