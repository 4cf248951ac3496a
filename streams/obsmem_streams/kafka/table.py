"""The Faust table of sessions. Faust restores it from its changelog, and the sessions agent writes that."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import faust

from obsmem_processors.session.rows import Row, floors, newest_head, session_from_rows
from obsmem_processors.session.state import Session
from obsmem_schemas.state import Head
from obsmem_streams.kafka.topics import read_row


@dataclass(slots=True)
class Stored:
    """One session's rows, and what has been decoded from them."""

    name: str
    rows: dict[str, dict[int, bytes]] = field(default_factory=lambda: defaultdict(dict))
    decoded: Session | None = None
    swept_to: dict[str, int] = field(default_factory=dict)
    tick_at: datetime | None = None

    @property
    def session(self) -> Session:
        self.decoded = self.decoded or session_from_rows(self.name, self.rows)
        return self.decoded

    @property
    def head(self) -> Head | None:
        return self.decoded.head if self.decoded else newest_head(self.rows)

    def apply(self, row: Row) -> None:
        if row.value is None:
            self.rows[row.kind].pop(row.number, None)
        else:
            self.rows[row.kind][row.number] = row.value

    def tombstones(self, head: Head) -> list[Row]:
        """Deletions for every row that `head` no longer needs, whichever worker wrote it."""
        return [Row("entry", seq, None) for seq in head.blanked if seq in self.rows["entry"]] + [
            Row(kind, number, None)
            for kind, floor in floors(head).items()
            if floor != self.swept_to.get(kind)
            for number in self.rows[kind]
            if number < floor
        ]


class SessionTable(faust.Table[int, dict[str, Stored]]):
    """Keyed by partition and then by session, so that a partition that has moved is dropped at once."""

    def partition(self, number: int) -> dict[str, Stored]:
        sessions: dict[str, Stored] = self.data.setdefault(number, {})
        return sessions

    def stored(self, partition: int, name: str) -> Stored:
        sessions = self.partition(partition)
        return sessions.get(name) or sessions.setdefault(name, Stored(name))

    def keep_only(self, partitions: set[int]) -> None:
        for number in set(self.data) - partitions:
            del self.data[number]

    def apply_changelog_batch(self, batch: Iterable[Any]) -> None:
        for event in batch:
            for record in event.value.records:
                if found := read_row(record.key, record.value):
                    stored = self.stored(record.partition, found[0])
                    stored.apply(found[1])
                    stored.decoded, stored.swept_to = None, {}
