"""Embedded mode under real processes."""

import random
import sqlite3
import subprocess
import sys
import time

import pytest

import obsmem

WRITER = """
import sys, obsmem
folder, name, first, last = sys.argv[1:]
with obsmem.Memory(data_dir=folder, observe_tokens=120, reflect_tokens=300) as memory:
    for number in range(int(first), int(last)):
        event = {"role": "user", "id": f"{name}{number}", "content": f"<{name}{number}> Order {number} has shipped."}
        memory.append("s", event)
        print(number, flush=True)
"""


def start_writer(folder, name, first, last):
    arguments = [sys.executable, "-c", WRITER, folder, name, str(first), str(last)]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True)


def everything(folder):
    """The marks of all entries in order, once the blocks are seen to cover each exactly once."""
    with obsmem.Memory(data_dir=folder, reflect_tokens=300) as memory:
        memory.flush("s")
        seqs = list(range(1, memory.stats("s").events + 1))
        assert [seq for block in memory.context("s").blocks for seq in range(block.first, block.last + 1)] == seqs
        return [memory.recall("s", seq).text.split()[0] for seq in seqs]


def test_two_processes_share_a_new_file(tmp_path):
    writers = [start_writer(tmp_path, name, 0, 100) for name in "ab"]
    for writer in writers:
        writer.communicate()
        assert writer.returncode == 0
    marks = everything(tmp_path)
    for name in "ab":
        assert [mark for mark in marks if mark[1] == name] == [f"<{name}{number}>" for number in range(100)]


def test_a_kill_at_any_moment_loses_and_doubles_nothing(tmp_path):
    moments = random.Random(7)
    acknowledged = 0
    for _ in range(5):
        writer = start_writer(tmp_path, "a", acknowledged, 10**6)
        first = writer.stdout.readline()
        time.sleep(moments.uniform(0.02, 0.2))
        writer.kill()
        acknowledged = int((first + writer.communicate()[0]).split()[-1]) + 1
    marks = everything(tmp_path)
    assert marks == [f"<a{number}>" for number in range(len(marks))]
    assert len(marks) - acknowledged in (0, 1)


def test_forget_leaves_no_text_in_any_file(tmp_path):
    with obsmem.Memory(data_dir=tmp_path) as memory:
        memory.append("s", {"role": "user", "content": "My diagnosis is zebrapox."})
        memory.flush("s")
        memory.append("s", {"role": "user", "content": "It is still zebrapox."})
        memory.forget("s")
        assert [file for file in tmp_path.rglob("*") if file.is_file() and b"zebrapox" in file.read_bytes()] == []


def test_a_file_from_a_newer_release_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "obsmem.sqlite").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(obsmem.ObsmemError, match="needs a newer obsmem"):
        obsmem.Memory(data_dir=tmp_path)


def test_importing_obsmem_loads_neither_faust_nor_openai():
    check = "import sys, obsmem; obsmem.Memory().close(); assert not {'faust', 'openai'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
