"""Sessions that live behind `obsmem serve`."""

import random
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import IO, Any, TypeVar

import httpx2
from pydantic import TypeAdapter, ValidationError

from obsmem_processors.intake.settings import IntakeSettings
from obsmem_schemas.context import Snapshot, Usage
from obsmem_schemas.documents import Card, CardQuery
from obsmem_schemas.errors import InvalidRequest, ObsmemError, Timeout, Unavailable
from obsmem_schemas.events import Command, DeadLetter, Event
from obsmem_schemas.feed import FeedPage, FeedQuery, Selection
from obsmem_schemas.http import ERRORS, Accepted, Overloaded, Problem
from obsmem_schemas.recall import Recalled, RecallQuery
from obsmem_schemas.search import SearchQuery, SearchResults
from obsmem_schemas.thresholds import Thresholds
from obsmem_schemas.transfer import ImportRequest, Transferred
from obsmem_streams.backend import Progress
from obsmem_streams.settings import Settings

_CONNECT_SECONDS = 5.0
_READ_SECONDS = 30.0
_WORK_SECONDS = 300.0  # Digesting or searching large originals takes a while, and has no timeout when embedded.
_IMPORT_SECONDS = 6 * 3600.0  # The server is silent until all of a file is in.
_SLACK_SECONDS = 2.0  # So that the server's own timeout, which knows the cause, comes first.
_LONGEST_WAIT_SECONDS = 900.0
# Browsers and proxies rewrite paths such as `..`, and leave the query alone.
_SESSION = "v1/sessions/-"
_SERVER_SETTINGS = {
    *Thresholds.model_fields,
    *IntakeSettings.model_fields,
    "model",
    "opensearch_url",
    "embedding_model",
} - {"max_event_bytes"}
_Reply = TypeVar("_Reply")

_ACCEPTED, _SNAPSHOT, _RECALLED = TypeAdapter(Accepted), TypeAdapter(Snapshot), TypeAdapter(Recalled)
_RESULTS, _CARDS = TypeAdapter(SearchResults), TypeAdapter(list[Card])
_PAGE, _TRANSFERRED = TypeAdapter(FeedPage), TypeAdapter(list[Transferred])
_USAGE, _USAGES, _DEAD_LETTERS = TypeAdapter(Usage), TypeAdapter(list[Usage]), TypeAdapter(list[DeadLetter])


class HttpBackend:
    def __init__(self, url: str, settings: Settings) -> None:
        try:
            address = httpx2.URL(url)
        except httpx2.InvalidURL as error:
            raise InvalidRequest(f"bad setting: url: {error}") from None
        if address.scheme not in ("http", "https") or not address.host:
            raise InvalidRequest("bad setting: url must start with http:// or https://, then the server's host")
        if unused := ", ".join(sorted(settings.model_fields_set & _SERVER_SETTINGS)):
            warnings.warn(f"with a url, the server's own settings count, and not these: {unused}", stacklevel=6)
        secret = settings.api_token.get_secret_value().strip() if settings.api_token else ""
        if not secret.isprintable():
            raise InvalidRequest("bad setting: api_token holds a control character")
        self._name = f"{address.scheme}://{address.netloc.decode()}"
        self._client = httpx2.Client(
            base_url=address,
            headers={b"Authorization": f"Bearer {secret}".encode()} if secret else None,
            limits=httpx2.Limits(max_connections=None),  # Each subscription keeps one.
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),  # No proxy can reach those.
        )

    def send(self, records: Sequence[Event | Command], *, use_model: bool = True) -> None:
        for is_event, run in groupby(records, lambda record: isinstance(record, Event)):
            if is_event:
                lines = "\n".join(event.model_dump_json(exclude_defaults=True) for event in run).encode()
                self._read(_ACCEPTED, self._request("POST", "v1/events", {"format": "event"}, _WORK_SECONDS, lines))
                continue
            for command in run:
                assert isinstance(command, Command)
                query = command.model_dump(include={"session", "observation", "document", "entry"}) | {"wait": False}
                route = ("DELETE", _SESSION) if command.action == "forget" else ("POST", f"{_SESSION}/{command.action}")
                self._request(*route, query, _WORK_SECONDS)

    def snapshot(self, session: str, timeout: float) -> Snapshot:
        return self._read(_SNAPSHOT, self._get(f"{_SESSION}/snapshot", timeout, session=session))

    def documents(self, session: str, query: CardQuery, timeout: float) -> list[Card]:
        return self._read(_CARDS, self._get(f"{_SESSION}/documents", timeout, session=session, **_fields(query)))

    def usage(self, session: str, timeout: float) -> Usage:
        return self._read(_USAGE, self._get(f"{_SESSION}/stats", timeout, session=session))

    def usages(self, timeout: float) -> list[Usage]:
        return self._read(_USAGES, self._get("v1/sessions", timeout, erased=True))

    def recall(self, session: str, query: RecallQuery, timeout: float) -> Recalled:
        fields = _fields(query) | {"session": session, "timeout": _wait(timeout)}
        return self._read(_RECALLED, self._request("GET", f"{_SESSION}/recall", fields, _WORK_SECONDS))

    def search(self, query: SearchQuery, timeout: float, progress: Progress | None = None) -> SearchResults:
        fields = _fields(query) | {"timeout": _wait(timeout)}
        return self._read(_RESULTS, self._request("GET", "v1/search", fields, _wait(timeout) + _WORK_SECONDS))

    def watch(self, session: str | None) -> Generator[list[Usage], None, None]:
        query = {} if session is None else {"session": session}
        timeout = httpx2.Timeout(_READ_SECONDS, connect=_CONNECT_SECONDS)
        with self._reaching(), self._client.stream("GET", "v1/changes", params=query, timeout=timeout) as response:
            self._check(response)
            for line in response.iter_lines():
                if line.startswith(":"):
                    yield []
                elif line.startswith("data:"):
                    yield [Usage.model_validate_json(line.removeprefix("data:"))]
        raise Unavailable(f"the server at {self._name} ended the stream of changes")

    def feed(self, query: FeedQuery, timeout: float) -> FeedPage:
        return self._read(_PAGE, self._get("v1/feed", timeout, **query.model_dump(exclude={"within"})))

    def export(self, selection: Selection, timeout: float) -> Generator[bytes, None, None]:
        query = {"sessions": selection.sessions, "timeout": str(_wait(timeout))}
        limits = httpx2.Timeout(_wait(timeout) + _WORK_SECONDS, connect=_CONNECT_SECONDS)
        with self._reaching(), self._client.stream("GET", "v1/export", params=query, timeout=limits) as response:
            try:
                yield from self._check(response).iter_bytes()
            except httpx2.RemoteProtocolError:
                raise Unavailable(f"the server at {self._name} broke off the export; its log has the cause") from None

    def import_(self, file: IO[bytes], request: ImportRequest, timeout: float) -> list[Transferred]:
        query = {"replace": request.replace, "timeout": _wait(timeout)}
        return self._read(_TRANSFERRED, self._request("POST", "v1/import", query, _IMPORT_SECONDS, file))

    def dead_letters(self) -> list[DeadLetter]:
        return self._read(_DEAD_LETTERS, self._request("GET", "v1/dead-letters", {}, _WORK_SECONDS))

    def probe(self, timeout: float) -> None:
        self._request("GET", "readyz", {}, timeout)

    def close(self) -> None:
        self._client.close()

    def _get(self, path: str, timeout: float, **query: Any) -> httpx2.Response:
        return self._request("GET", path, query | {"timeout": _wait(timeout)}, _wait(timeout) + _SLACK_SECONDS)

    def _request(
        self, method: str, path: str, query: dict[str, Any], seconds: float, body: bytes | IO[bytes] | None = None
    ) -> httpx2.Response:
        """Waits out an overload. Nothing else is sent twice, since it may have been stored."""
        given = {name: value for name, value in query.items() if value is not None}
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        deadline, pause = time.monotonic() + min(seconds, _READ_SECONDS), 0.05
        while True:
            if not isinstance(body, bytes | None):
                body.seek(0)
            try:
                with self._reaching(is_read=method == "GET"):
                    response = self._client.request(method, path, params=given, content=body, timeout=timeout)
                return self._check(response)
            except Overloaded:
                if time.monotonic() + pause > deadline:
                    raise
            time.sleep(random.uniform(pause / 2, pause))
            pause = min(2 * pause, 2)

    def _check(self, response: httpx2.Response) -> httpx2.Response:
        if response.is_success:
            return response
        try:
            problem = Problem.model_validate_json(response.read())
        except ValidationError:
            unknown = Unavailable if response.is_server_error else ObsmemError
            raise unknown(f"{self._name} answered {response.status_code}, and not as obsmem would") from None
        raise (ERRORS[problem.error][1] if problem.error in ERRORS else ObsmemError)(problem.message)

    def _read(self, reply: TypeAdapter[_Reply], response: httpx2.Response) -> _Reply:
        try:
            return reply.validate_json(response.content)
        except ValidationError:
            raise ObsmemError(f"cannot read the answer of {self._name}: is it obsmem, of this version?") from None

    @contextmanager
    def _reaching(self, *, is_read: bool = True) -> Iterator[None]:
        try:
            yield
        except httpx2.ReadTimeout as error:
            # A `Timeout` promises that what was sent is stored, which nobody knows of an unanswered write.
            raise (Timeout if is_read else Unavailable)(f"the server at {self._name} did not answer in time") from error
        except httpx2.RequestError as error:
            raise Unavailable(f"cannot reach the server at {self._name}: {error or type(error).__name__}") from error


def _wait(timeout: float) -> float:
    return min(max(timeout, 0), _LONGEST_WAIT_SECONDS)


def _fields(query: CardQuery | RecallQuery | SearchQuery) -> dict[str, Any]:
    fields = query.model_dump(mode="json")
    tags = fields.pop("tags", None) or {}
    return fields | {"tag": [f"{key}={value}" for key, value in tags.items()]}
