"""The feed as a table of the SQLite file. A row's id serves as an offset does on Kafka."""

import time
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from obsmem_processors.session.feed import is_erased
from obsmem_processors.session.fold import Folded
from obsmem_schemas.feed import FeedItem, FeedPage, FeedQuery
from obsmem_schemas.limits import FEED_SECONDS
from obsmem_streams.cursors import PAGE_BYTES, SCANNED_ITEMS, Cursors

_SCHEMA = (
    "TABLE feed (id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT, written REAL, value BLOB)",
    "INDEX feed_sessions ON feed (session)",
    "INDEX feed_ages ON feed (written)",
    "TABLE feed_state (identity TEXT, expired_through INTEGER)",
)


class FeedTable:
    """An older release ignores its tables, so the file's format is the same."""

    def __init__(self, query: Callable[..., list[Any]]) -> None:
        self._query = query

    def exists(self) -> bool:
        return bool(self._query("SELECT 1 FROM sqlite_master WHERE name = 'feed_state'"))

    def create(self) -> None:
        for part in _SCHEMA:
            self._query(f"CREATE {part}")
        self._query("INSERT INTO feed_state VALUES (?, 0)", uuid4().hex)

    def write(self, folded: Folded) -> None:
        """Call it in the transaction that writes the session."""
        session, now = folded.session, time.time()
        if folded.has_erased:
            for number, value in self._query("SELECT id, value FROM feed WHERE session = ?", session.name):
                if is_erased(FeedItem.model_validate_json(value), session.log, session.usage):
                    self._query("DELETE FROM feed WHERE id = ?", number)
        for item in folded.feed:
            self._query(
                "INSERT INTO feed (session, written, value) VALUES (?, ?, ?)", item.session, now, item.to_json()
            )
        if folded.feed and (old := self._query("DELETE FROM feed WHERE written < ? RETURNING id", now - FEED_SECONDS)):
            self._query("UPDATE feed_state SET expired_through = max(expired_through, ?)", max(old)[0])

    def page(self, query: FeedQuery) -> FeedPage:
        if not self.exists():  # The file is an older release's, and the disk is full.
            return FeedPage(items=(), cursor="", more=False)
        [(identity, expired, end)] = self._query(
            "SELECT *, (SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'feed') FROM feed_state"
        )
        cursors = Cursors(identity, 1)
        after = cursors.read(query.after, {0: end}).get(0)
        sql = "SELECT id, session FROM feed WHERE id > ? AND id <= ? ORDER BY id LIMIT ?"
        rows = self._query(sql, after or 0, end, SCANNED_ITEMS)
        reached = rows[-1][0] if len(rows) == SCANNED_ITEMS else end
        items: list[FeedItem] = []
        size = 0
        for number in (number for number, session in rows if query.covers(session)):
            for (value,) in self._query("SELECT value FROM feed WHERE id = ?", number):  # None if just erased.
                items.append(
                    FeedItem.model_validate_json(value).model_copy(update={"cursor": cursors.write({0: number})})
                )
                size += len(value)
            if len(items) == query.limit or size > PAGE_BYTES:
                reached = number
                break
        gap = after is not None and after < expired
        return FeedPage(items=tuple(items), cursor=cursors.write({0: reached}), more=reached < end, gap=gap)
