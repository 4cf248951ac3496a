"""Promises 3 and 9 for random histories of states, with the real Observer and Reflector finishing in any order."""

import json
import re
from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from obsmem_processors import results
from obsmem_processors.alerts import alert_events
from obsmem_processors.session.fold import fold
from obsmem_processors.session.state import Session
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.events import ToolCall
from obsmem_schemas.jobs import ObserverJob
from tests.processors.observer.support import made_up_words
from tests.processors.session.driver import START, Driver

ALERTS = ["Alpha", "Bravo", "Charlie"]
LOOKS = ["delta", "echo", "foxtrot"]
STATES = {
    "healthy": "{} is healthy",
    "draining": "{} is draining",
    "refused": "ERROR {} refused the connection",
    "crashed": "FATAL {} crashed",
}


class World:
    def __init__(self, random):
        self.random = random
        sizes = {"observe_tokens": random.choice([30, 150, 600]), "reflect_tokens": random.choice([100, 300, 2_000])}
        self.driver = Driver(**sizes)
        self.truth = []

    def move(self):
        random, driver = self.random, self.driver
        driver.now += timedelta(minutes=random.choice([1, 1, 400]))
        match random.choice(["alert", "look", "look", "routine", "flush", "finish", "finish"]):
            case "alert":
                self._alert(random.choice(ALERTS), random.choice(["firing", "resolved"]))
            case "look":
                self._look(random.choice(LOOKS), random.choice(list(STATES)))
            case "routine":
                self._tool(f"ERROR {made_up_words(random, 9)}", tool=made_up_words(random, 1))
            case "flush":
                driver.command("flush")
            case "finish" if driver.out:
                job = driver.out.pop(random.randrange(len(driver.out)))
                driver.feed((results.observed if isinstance(job, ObserverJob) else results.reflected)(job, driver.now))

    def _alert(self, name, status):
        [event] = alert_events({"alerts": [{"status": status, "labels": {"alertname": name}, "startsAt": str(START)}]})
        self._tool(json.dumps(event["content"]), id=event["id"])
        self.truth.append((self.driver.session.usage.last_seq, name, status))

    def _look(self, name, state):
        """One of the looks is known only by its tool."""
        call = None if name == LOOKS[0] else f"c{len(self.driver.journal)}"
        if call:
            calls = (ToolCall(id=call, name=f"check_{name}"),)
            self.driver.say("assistant", content="", tool_calls=calls)
        self._tool(STATES[state].format(name), tool=f"check_{name}", call_id=call)
        self.truth.append((self.driver.session.usage.last_seq, name, state))

    def _tool(self, content, **fields):
        self.driver.say("tool", count_tokens(content), content=content, **fields)


def check_is_current(log, truth):
    """Reads only the text, as an agent does."""
    lines = [line for block in log.blocks for line in block.text.splitlines()]
    latest = {name: state for seq, name, state in truth if seq <= log.observed_through}
    for name, state in latest.items():
        shown = [re.findall("|".join([*STATES, "firing", "resolved"]), line) for line in lines if name in line]
        assert shown[-1:] in ([], [[state]]), (name, state, lines)
        is_open = any(name in subject.name for subject in log.state)
        assert is_open == (state in ("firing", "refused", "crashed")), (name, state, log.state)


@given(st.randoms(use_true_random=True))
@settings(max_examples=30)
def test_no_older_state_is_shown_without_the_latest(random):
    world = World(random)
    driver = world.driver
    for _ in range(120):
        before = driver.log
        world.move()
        check_is_current(driver.log, world.truth)
        if driver.log.generation == before.generation:
            assert driver.log.blocks[: len(before.blocks)] == before.blocks
    assert fold(Session.empty("s"), enumerate(driver.journal)).session.log == driver.log
