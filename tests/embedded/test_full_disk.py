"""The disk is a small tmpfs, in a mount namespace that only the test's own process has."""

import shutil
import subprocess
import sys

import pytest

IN_A_NAMESPACE = ["unshare", "--map-root-user", "--mount"]
PROGRAM = """
import contextlib, os, pathlib, time
from obsmem import Memory, Unavailable
from obsmem.doctor import examine
from obsmem_streams.settings import load_settings

filler = pathlib.Path(os.environ["OBSMEM_DATA_DIR"], "filler")
LOG = "".join(f"09:15:{n % 60:02} INFO request {n} was served\\n" for n in range(3_000)) + "ERROR the pool is gone"
SAID = {"role": "user", "content": "Never restart the primary."}

def fill():
    with contextlib.suppress(OSError), filler.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))

def check(memory):
    assert "pool is gone" in memory.context("s").text()
    assert memory.recall("s", 1).text == LOG
    assert "pool is gone" in memory.recall("s", grep="ERROR").text
    assert memory.search("primary").hits
    assert (memory.sessions(), memory.stats("s").events) == (["s"], 2)
    try:
        memory.append("s", {"role": "tool", "content": LOG})
    except Unavailable as error:
        assert "space" in str(error) or "full" in str(error), error
    else:
        raise AssertionError("it was stored on a full disk")

with Memory(idle_seconds=1) as memory:
    memory.append("s", {"role": "tool", "tool": "logs", "content": LOG}, SAID)
    fill()
    time.sleep(1.1)  # An observation is now due, and cannot be stored.
    check(memory)
fill()  # Closing gave back the room of SQLite's two other files.
assert [each.part for each in examine(load_settings()) if each.status == "fault"] == ["storage"]
with Memory() as memory:
    check(memory)
    filler.unlink()
    memory.append("s", SAID)
    assert memory.context("s").blocks
    assert memory.stats("s").events == 3
"""


def test_reads_work_on_a_full_disk_and_writes_once_there_is_room(tmp_path):
    (folder := tmp_path / "data").mkdir()
    mounted = [*IN_A_NAMESPACE, "sh", "-c", 'mount -t tmpfs -o size=2m tmpfs "$0" && exec "$@"', folder]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot mount a tmpfs in a namespace of its own")
    done = subprocess.run([*mounted, sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
