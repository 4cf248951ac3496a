"""The SQLite index as a file: what leaves it, and how it comes back."""

import os
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from obsmem import Memory
from obsmem_streams.search import indexer
from obsmem_streams.search.database import unpacked
from obsmem_streams.search.sqlite import SqliteIndex
from tests.cluster import wait_for
from tests.formats.samples import unpack_embedded
from tests.samples import incident, service_log
from tests.search.support import held_in, look, texts, user
from tests.server.serving import serving

WORD = "zanzibar"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


def fill(memory, session="gone"):
    """The word reaches a message, a call, a finding, a source and an observation."""
    output = look("logs", {"of": WORD}, service_log(2_000, f"ERROR {WORD} is down"), source=f"{WORD}.log")
    memory.append(session, user(f"Never restart {WORD}."), *output)
    memory.append("kept", *incident(5))
    memory.flush(session)
    assert memory.search(WORD).hits


def test_forget_leaves_no_word_in_the_file_even_from_another_process(folder):
    with Memory() as memory:
        fill(memory)
        with closing(sqlite3.connect(folder / "search.sqlite")) as database:
            packed = [value for (value,) in database.execute("SELECT value FROM units") if WORD in unpacked(value).text]
        assert held_in(folder, WORD) and packed
        with Memory() as other:
            other.forget("gone")
        left = b"".join(file.read_bytes() for file in folder.glob("search.sqlite*"))
        assert not held_in(folder, WORD) and not any(value[len(value) // 2 :] in left for value in packed)
        assert not memory.search(WORD).hits and memory.search("lease").hits


def test_forget_during_a_build_leaves_nothing(folder, monkeypatch):
    apply = SqliteIndex.apply
    with Memory() as memory:
        memory.append("gone", user(WORD))

        def overtaken(index, update):
            monkeypatch.undo()
            memory.forget("gone")
            return apply(index, update)

        monkeypatch.setattr(SqliteIndex, "apply", overtaken)
        assert not memory.search(WORD).hits and not held_in(folder, WORD)


def test_an_expired_session_leaves_the_file_without_a_search(folder):
    with Memory() as memory:
        fill(memory)
    assert held_in(folder, WORD)
    with Memory(expire_seconds=0.2) as memory:
        memory.append("gone", user("Bye."))
        wait_for(lambda: not held_in(folder, WORD), "the erasure")


def test_expired_originals_leave_the_file_and_observations_stay(folder):
    with Memory() as memory:
        memory.append(
            "s", user("Never restart the ledger."), *look("logs", {}, service_log(900).replace("orders", WORD))
        )
        memory.flush("s")
        for each in memory.context("s").blocks[0].observations:
            if WORD in each.text:
                memory.strike("s", each.id)
        for file in folder.glob("archives/**/*.zst"):
            os.utime(file, (0, 0))
        memory.append("s", user("The gargoyle is new."))
        assert memory.search(WORD).hits and held_in(folder, WORD)
    with Memory(originals_seconds=3_600) as memory:
        wait_for(lambda: not held_in(folder, WORD), "the expiry")
        assert [hit.kind for hit in memory.search("ledger").hits] == ["observation"] and memory.search("gargoyle").hits


def test_a_struck_observation_stays_out_of_every_generation_and_of_a_rebuilt_index(folder):
    def observed(memory):
        index = SqliteIndex(folder / "search.sqlite")
        with closing(index):
            memory.search("anything")
            return [unit.text for unit in index.observations("s", range(1_000))]

    with Memory(reflect_tokens=400) as memory:
        memory.append("s", user(f"Never restart {WORD}."))
        while not memory.context("s").generation:
            memory.append("s", *({**event, "id": None} for event in incident(8)))
            memory.flush("s")
        before = observed(memory)
        current = [each for block in memory.context("s").blocks for each in block.observations]
        assert len(before) > len(current)
        memory.strike("s", next(each.id for each in current if WORD in each.text))
        expected = sorted(text for text in before if WORD not in text)
        assert sorted(observed(memory)) == expected != sorted(before)
        (folder / "search.sqlite").unlink()
        assert sorted(observed(memory)) == expected and memory.search(WORD).hits[0].kind == "message"


def test_what_the_released_version_stored_is_found_with_no_command(tmp_path):
    unpack_embedded("v1", tmp_path)
    with Memory(data_dir=tmp_path) as memory:
        assert memory.search("losing leases").hits[0].span.entry == 3
        assert texts(memory.search("fixed"))[0] == "Is it fixed?"


def overwrite(file, start):
    with file.open("r+b") as opened:
        opened.seek(start)
        opened.write(b"\xfe" * (file.stat().st_size - start))


def change(file, sql):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(sql)


DAMAGE = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "no database": lambda file: overwrite(file, 0),
    "pages": lambda file: overwrite(file, 8_192),
    "cut short": lambda file: os.truncate(file, file.stat().st_size // 2),
    "another edition": lambda file: change(file, "UPDATE about SET edition = 'other'"),
    "a table": lambda file: change(file, "DROP TABLE units"),
    "a unit": lambda file: change(file, "UPDATE units SET value = x'ff00'"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_built_again(folder, damage):
    with Memory() as memory:
        fill(memory)
        before = memory.search(f"{WORD} lease").text
    DAMAGE[damage](folder / "search.sqlite")
    with Memory() as memory:
        assert memory.search(f"{WORD} lease").text == before


def test_an_index_of_other_data_is_not_believed(folder, tmp_path):
    with Memory(data_dir=tmp_path / "other") as other:
        other.append("s", user(f"{WORD} one"))
        other.append("only there", user(f"{WORD} two"))
        other.append("longer there", user("a"), user(WORD))
        other.search(WORD)
    with Memory() as memory:
        memory.append("s", user("quince one", 1), user("quince two"))
        memory.append("longer there", user("quince three"))
    shutil.copy(tmp_path / "other/search.sqlite", folder)
    with Memory() as memory:
        assert not memory.search(WORD).hits and len(memory.search("quince").hits) == 3


def test_a_build_that_runs_out_of_time_says_so_and_goes_on_where_it_stopped(monkeypatch):
    monkeypatch.setattr(indexer, "_BATCH_UNITS", 5)
    with Memory() as memory:
        for session in "ab":
            memory.append(session, *incident(4))
        first = memory.search("billing-d3", timeout=0)
        assert not first.hits and "2 sessions were left out" in first.text
        found = wait_for(lambda: not (each := memory.search("billing-d3", timeout=0)).warnings and each, "the build")
        assert "billing-d3" in texts(found)[0]


def test_a_session_that_cannot_be_read_is_named_as_missing_and_the_others_are_searched(folder):
    with Memory() as memory:
        memory.append("a", user("quince one"))
        memory.flush("a")
        memory.append("b", user("quince two"))
        [run] = folder.glob("archives/**/entries/*")
        run.write_bytes(b"junk")
        found = memory.search("quince")
        assert texts(found) == ["quince two"] and "1 session was left out: the archive at" in found.text


def test_searches_and_appends_at_once_miss_nothing():
    missed = []

    def work(name):
        with Memory(observe_tokens=100, reflect_tokens=200) as memory:
            for number in range(15):
                memory.append("s", user(text := f"We decided that {name}-{number} stays."))
                missed.extend({text} - set(texts(memory.search(f'"{name}-{number}"'))))

    threads = [threading.Thread(target=work, args=(name,)) for name in ("ann", "bob", "cy")]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    with Memory() as memory:
        assert not missed and len(memory.search(sessions="s").hits) == 45


def test_a_server_indexes_between_searches(folder):
    with serving(data_dir=folder) as server, Memory(url=server.url) as memory:
        memory.append("s", user(WORD))
        wait_for(lambda: any(folder.glob("search.sqlite*")) and held_in(folder, WORD), "the index")
