"""`Objects` in an object store, such as S3."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, ClassVar

from obstore.exceptions import BaseError
from obstore.store import from_url

from obsmem_streams.forks import cannot_work_after_fork

if TYPE_CHECKING:
    from obstore.store import RetryConfig

# By default a call may go on for three minutes. Workers try again by themselves, and a reader wants an answer.
_RETRY: "RetryConfig" = {"max_retries": 3, "retry_timeout": timedelta(seconds=10)}


class Bucket:
    _first_process: ClassVar[int | None] = None
    """obstore starts its threads once. In a forked child, it would wait for them for ever."""

    def __init__(self, url: str) -> None:
        with self._reaching():
            self._store = from_url(url, retry_config=_RETRY)

    def put(self, objects: Mapping[str, bytes]) -> None:
        with self._reaching():
            for path, data in objects.items():
                self._store.put(path, data, use_multipart=False)

    def get(self, path: str) -> bytes | None:
        with self._reaching(), suppress(FileNotFoundError):
            return bytes(self._store.get(path).bytes())
        return None

    def walk(self, folder: str | None) -> Iterator[tuple[str, datetime]]:
        with self._reaching():
            yield from ((each["path"], each["last_modified"]) for page in self._store.list(folder) for each in page)

    def delete(self, path: str) -> None:
        with self._reaching(), suppress(FileNotFoundError):
            self._store.delete(path)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        Bucket._first_process = Bucket._first_process or os.getpid()
        if Bucket._first_process != os.getpid():
            raise cannot_work_after_fork("an archive in an object store")
        try:
            yield
        except BaseError as error:
            raise OSError(str(error)) from error
