"""A file that is not as an export wrote it imports nothing, and the error says why."""

import gzip
import io
import json
import random

import pytest

from obsmem import InvalidRequest, Memory
from tests.behaviour.conftest import SMALL
from tests.behaviour.histories import said
from tests.samples import incident


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    with Memory(data_dir=tmp_path_factory.mktemp("source"), **SMALL) as memory:
        for session in ("a", "b"):
            memory.append(session, *incident(1))
            memory.flush(session)
            memory.append(session, said("user", "And the ledger?"))
        memory.export("*", file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def refusal(tmp_path):
    with Memory(data_dir=tmp_path) as memory:

        def refuse(data):
            with pytest.raises(InvalidRequest) as refused:
                memory.import_(io.BytesIO(data))
            return str(refused.value)

        yield refuse
        assert [memory.stats(name).last_seq for name in ("a", "b")] == [0, 0]
    assert not [each for each in (tmp_path / "archives").rglob("*") if each.is_file()]


def test_any_cut_or_changed_byte(exported, refusal):
    places = random.Random(0).sample(range(10, len(exported)), 60)  # The first ten are gzip's own, such as a date.
    for place in (*places, len(exported) - 1):
        assert "the file is damaged" in refusal(exported[:place])
        refusal(exported[:place] + bytes([exported[place] ^ 0x10]) + exported[place + 1 :])


def changed(kind, change):
    def edit(lines):
        change([line for line in lines if line["type"] == kind][-1])
        return lines

    return edit


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda lines: lines[:-1], "it is cut short"),
        (lambda lines: lines[:1] + lines[4:], "it has lost or gained lines"),
        (lambda lines: lines + lines, "it has lost or gained lines"),
        (lambda lines: lines[:1] + lines[1:4] * 2 + lines[-1:], "session 'a': it is there twice"),
        (lambda lines: lines[1:], "not a file that 'obsmem export' wrote"),
        (changed("obsmem-export", lambda line: line.update(v=2)), "format 2, which needs a newer obsmem"),
        (changed("tail", lambda line: line["entry"].pop("content")), "line 7: tail.entry.content: is missing"),
        (changed("tail", lambda line: line["entry"].update(seq=9)), "session 'b': entry 9 is out of order"),
        (changed("entries", lambda line: line["entries"].pop(1)), "entries 1 to 4 are out of order"),
        (changed("session", lambda line: line["usage"].update(last_seq=6, events=6)), "its tail is not whole"),
        (changed("session", lambda line: line["log"].update(observed_through=7)), "its log is ahead of its entries"),
        (changed("session", lambda line: line["log"].update(task="x" * 8_000_000)), "its log is too large"),
    ],
)
def test_a_file_that_was_edited_and_packed_again(exported, refusal, edit, cause):
    lines = edit([json.loads(line) for line in gzip.decompress(exported).splitlines()])
    assert cause in refusal(gzip.compress("\n".join(map(json.dumps, lines)).encode(), 1))


def test_other_files(exported, refusal):
    for data in (b"", b"PK\x03\x04", gzip.decompress(exported), gzip.compress(b"[1]\n")):
        assert "not a file that 'obsmem export' wrote" in refusal(data)


def test_a_vast_line_is_refused_before_it_is_held(exported, tmp_path):
    start = gzip.decompress(exported).partition(b"\n")[0]
    with Memory(max_event_bytes=10_000) as memory, pytest.raises(InvalidRequest, match="raise max_event_bytes"):
        memory.import_(io.BytesIO(gzip.compress(start + b"\n" + bytes(20_000_000), 1)))
