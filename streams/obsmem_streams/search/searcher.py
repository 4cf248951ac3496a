"""Answers a search: it brings the index up to date for the sessions asked about, then ranks what that finds."""

import fnmatch
import glob
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime

from obsmem_processors.search.question import MOST_TERMS, ParsedQuery, read_question
from obsmem_processors.search.ranking import Ranker, Scored
from obsmem_processors.search.results import results
from obsmem_processors.search.units import Unit, tag_terms
from obsmem_schemas.errors import InvalidRequest, Unavailable
from obsmem_schemas.search import SearchQuery, SearchResults
from obsmem_streams.archive import Archive
from obsmem_streams.backend import Progress
from obsmem_streams.logger import logger
from obsmem_streams.search.aftermath import Aftermath
from obsmem_streams.search.follower import IndexUpdater
from obsmem_streams.search.index import Candidates, DiskFull, Index, IndexLost, Scope
from obsmem_streams.search.keeper import Keeper, Sessions
from obsmem_streams.search.meaning import Meaning
from obsmem_streams.search.sqlite import SqliteIndex
from obsmem_streams.settings import Settings

_CANDIDATES = 250
_TOKENS_PER_CANDIDATE = 15
_CAUSES = 2
_SERVER_REST = 12
_REMOTE_SECONDS = 2.0


class Searcher:
    def __init__(self, settings: Settings, sessions: Sessions, archive: Archive, index: Index) -> None:
        self._index = index
        self._in_memory: Callable[[], Searcher] = lambda: Searcher(settings, sessions, archive, SqliteIndex(None))
        is_shared = bool(settings.brokers and settings.opensearch_url)
        self._keeper = Keeper(sessions, archive, index, may_lag=bool(settings.brokers), is_guest=is_shared)
        self._is_fed = is_shared
        self._meaning = Meaning(settings, index) if settings.embedding_model else None
        self._follower: IndexUpdater | None = None

    def search(self, query: SearchQuery, timeout: float, progress: Progress | None = None) -> SearchResults:
        deadline = time.monotonic() + timeout
        try:
            with suppress(IndexLost):
                return self._search(query, deadline, progress)
            return self._search(query, deadline, progress)
        except DiskFull:
            with closing(self._in_memory()) as spare:
                return spare._search(query, deadline, progress)

    def follow(self) -> None:
        """Keeps the index up to date in the background, for a server. It works a thirteenth of the time at most."""
        if not self._is_fed:
            self._follower = IndexUpdater(self._keeper, self._index, rest=_SERVER_REST)

    def erase(self, session: str, before: int | None = None) -> None:
        """Takes a session out of the index, unless workers keep the index.

        What was not erased is indexed again later.
        """
        if not self._is_fed:
            self._remove(lambda: self._index.remove(session, before))

    def follow_expiry(self) -> None:
        def catch_up() -> None:
            indexed = self._index.checkpoints()
            self._keeper.catch_up(filter(indexed.__contains__, self._keeper.survey()[1]), float("inf"))

        self._remove(catch_up)

    def stop(self) -> None:
        """Ends the work in the background, which needs the sessions."""
        if self._follower:
            self._follower.stop()

    def close(self) -> None:
        self._index.close()

    def _search(self, query: SearchQuery, deadline: float, progress: Progress | None) -> SearchResults:
        question = read_question(query.query)
        if query.query.strip() and not question.terms:
            raise InvalidRequest("the query has no letters or digits; recall's grep finds any text")
        scope, warnings = self._prepare(query, deadline, progress)
        limit = max(_CANDIDATES, query.max_tokens // _TOKENS_PER_CANDIDATE)
        if question.is_cut:
            warnings.append(f"Only the first {MOST_TERMS} words of the query were used.")
        if question.terms:
            found = self._index.candidates(question, scope, limit)
            ranked = self._ranked(question, scope, found)
            if found.searched and (missing := question.missing_id(found.frequencies)):
                warnings.append(
                    f"No hit has {missing}, but ids in repeated lines are not indexed: recall's grep has all."
                )
        else:
            found = self._index.listing(scope, limit)
            ranked = [Scored(0, unit) for unit in found.units]
        if self._meaning and question.terms and ranked:
            try:
                ranked = self._meaning.rerank(query.query, ranked)
            except Unavailable as error:
                warnings.append(f"Ranked by words alone: {error}.")
        describe = Aftermath(self._index, with_endings=bool(question.terms)).describe
        options = {"is_complete": found.is_complete, "is_listing": not question.terms}
        return results(ranked, describe, query.max_tokens, now=datetime.now(UTC), warnings=warnings, **options)

    def _prepare(self, query: SearchQuery, deadline: float, progress: Progress | None) -> tuple[Scope, list[str]]:
        names: list[str]
        if (name := _only_name(query.sessions)) is not None:
            self._index.open()
            names, behind = [name], [name]
        else:
            names, behind = self._keeper.survey()
        globs = {query.sessions, query.within or "*"} - {"*"}
        for each in globs:
            matches = re.compile(fnmatch.translate(each)).match
            names, behind = [*filter(matches, names)], [*filter(matches, behind)]
        skipped = self._keeper.catch_up(behind, deadline, lambda done: progress and progress(done, len(behind)))
        self._index.settle()
        causes = Counter(skipped.values()).most_common(_CAUSES)
        warnings = [f"{n:,} session{' was' if n == 1 else 's were'} left out: {cause}." for cause, n in causes]
        if not skipped and (not names or (name is not None and self._index.checkpoint(name) is None)):
            warnings.append(f"No session matches {query.sessions}.")
        is_everything = not globs and not skipped
        return Scope(None if is_everything else [each for each in names if each not in skipped], query), warnings

    def _ranked(self, question: ParsedQuery, scope: Scope, found: Candidates) -> list[Scored]:
        ranker = Ranker(question, found.searched, found.frequencies)
        keys = ranker.neighbour_keys(found.units)
        neighbours = [unit for unit in self._index.units(keys) if _passes(unit, scope.filters)] if keys else []
        return ranker.rank(found.units + neighbours)

    def _remove(self, removal: Callable[[], None]) -> None:
        def remove() -> None:
            with suppress(IndexLost):
                if self._index.exists():
                    removal()
                    self._index.settle()

        def try_to_remove() -> None:
            try:
                remove()
            except Unavailable as error:
                logger().warning("removal from the index postponed", cause=str(error))

        if isinstance(self._index, SqliteIndex):
            remove()
        else:  # An outage must not hold up an erasure. The next search or index worker finishes it.
            thread = threading.Thread(target=try_to_remove, name="obsmem-index", daemon=True)
            thread.start()
            thread.join(_REMOTE_SECONDS)


def _only_name(pattern: str) -> str | None:
    """The one name that a glob stands for, if it has no wildcards."""
    name = re.sub(r"\[([*?[])\]", r"\1", pattern)
    return name if glob.escape(name) == pattern else None


def _passes(unit: Unit, filters: SearchQuery) -> bool:
    named = all(getattr(filters, name) in (None, getattr(unit, name)) for name in ("tool", "thread", "source"))
    tagged = set(tag_terms(filters.tags)) <= set(unit.tag_terms)
    return named and tagged and (filters.since or unit.time) <= unit.time <= (filters.until or unit.time)
