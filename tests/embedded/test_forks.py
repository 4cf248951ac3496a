"""Each runs in a process of its own, since pytest's has threads of other tests."""

import json
import subprocess
import sys
import textwrap

from obsmem import Memory

PRELUDE = """
import multiprocessing, os, sys, threading
from obsmem import Memory, ObsmemError

fork = multiprocessing.get_context("fork")
LOG = "".join(f"09:15:{n % 60:02} INFO request {n} was served\\n" for n in range(3_000))

def work(memory, session):
    memory.append(session, {"role": "tool", "tool": "logs", "content": LOG + f"ERROR {session} is lost"})
    memory.flush(session)
    assert memory.search("lost", session).hits

def finish(*children):
    for child in children:
        child.join(60)
        child.kill()
        assert child.exitcode == 0

def start(target):
    child = fork.Process(target=target)
    child.start()
    return child
"""


def run(program, *arguments):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_children_use_an_inherited_memory_or_their_own_and_outlive_the_parents():
    run("""
        memory = Memory()
        work(memory, "parent")
        forked, opened, closed = threading.Event(), fork.Barrier(3), fork.Event()

        def keep_writing():
            while not forked.is_set():
                memory.append("busy", {"role": "user", "content": "The fork may come during this write."})

        def child(memory, name):
            work(memory, name)
            opened.wait(60)
            closed.wait(60)
            work(memory, name)  # It exits without closing, as multiprocessing's children do.

        (writer := threading.Thread(target=keep_writing)).start()
        children = start(lambda: child(memory, "inherited")), start(lambda: child(Memory(), "own"))
        forked.set()
        writer.join()
        opened.wait(60)
        work(memory, "parent")
        memory.close()
        closed.set()
        finish(*children)
    """)
    with Memory() as memory:
        for session in ("parent", "inherited", "own"):
            assert memory.stats(session).events == 2
            assert f"ERROR {session} is lost" in memory.context(session).text()
            assert memory.recall(session, 2).text.endswith(f"{session} is lost")


def test_an_object_store_fails_at_once_after_a_fork_and_says_why():
    said = run("""
        from obsmem_streams.objects import open_objects

        open_objects("memory:///").put({"a": b""})

        def child():
            try:
                Memory(archive="memory:///")
            except ObsmemError as error:
                print(error, flush=True)

        finish(start(child))
    """)
    assert "forked" in said
    assert "'spawn'" in said


def test_children_use_a_memory_that_was_opened_on_kafka(deployment):
    deployment.start_worker()
    run(
        """
        import json
        memory = Memory(**json.loads(sys.argv[1]))
        work(memory, "parent")
        finish(start(lambda: work(memory, "child")))
        work(memory, "parent")
        assert (memory.stats("parent").events, memory.stats("child").events) == (2, 1)
        memory.close()
        """,
        json.dumps(deployment.settings, default=str),
    )
