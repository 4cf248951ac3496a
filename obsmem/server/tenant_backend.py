"""The backend as one tenant sees it. Nothing passes through unnamed, so a new method is closed until it is here."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import IO

from obsmem.server.access import Access
from obsmem.server.quotas import ModelSpending
from obsmem_schemas.context import Snapshot, Usage
from obsmem_schemas.documents import Card, CardQuery
from obsmem_schemas.events import Command, DeadLetter, Event
from obsmem_schemas.feed import FeedPage, FeedQuery, Selection
from obsmem_schemas.recall import Recalled, RecallQuery
from obsmem_schemas.search import SearchQuery, SearchResults
from obsmem_schemas.tenants import Tenant
from obsmem_schemas.transfer import ImportRequest, Transferred
from obsmem_streams.backend import Backend, Progress


class TenantBackend:
    def __init__(self, backend: Backend, tenant: Tenant, spending: ModelSpending) -> None:
        self._spending = spending
        self._backend = backend
        self._tenant = tenant
        self._access = Access(tenant)

    def send(self, records: Sequence[Event | Command], *, use_model: bool = True) -> None:
        for session in {record.session for record in records}:
            self._access.check(session, "write")
        self._backend.send(records, use_model=use_model and not self._spending.is_spent(self._tenant))

    def snapshot(self, session: str, timeout: float) -> Snapshot:
        self._access.check(session)
        return self._backend.snapshot(session, timeout)

    def documents(self, session: str, query: CardQuery, timeout: float) -> list[Card]:
        self._access.check(session)
        return self._backend.documents(session, query, timeout)

    def usage(self, session: str, timeout: float) -> Usage:
        self._access.check(session)
        return self._backend.usage(session, timeout)

    def usages(self, timeout: float) -> list[Usage]:
        return [each for each in self._backend.usages(timeout) if self._access.covers(each.session)]

    def recall(self, session: str, query: RecallQuery, timeout: float) -> Recalled:
        self._access.check(session)
        return self._backend.recall(session, query, timeout)

    def search(self, query: SearchQuery, timeout: float, progress: Progress | None = None) -> SearchResults:
        return self._backend.search(query.model_copy(update={"within": self._tenant.sessions}), timeout, progress)

    def watch(self, session: str | None) -> Generator[list[Usage], None, None]:
        with closing(self._backend.watch(session)) as changes:
            for usages in changes:
                yield [each for each in usages if self._access.covers(each.session)]

    def feed(self, query: FeedQuery, timeout: float) -> FeedPage:
        return self._backend.feed(query.model_copy(update={"within": self._tenant.sessions}), timeout)

    def export(self, selection: Selection, timeout: float) -> Generator[bytes, None, None]:
        return self._backend.export(selection.model_copy(update={"within": self._tenant.sessions}), timeout)

    def import_(self, file: IO[bytes], request: ImportRequest, timeout: float) -> list[Transferred]:
        self._access.check_need("write")
        return self._backend.import_(file, request.model_copy(update={"within": self._tenant.sessions}), timeout)

    def dead_letters(self) -> list[DeadLetter]:
        return [each for each in self._backend.dead_letters() if self._access.covers(each.session)]

    def probe(self, timeout: float) -> None:
        self._backend.probe(timeout)

    def close(self) -> None:
        """The backend is the server's."""
