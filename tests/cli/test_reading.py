"""The commands that only read do without most of a backend."""

import subprocess
import sys
import time

from obsmem import Memory
from tests.samples import incident

SLOW = "structlog tiktoken httpx2 obsmem_processors.digest obsmem_processors.observer obsmem_streams.embedded.backend"
PROGRAM = """
import sys
from obsmem.cli import main

for command in ("stats", "context s", "recall s --entry 1", "observations s"):
    sys.argv[1:] = command.split()
    try:
        main()
    except SystemExit as ended:
        assert not ended.code, command
print("\\n", *sys.modules)
"""


def test_they_load_nothing_that_only_writing_needs():
    with Memory() as memory:
        memory.append("s", *incident(1))
        memory.flush("s")
        memory.append("s", {"role": "user", "content": "Is it fixed?"})
    printed = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True).stdout
    assert "Is it fixed?" in printed
    assert set(SLOW.split()) & set(printed.splitlines()[-1].split()) == set()


def test_they_still_observe_a_session_that_has_gone_quiet(obsmem, send):
    send({"content": "Never restart the primary."}, flags=["--idle-seconds=0.5"])
    time.sleep(0.5)
    assert "Never restart the primary." in obsmem("observations", "s").out
