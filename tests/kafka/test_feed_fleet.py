"""A small twin of benchmarks/feed.py."""

import pytest

from benchmarks.feed import run


@pytest.mark.slow
def test_each_document_is_seen_finished_once_though_a_worker_is_killed(deployment):
    seen = run(deployment, documents=120, at_once=10)  # So a replay repeats a twelfth of the documents at most.
    assert seen.cards == seen.told == seen.sent and len(seen.sent) == 120
    assert seen.versions == seen.items, "a repeat is the same item"
    assert seen.items < seen.records <= 1.1 * seen.items
