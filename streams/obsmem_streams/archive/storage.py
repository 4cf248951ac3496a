"""Reads and writes the archive's objects. Records are compressed, and a failure of the store is `Unavailable`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from uuid import uuid4

import cramjam

from obsmem_schemas.base import Record
from obsmem_schemas.errors import Unavailable
from obsmem_streams.archive.layout import ORIGINAL, SUFFIX, folder_of, path_of
from obsmem_streams.objects import open_objects


class Storage:
    def __init__(self, location: str) -> None:
        self.location = location
        with self._reaching():
            self._store = open_objects(location)

    def probe(self) -> None:
        """Writes, reads, lists and deletes one object, to check that each is allowed."""
        path = f"probe/{uuid4().hex}"
        with self._reaching():
            self._store.put({path: b"probe"})
            try:
                if self._store.get(path) != b"probe" or path not in dict(self._store.walk("probe")):
                    raise OSError("what was written could not be found again")
            finally:
                self._store.delete(path)

    def _originals(self, folder: str | None) -> Iterator[tuple[str, datetime]]:
        """The path and time of writing of each original in `folder`, or in the whole archive."""
        with self._reaching():
            yield from (each for each in self._store.walk(folder) if ORIGINAL.fullmatch(each[0]))

    def _put(self, session: str, kind: str, name: str, record: Record) -> None:
        self._put_all({path_of(session, kind, name): record})

    def _put_all(self, records: Mapping[str, Record]) -> None:
        packed = {path: bytes(cramjam.zstd.compress(each.to_json(), level=1)) for path, each in records.items()}
        with self._reaching():
            self._store.put(packed)

    def _get(self, session: str, kind: str, name: str) -> bytes | None:
        with self._reaching():
            stored = self._store.get(path_of(session, kind, name))
            return None if stored is None else bytes(cramjam.zstd.decompress(stored))

    def _names(self, session: str, kind: str) -> list[str]:
        with self._reaching():
            paths = [path for path, _ in self._store.walk(f"{folder_of(session)}/{kind}")]
        return [path.rpartition("/")[2].removesuffix(SUFFIX) for path in paths if path.endswith(SUFFIX)]

    def _delete(self, path: str) -> None:
        with self._reaching():
            self._store.delete(path)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (OSError, cramjam.DecompressionError) as error:
            cause = str(error).partition("\n")[0]
            raise Unavailable(f"the archive at {self.location} failed: {cause}") from error
