"""An export file of each format still imports. The samples beside this file are unpacked, and never edited."""

import gzip
import io
from pathlib import Path

import pytest

from obsmem import Memory


@pytest.mark.parametrize("sample", sorted(Path(__file__).parent.glob("export-v*.jsonl")), ids=lambda path: path.name)
def test_it_imports_whole(sample):
    with Memory() as memory:
        memory.import_(io.BytesIO(gzip.compress(sample.read_bytes())))
        context = memory.context("s")
        assert (context.system, [entry.content for entry in context.tail]) == ("You are on call.", ["Is it fixed?"])
        assert [subject.kind for subject in context.state] == ["look", "alert", "order"]
        assert [card.name for card in memory.documents("s")] == ["lease.txt"]
        assert len(memory.recall("s", 5).text.splitlines()) == 41
