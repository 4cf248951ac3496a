"""A tenant's search is the same whatever other tenants hold: its hits, their order, scores and counts."""

import random
from contextlib import closing

import pytest

from obsmem.backends import open_backend
from obsmem_schemas.events import Event
from obsmem_schemas.search import SearchQuery
from obsmem_streams.search import searcher
from obsmem_streams.settings import load_settings
from tests.search.support import user

WORDS = "ledger cache queue replica gateway invoice export backup cursor shard tunnel quota".split()  # noqa: SIM905


def talk(session, start, count, common):
    chance = random.Random(f"{session} {start}")
    texts = (" ".join([common, *chance.sample(WORDS, 4), f"n{start + n}"]) for n in range(count))
    return [Event(session=session, **user(f"The {text} failed.", start + n)) for n, text in enumerate(texts)]


@pytest.mark.parametrize("index", ["sqlite", pytest.param("opensearch", marks=pytest.mark.slow)])
def test_others_change_nothing_in_a_tenants_results(index, request, tmp_path, monkeypatch):
    monkeypatch.setattr(searcher, "_CANDIDATES", 5)  # So that a few dozen units are more than a search reads.
    monkeypatch.setattr(searcher, "_TOKENS_PER_CANDIDATE", 1_000)
    settings = {"opensearch_url": request.getfixturevalue("opensearch").url} if index == "opensearch" else {}
    asked = [
        {"query": "failed ledger cache"},
        {"query": "timeout ledger queue", "max_tokens": 150},
        {"query": "kiwi"},
        {"query": "ledger", "sessions": "globex/1"},
        {"query": "ledger", "sessions": "g*"},
        {"since": "2001-01-01", "max_tokens": 150},
    ]

    def results(folder, others):
        with closing(open_backend(load_settings(data_dir=tmp_path / folder, **settings))) as backend:
            for start in range(0, 60, 15):
                for events in (
                    talk("acme/1", start, 15, "timeout"),
                    talk("globex/1", start, others, "ledger kiwi"),
                ):
                    backend.send(events)
                    backend.search(SearchQuery(query="index"), 60)
            return [backend.search(SearchQuery(**each, within="acme/*"), 60) for each in asked]

    alone = results("alone", 0)
    assert alone[0].hits
    assert alone[1].more
    assert results("among others", 60) == alone
