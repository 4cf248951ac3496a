"""A database that is restored from a backup, beside an archive and an index that went further."""

import shutil

import pytest

from obsmem import Memory
from tests.samples import service_log


def tell(memory, word, count):
    memory.append("s", *({"role": "user", "content": f"The {word} number is {number}."} for number in range(count)))
    memory.append("s", {"role": "tool", "content": service_log(600, f"ERROR {word} failed")})
    memory.flush("s")


@pytest.fixture
def restored(tmp_path):
    folder = tmp_path / "data"
    with Memory(data_dir=folder) as memory:
        tell(memory, "saved", 2)
    shutil.copy(folder / "obsmem.sqlite", tmp_path / "backup")
    with Memory(data_dir=folder) as memory:
        for count in (1, 3, 9):
            tell(memory, "abandoned", count)
        assert memory.search("abandoned").hits
    shutil.copy(tmp_path / "backup", folder / "obsmem.sqlite")
    with Memory(data_dir=folder) as memory:
        yield memory


def test_entries_that_reuse_a_number_are_recalled_and_found_as_themselves(restored):
    tell(restored, "fresh", 6)
    assert [restored.recall("s", seq).text for seq in (2, 4, 9)] == [
        "The saved number is 1.",
        "The fresh number is 0.",
        "The fresh number is 5.",
    ]
    assert "abandoned" not in restored.recall("s", grep="number is").text
    assert restored.search("fresh").hits and not restored.search("abandoned").hits


def test_forget_reaches_what_the_database_no_longer_knows_of(restored, tmp_path):
    restored.forget("s")
    assert list((tmp_path / "data").rglob("*.zst")) == []
