"""Promise 11 on `step`, under jobs in any order, repeated jobs, replays of intake, and crashes."""

import random
from collections import defaultdict

import pytest

from obsmem_processors.erasure.blanks import holds
from obsmem_processors.session.cuts import weight
from obsmem_processors.session.fold import fold
from obsmem_processors.session.rows import floors, session_from_rows
from obsmem_processors.session.view import SessionReplica
from obsmem_schemas.journal import Arrival
from obsmem_schemas.observations import Observation
from tests.erasure.world import World, alert, described, long_log

SAYING = ["order", "reply", "look", "look", "log", "alert", "system", "recall", "resend"]
MOVES = [*SAYING, *["finish"] * 6, "erase", "erase", "again", "again", "replay", "strike"]


class Game:
    """Each entry has a word that no other has."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.world = World(observe_tokens=250, reflect_tokens=400, inline_tokens=500)
        self.words, self.asked, self.logs = {}, [], []

    def play(self):
        for _ in range(90):
            getattr(self, self.rng.choice(MOVES))()
            self.check()
        self.world.drain()
        self.check()
        assert not self.world.session.usage.pending_jobs
        return self

    @property
    def erased(self):
        return self.asked[: self.world.session.usage.erasures_done]

    def check(self):
        world = self.world
        stored = world.stored()
        assert [seq for seq in self.erased if self.words[seq] in stored] == []
        covered = [seq for block in world.log.blocks for seq in range(block.first, block.last + 1)]
        assert covered == list(range(1, world.log.observed_through + 1))
        unobserved = [each for each in world.tail if each.seq > world.log.observed_through]
        assert world.session.usage.tail_tokens == sum(map(weight, unobserved))
        calls = {call.id for each in world.tail for call in each.tool_calls or ()}
        assert calls == {each.call_id for each in world.tail if each.call_id}

    def word(self, ahead=1):
        seq = self.world.session.usage.last_seq + ahead
        self.words[seq] = "zq" + "".join(self.rng.choices("bcdfghjklmnpvw", k=8))
        return self.words[seq]

    def order(self):
        self.world.say("user", f"Never restart {self.word()} in business hours.")

    def reply(self):
        self.world.say("assistant", f"The root cause is a leak in {self.word()}.")

    def system(self):
        self.world.say("system", f"You are {self.word()}.")

    def look(self):
        # A time does not make it another look, so a call's own word stands there.
        arguments = {"pod": self.rng.choice("ab"), "command": f"get pod --since={self.word()}"}
        self.world.look("describe", arguments, described(self.word(2)))

    def log(self):
        self.logs.append((long_log(self.word()), f"id-{len(self.logs)}"))
        self.world.say("tool", self.logs[-1][0], tool="logs", id=self.logs[-1][1])

    def resend(self):
        for content, event_id in self.logs[-1:]:
            self.world.say("tool", content, tool="logs", id=event_id)
            for job in [each for each in self.world.out if each.type == "scrub" and not each.entries]:
                self.world.finish(job)

    def alert(self):
        node, status = self.rng.choice("abc"), self.rng.choice(["firing", "firing", "resolved"])
        self.world.say("tool", alert(f"node-{node}", status, f"Lost {self.word()}"), tool="alertmanager")

    def recall(self):
        if kept := [seq for seq in self.words if seq not in self.asked]:
            seq = self.rng.choice(kept)
            self.world.look("recall", {"entry": seq}, f"It said {self.words[seq]}.")

    def erase(self):
        if self.words:
            self.asked.append(self.rng.choice(list(self.words)[self.rng.choice([0, -4]) :]))
            self.world.command("erase", entry=self.asked[-1])

    def strike(self):
        if self.world.lines:
            self.world.command("strike", observation=self.rng.choice(self.world.lines).id)

    def finish(self):
        if self.world.out:
            self.world.finish(self.rng.choice(self.world.out), self.rng.choice([None, None, leaning_model]))

    def again(self):
        if done := [job for job in self.world.jobs if job not in self.world.out]:
            self.world.finish(self.rng.choice(done))

    def replay(self):
        if arrivals := [each for each in self.world.journal if isinstance(each, Arrival)]:
            self.world.feed(self.rng.choice(arrivals))


def leaning_model(job):
    """It cites one entry, and uses the words of the log and of the job's other entries."""
    last = job.entries[-1]
    read = " ".join([*(line.text for line in job.related[:3]), *(each.content[:80] for each in job.entries[:2])])
    common = {"kind": "statement", "actor": "assistant", "priority": "medium", "time": last.time}
    return [] if last.erased else [Observation(text=" ".join(read.split())[:300] or "-", sources=(last.seq,), **common)]


@pytest.fixture(scope="module", params=range(12))
def game(request):
    return Game(request.param).play()


def test_what_was_not_asked_for_stays_whole(game):
    world = game.world
    world.flush()
    assert game.erased == game.asked
    stored = world.stored()
    assert [seq for seq, word in game.words.items() if (word in stored) == (seq in game.asked)] == []
    archived = [each for run in world.archive.ranges("s") for each in world.archive.entries("s", run)]
    for entry in archived:
        assert bool(entry.erased) == holds(world.log.erased, entry.seq)
        assert not entry.erased or entry.seq in game.asked or entry.tool == "recall"
        assert not entry.body or world.archive.body("s", entry.body) == world.bodies[entry.body]


def test_any_batching_and_any_crash_leave_no_erased_word_in_the_table_or_the_topic(game):
    rng, journal = game.rng, list(enumerate(game.world.journal))[: game.rng.randrange(100, 140)]
    table, topic, reader, committed = defaultdict(dict), {}, SessionReplica("s"), 0
    while committed < len(journal):
        batch = journal[committed : committed + rng.randint(1, 25)]
        folded = fold(session_from_rows("s", table), batch)
        crashes = rng.random() < 0.3
        writes = [*(("context", row) for row in folded.context), *(("table", row) for row in folded.table if row.value)]
        for place, row in writes[: rng.randint(0, len(writes))] if crashes else writes:
            if place == "table":
                table[row.kind][row.number] = row.value
            else:
                topic[row.kind, row.number] = row.value
                reader.apply(row)
                assert reader.snapshot()
        if not crashes:
            committed += len(batch)
            head = folded.session.head
            for kind, floor in floors(head).items():
                table[kind] = {number: value for number, value in table[kind].items() if number >= floor}
            table["entry"] = {seq: value for seq, value in table["entry"].items() if seq not in head.blanked}

    whole = fold(session_from_rows("s", {}), journal).session
    assert session_from_rows("s", table) == whole
    snapshot = reader.snapshot()
    assert snapshot.log == whole.log
    held = [*(value for rows in table.values() for value in rows.values()), *filter(None, topic.values())]
    stored = b"".join([*held, snapshot.to_json()]).decode().lower()
    assert [seq for seq in game.asked[: whole.usage.erasures_done] if game.words[seq] in stored] == []
