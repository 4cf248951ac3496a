"""Reads the feed page after page."""

import time
import warnings
from collections.abc import Callable, Generator, Iterator

from obsmem.commands import READ_SECONDS, checked
from obsmem_schemas.feed import FeedItem, FeedQuery
from obsmem_streams.backend import Backend

_POLL_SECONDS = 0.2
_RECENT_IDS = 100_000
"""A worker that takes over repeats no more than its last batch."""


def feed_query(sessions: str, after: FeedItem | str | None) -> FeedQuery:
    return checked(FeedQuery, sessions=sessions, after=after.cursor if isinstance(after, FeedItem) else after)


def feed_batches(backend: Backend, query: FeedQuery, follow: bool) -> Generator[list[FeedItem], None, None]:
    """A follower gets an empty batch whenever it has waited, so that its caller can stop."""
    recent: dict[str, None] = {}
    while True:
        page = backend.feed(query, READ_SECONDS)
        if page.gap:
            warnings.warn("the feed no longer reaches back to this cursor, so items may have been missed", stacklevel=3)
        items = []
        for item in page.items:
            if item.id not in recent:
                recent[item.id] = None
                items.append(item)
        if len(recent) > 2 * _RECENT_IDS:
            recent = dict.fromkeys([*recent][-_RECENT_IDS:])
        yield items
        query = query.model_copy(update={"after": page.cursor})
        if not page.more:
            if not follow:
                return
            time.sleep(_POLL_SECONDS)
            yield []


def until_closed(batches: Iterator[list[FeedItem]], is_closed: Callable[[], bool]) -> Iterator[list[FeedItem]]:
    try:
        while not is_closed() and (items := next(batches, None)) is not None:
            yield items
    except Exception:
        if not is_closed():  # Otherwise another thread closed the backend under this one.
            raise
