"""Export and import, from embedded mode to every mode and back."""

import pytest

from obsmem import Conflict, InvalidRequest, Memory, NotFound
from tests.behaviour.conftest import SMALL
from tests.behaviour.histories import History, about, said
from tests.cluster import wait_for
from tests.formats.samples import unpack_embedded
from tests.samples import contract, incident
from tests.transfer.support import fill, lines_of, reading


@pytest.fixture
def laptop(tmp_path):
    with Memory(data_dir=tmp_path / "laptop", **SMALL) as memory:
        yield memory


def test_a_moved_session_is_equal_and_goes_on(laptop, memory, session, tmp_path):
    fill(laptop, session)
    first, second = tmp_path / "first.jsonl.gz", tmp_path / "second.jsonl.gz"
    [exported] = laptop.export(session, first)
    assert (exported.documents, exported.missing_originals) == (2, 0)
    assert memory.import_(first) == memory.export(session, second) == [exported]
    assert lines_of(second)[1:] == lines_of(first)[1:]
    assert reading(memory, session) == reading(laptop, session)
    assert [item.card.name for item in memory.feed(session) if item.card] == ["terms.txt"]

    for each in (laptop, memory):
        each.append(session, *incident(7)[-4:])  # Repeats, by their ids.
        each.add_document(session, contract(12).encode(), name="terms.txt")  # The same bytes.
        each.flush(session)
    assert reading(memory, session) == reading(laptop, session)
    memory.add_document(session, contract(4).encode(), name="terms.txt")
    assert [card.version for card in memory.documents(session, name="terms.txt")] == [3]

    history = History(memory, session)
    assert about(history.lines(), "disk 7 is read-only")
    history.reflect()
    assert about(history.lines(), "Never restart the ledger.")
    memory.erase(session, document="terms.txt")
    assert [card.name for card in memory.documents(session)] == ["lease.txt"]
    assert not memory.search("written notice", session).hits
    memory.forget(session)
    with pytest.raises(NotFound):
        memory.export(session, second)


def test_a_session_is_replaced_only_when_asked_and_then_wholly(laptop, open_memory, session, tmp_path):
    memory, reader = open_memory(), open_memory()
    for name in (session, f"{session}-2"):
        laptop.append(name, *incident(1))
        laptop.flush(name)
        laptop.append(name, said("user", "And the ledger?"))
    laptop.export("*", file := tmp_path / "backup.jsonl.gz")
    memory.add_document(session, b"The zeppelin lease ends in May.", name="old.txt")
    memory.flush(session)
    memory.append(session, *(said("user", f"Zeppelin {number} has landed.") for number in range(8)))
    with pytest.raises(Conflict, match=f"nothing was imported, since '{session}' already exists"):
        memory.import_(file)
    assert memory.stats(f"{session}-2").events == 0
    assert reader.documents(session) and reader.search("zeppelin", session).hits

    memory.import_(file, replace=True)
    assert reading(memory, session) == reading(laptop, session)
    wait_for(lambda: reader.stats(session).events == 5, "the other reader")
    assert reading(reader, session) == reading(laptop, session)
    assert not reader.search("zeppelin", session).hits
    assert not any(b"eppelin" in item.to_json() for item in reader.feed(session))

    memory.forget(session)  # A backup also undoes a mistake.
    laptop.export(session, file)
    memory.import_(file)
    for each in (laptop, memory):
        each.flush(session)
    assert reading(memory, session) == reading(laptop, session)


def test_a_file_that_is_cut_short_imports_nothing(laptop, memory, session, tmp_path):
    for name in (session, f"{session}-2"):
        laptop.append(name, *incident(1))
    laptop.export("*", file := tmp_path / "backup.jsonl.gz")
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InvalidRequest, match="the file is damaged: it is cut short"):
        memory.import_(file)
    assert memory.stats(session).last_seq == 0


def test_what_the_released_version_stored_moves_whole(memory, tmp_path):
    with Memory(data_dir=unpack_embedded("v1", tmp_path / "released")) as released:
        released.export("*", first := tmp_path / "first.jsonl.gz")
        memory.import_(first, replace=True)
        assert reading(memory, "s") == reading(released, "s")
    memory.export("s", second := tmp_path / "second.jsonl.gz")
    assert lines_of(second)[1:] == lines_of(first)[1:]
    assert "Never restart the ledger." in memory.context("s").text() and memory.stats("s").events == 63
