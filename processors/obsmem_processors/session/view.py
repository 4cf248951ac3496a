"""A reader's copy of one session, built from the records of the context topic. A record may come more than once."""

from obsmem_processors.documents.cards import current_cards
from obsmem_processors.erasure.blanks import holds
from obsmem_processors.session.rows import Row, is_superseded
from obsmem_schemas.context import Entries, Log, Snapshot, Usage
from obsmem_schemas.documents import Card
from obsmem_schemas.entries import Entry


class SessionReplica:
    """It ignores records older than those it has, and decodes one only when the session is read."""

    def __init__(self, name: str) -> None:
        self._log = Log(session=name)
        self._usage = Usage(session=name)
        self._entries: dict[int, Entry] = {}
        self._newest = {"memory": 0, "usage": -1}
        self._unread: dict[str, bytes] = {}
        self._unread_entries: dict[int, bytes] = {}
        self._cards: dict[int, bytes] = {}

    def apply(self, row: Row) -> bool:
        """Returns whether the record was news."""
        kind, number, value = row
        if kind == "card":
            if value is None:
                self._cards.pop(number, None)
            else:
                self._cards[number] = value
            return False  # Readers are woken by the usage record that follows it.
        if kind == "entries":
            if value is None:
                self._unread_entries.pop(number, None)
                self._entries.pop(number, None)
                return False
            is_observed = "memory" not in self._unread and self._is_observed(number)  # An import may go back.
            if number in self._entries or number in self._unread_entries or is_observed:
                return False
            self._unread_entries[number] = value
            return True
        if value is None or number <= self._newest.get(kind, number):
            return False
        self._newest[kind] = number
        self._unread[kind] = value
        return True

    @property
    def usage(self) -> Usage:
        if unread := self._unread.pop("usage", None):
            self._usage = Usage.model_validate_json(unread)
        return self._usage

    def snapshot(self) -> Snapshot | None:
        """None while records are missing, as when compaction has overtaken the reader. Later records fill the gap."""
        if unread := self._unread.pop("memory", None):
            self._log = Log.model_validate_json(unread)
            self._entries = {seq: entry for seq, entry in self._entries.items() if not self._is_observed(seq)}
        while self._unread_entries:
            run = Entries.model_validate_json(self._unread_entries.popitem()[1])
            self._entries |= {entry.seq: entry for entry in run.entries if not self._is_observed(entry.seq)}
        log, usage = self._log, self.usage
        self._entries |= {blank.seq: blank for blank in log.blanks}
        seqs = (*log.held, *range(log.observed_through + 1, usage.last_seq + 1))
        tail = tuple(self._entries[seq] for seq in seqs if seq in self._entries)
        if len(tail) < len(seqs) or log.observed_through < usage.observed_through:
            return None
        return Snapshot.model_construct(log=log, tail=tail, usage=usage)

    def cards(self) -> list[Card] | None:
        """The card of each document's latest version, by name. None while records are missing."""
        if (snapshot := self.snapshot()) is None:
            return None
        log, usage = snapshot.log, snapshot.usage
        forgotten = usage.last_seq - usage.events
        stored = (
            Card.model_validate_json(card)
            for entry, card in self._cards.items()
            if entry > forgotten and not holds(log.erased, entry)
        )
        unobserved = (each for each in snapshot.tail if each.seq > log.observed_through and each.seq not in self._cards)
        return current_cards(log.session, stored, unobserved)

    def _is_observed(self, seq: int) -> bool:
        return is_superseded("entries", seq, self._log, self._usage.version)
