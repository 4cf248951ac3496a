"""Upgrades a running fleet by the steps in docs/operations.md. It needs git, and the history back to the release."""

import subprocess
import sys
from pathlib import Path

import pytest

from obsmem import Memory
from tests.cluster import ROOT, Deployment, Worker, wait_for
from tests.fleet.released_program import SESSIONS
from tests.kafka.support import said

pytestmark = pytest.mark.slow

RELEASE = "b035fb1"
PROGRAM = Path(__file__).with_name("released_program.py")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Variables that make Python import the released packages."""
    archived = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=False)
    if archived.returncode:
        pytest.skip(f"this needs commit {RELEASE} in the clone's history; try `git fetch --unshallow`")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-x", "-C", folder], input=archived.stdout, check=True)
    packages = ":".join(str(folder / each) for each in ("", "streams", "processors", "schemas"))
    variables = {"PYTHONPATH": packages, "PYTHONSAFEPATH": "1"}
    is_old = "import obsmem; assert not hasattr(obsmem.Memory, 'search')"
    subprocess.run([sys.executable, "-c", is_old], env=variables, check=True)
    return variables


class Program(Worker):
    def __init__(self, environment, folder, name):
        self._stop = folder / f"stop-{name}"
        super().__init__([sys.executable, PROGRAM, self._stop], environment, folder / f"{name}.log")

    @property
    def turns(self):
        assert self.process.poll() in (None, 0), self.log
        return self.log.count("\n")

    def take_turns(self, count=12):
        wanted = self.turns + count
        wait_for(lambda: self.turns >= wanted, "the program to go on", 300)

    def finish(self):
        self._stop.touch()
        assert self.process.wait(300) == 0, self.log
        return self.turns


def assert_whole(memory, turns):
    assert memory.sessions() == SESSIONS[1:]
    memory.flush(SESSIONS)
    for number, session in enumerate(SESSIONS[1:], 1):
        own = range(number, turns + 1, len(SESSIONS))
        usage = memory.stats(session)
        assert (usage.events, usage.observed_through, usage.dead_letters) == (2 * len(own), 2 * len(own), 0)
        starts = [
            memory.recall(session, seq).text.replace(":", "\n").split("\n")[0] for seq in range(1, usage.events + 1)
        ]
        assert starts == [f"turn {turn}" for turn in own for _ in range(2)]
    assert memory.search('"ledger-1"').hits[0].session == "s1"
    assert memory.erase("s1", entry=1) == 1
    memory.append("s1", *said("And now?"))
    assert memory.context("s1").tail[-1].content == "And now?"


def test_workers_are_replaced_one_at_a_time_under_a_released_program(kafka, released, tmp_path):
    with Deployment(kafka, tmp_path, partitions=4, session_timeout_seconds=6) as deployment:
        environment = deployment.environment() | released
        command = [sys.executable, "-m", "obsmem", "worker"]
        deployment.workers += (old := [Worker(command, environment, tmp_path / f"old-{n}.log") for n in range(2)])
        for worker in old:
            worker.ready()
        deployment.workers.append(program := Program(environment, tmp_path, "program"))
        program.take_turns()
        for worker in old:
            deployment.start_worker().ready()
            program.take_turns()
            assert worker.stop() == 0
            program.take_turns()
        turns = program.finish()
        assert deployment.records("dead-letters") == []
        with Memory(**deployment.settings) as memory:
            assert_whole(memory, turns)


@pytest.mark.parametrize("is_released", [True, False], ids=["its data", "its source"])
def test_a_released_program_embedded(released, tmp_path, is_released):
    environment = Deployment("", tmp_path).environment() | (released if is_released else {})
    program = Program(environment, tmp_path, "program")
    try:
        program.take_turns(30)
        turns = program.finish()
    finally:
        program.kill()
    with Memory(data_dir=tmp_path) as memory:
        assert_whole(memory, turns)
