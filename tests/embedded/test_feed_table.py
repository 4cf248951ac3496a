"""The feed's pages and bounds, in embedded mode."""

import pytest

from obsmem import Memory
from tests.behaviour.histories import History, said


def test_old_items_expire_and_a_reader_who_missed_them_is_told(monkeypatch):
    with Memory() as memory:
        history = History(memory, "s")
        history.observe(said("user", "Ana owns the ledger."), said("user", "Ravi owns billing."))
        first, second = memory.feed()
        monkeypatch.setattr("obsmem_streams.embedded.feed.FEED_SECONDS", 0)
        history.observe(said("user", "Mia owns search."))
        [third] = memory.feed()
        assert third.observation.text == "Mia owns search." and list(memory.feed(after=second)) == [third]
        with pytest.warns(UserWarning, match="items may have been missed"):
            assert list(memory.feed(after=first)) == [third]


def test_a_reader_gets_past_pages_of_other_sessions(monkeypatch):
    with Memory() as memory:
        for session in ("a", "b", "b", "b", "b", "a"):
            History(memory, session).observe(said("user", f"Ticket {memory.stats(session).events} is for {session}."))
        whole = list(memory.feed())
        monkeypatch.setattr("obsmem_streams.embedded.feed.SCANNED_ITEMS", 2)
        assert list(memory.feed()) == whole and list(memory.feed("a")) == [whole[0], whole[-1]]
