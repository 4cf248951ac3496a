"""One run: faults while events flow, then compaction, a new reader and a new worker, with the checker after each."""

import json
import os
import random
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from unittest.mock import patch

import cramjam
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from tests.chaos import checker, erasures, traffic
from tests.chaos.clients import History, LiveReader, Reader, Sender, to_record
from tests.chaos.faults import FENCE_SECONDS, Faults
from tests.chaos.fleet import Fleet
from tests.cluster import Broker, Deployment, ThreeBrokers, wait_for
from tests.scripted_model import ScriptedModel, is_reflection, shorten

_COMPACTED = ("context", "sessions-changelog")
# Small, so that every session is observed and reflected many times.
_SETTINGS = {"observe_tokens": 1_500, "reflect_tokens": 800, "inline_tokens": 1_000}


@dataclass(frozen=True)
class Plan:
    brokers: int
    workers: int
    sessions: int
    events: int
    faults: dict[str, int]
    timeout_seconds: float
    """Of a worker's session, and of a job's wait for the model."""


_OUTAGES = dict.fromkeys(("pause", "broker_restart", "model_outage", "archive_outage", "poison"), 1)
_ON_THREE = ("kill_leader", "freeze_leader", "large_events", "forget_behind_backlog")
_KILLS = {"kill": 5, "kill_between_writes": 5, "join_and_leave": 1}
FULL = Plan(3, 3, 100, 15_000, _OUTAGES | _KILLS | dict.fromkeys(_ON_THREE, 2), 4)
# Starting a worker takes most of the time. The archive's outage has a kill, and every run ends with a leave and a join.
SHORT = Plan(1, 2, 12, 2_500, _OUTAGES, 2)
LEADERS = Plan(3, 2, 12, 2_500, dict.fromkeys((*_ON_THREE, "broker_restart"), 1), 4)


def run(plan, seed, folder, without=None):
    """Returns the checker's findings, and figures that show what the run exercised."""
    with ExitStack() as stack:
        return _Run(stack, plan, seed, folder, without).go()


class _Run:
    def __init__(self, stack, plan, seed, folder, without):
        self._stack, self._plan, self._seed = stack, plan, seed
        self._began = time.monotonic()
        self._figures = {}
        broker = Broker(folder / "broker") if plan.brokers == 1 else ThreeBrokers(folder / "brokers", FENCE_SECONDS)
        self._broker = stack.enter_context(broker)
        self._model = stack.enter_context(ScriptedModel(_never_twice_alike, delay_seconds=0.5, keep_requests=False))
        stack.enter_context(patch.dict(os.environ, self._model.environment))
        timeouts = {"session_timeout_seconds": plan.timeout_seconds, "model_deadline_seconds": plan.timeout_seconds}
        settings = _SETTINGS | timeouts | {"partitions": 2 * plan.workers}
        self._archive = folder / "archive"
        self._deployment = stack.enter_context(
            Deployment(self._broker.address, folder, archive=str(self._archive), **settings)
        )
        self._fleet = stack.enter_context(Fleet(self._deployment, seed, without))
        self._sender = Sender(self._deployment)

    def go(self):
        plan, fleet, deployment = self._plan, self._fleet, self._deployment
        records = erasures.mixed_into(traffic.records(self._seed, plan.sessions, plan.events), self._seed)
        early, late = records[: -len(records) // 25], records[-len(records) // 25 :]
        for _ in range(plan.workers):
            fleet.join()
        reader = self._stack.enter_context(LiveReader(deployment))
        self._history = self._stack.enter_context(History(deployment))
        # Recovery races with compaction all along. The lag lets the history keep ahead of it.
        self._compact_after(segment_ms=10_000, lag_ms=30_000)
        fleet.wait_until_ready()

        self._inject_faults(early)
        findings = self._check_topics()
        if not findings:
            fleet.leave(*fleet.awake)
            findings = self._check_after_compaction(late)
        findings += checker.check_readings(self._expected, list(reader.seen))
        findings += [f"a worker ended by itself {count} times, with {why}" for why, count in fleet.failures.items()]
        self._figures |= {"live readings": len(reader.seen), "live readings that timed out": reader.timeouts}
        self._say("done")
        return findings, self._figures | self._exercised()

    def _inject_faults(self, records):
        rng = random.Random(self._seed)
        faults = Faults(rng, self._broker, self._deployment, self._fleet, self._model, self._sender)
        names = list(Counter(self._plan.faults).elements())
        rng.shuffle(names)
        for index, name in enumerate(names):
            self._say(f"{index + 1} of {len(names)}: {name}")
            faults.inject(name, records[index * len(records) // len(names) : (index + 1) * len(records) // len(names)])

    def _check_topics(self):
        self._say("settling")
        self._sender.flush()
        self._fleet.wait_until_ready()
        # What is still unsettled when the topics have been still for this long is a finding.
        still_seconds, size, changed_at = 20, None, None
        while True:
            context, changelog = map(self._records, _COMPACTED)
            letters = [each.value for each in self._records("dead-letters")]
            findings = [
                *checker.check_settled(self._expected, context),
                *checker.check_strays(context, changelog),
                *checker.check_dead_letters(self._sender.poisoned, letters),
            ]
            if size != len(self._history.records):
                size, changed_at = len(self._history.records), time.monotonic()
            if not findings or time.monotonic() - changed_at > still_seconds:
                break
            time.sleep(0.5)
        wait_for(lambda: self._history.has(context), "the history to catch up")
        history, expected = list(self._history.records), self._expected
        findings += checker.check_entries(expected, history)
        return [*findings, *checker.check_history(history), *checker.check_logs(expected, history)]

    def _check_after_compaction(self, late):
        self._say("compacting")
        wanted = checker.readings(self._history.records)
        self._compact()
        self._fleet.join()
        with closing(Reader(self._deployment)) as reader:
            findings = [f"misread: {name}, by a new reader" for name in wanted if reader.reading(name) != wanted[name]]
        self._sender.send(late)
        findings += self._check_topics()

        self._say("recalling")
        with closing(Reader(self._deployment)) as reader:
            findings += checker.check_recall(self._expected, reader.original)
        files = [file for file in self._archive.rglob("*") if file.is_file()]
        stored = [(str(file), _decompressed(file)) for file in files]
        stored += [(each.key.decode(), each.value or b"") for topic in _COMPACTED for each in self._records(topic)]
        self._figures["archived bodies"] = sum(file.parent.name == "bodies" for file in files)
        findings += erasures.check(self._expected, self._deployment, stored)
        return [*findings, *checker.check_erased(traffic.ERASED_WORD, stored)]

    def _compact(self):
        """Waits until the broker has removed every value that a later record replaced."""
        self._compact_after(segment_ms=100, lag_ms=0)

        def is_compacted(topic):
            records = [each for each in self._records(topic) if each.name[0] != Sender.NOBODY]
            self._figures[f"{topic} records after compaction"] = len(records)
            return len({each.key for each in records}) == len(records) and all(each.value for each in records)

        for topic in _COMPACTED:
            ends = {each.partition: each.offset + 1 for each in self._records(topic)}
            self._figures[f"{topic} records before compaction"] = sum(ends.values())

        def nudge_and_look():
            # The newest segment is never cleaned, and only a write ends it.
            self._sender.nudge(_COMPACTED, self._deployment.settings["partitions"])
            time.sleep(1.5)
            return all(map(is_compacted, _COMPACTED))

        wait_for(nudge_and_look, "compaction", 180)
        self._compact_after(segment_ms=3_600_000, lag_ms=3_600_000)

    def _compact_after(self, segment_ms, lag_ms):
        values = {"segment.ms": segment_ms, "min.compaction.lag.ms": lag_ms, "delete.retention.ms": 500}
        entries = [
            ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
            for name, value in (values | {"min.cleanable.dirty.ratio": 0}).items()
        ]
        topics = [
            ConfigResource("topic", self._deployment.topic(each), incremental_configs=entries) for each in _COMPACTED
        ]
        admin = AdminClient({"bootstrap.servers": self._broker.address, "log_level": 0})
        for change in admin.incremental_alter_configs(topics).values():
            change.result(60)

    def _exercised(self):
        history = self._history.records
        logs = {each.key: each.value for each in history if each.name[1] == "memory" and each.value}
        blocks = {
            (log["session"], b["id"]): b["author"] for log in map(json.loads, logs.values()) for b in log["blocks"]
        }
        written = Counter(each.key for each in history if each.value)
        return {
            "events sent": sum("role" in record for record in self._sender.sent),
            "entries": sum(len(each.events) for each in self._expected.values()),
            "entries erased": sum(len(each.erased) for each in self._expected.values()),
            "bad records": len(self._sender.poisoned),
            "blocks by the model": sum(author == "model" for author in blocks.values()),
            "blocks by fallback": sum(author == "fallback" for author in blocks.values()),
            "reflections": sum(block_id.startswith("g") for _, block_id in blocks),
            "model calls": self._model.calls,
            "context records written again": written.total() - len(written),
            "workers started": len(self._deployment.workers),
            "starts refused during an outage": self._fleet.refusals,
        }

    @property
    def _expected(self):
        return checker.expect(self._sender.sent)

    def _records(self, topic):
        return [to_record(each) for each in self._deployment.records(topic)]

    def _say(self, what):
        print(f"{time.monotonic() - self._began:4.0f} s  {what}", flush=True)


def _never_twice_alike(request):
    """Like a model, so that a job that runs twice makes two different blocks."""
    reply = shorten(request)
    for each in [] if is_reflection(request) else reply.content["observations"]:
        each["priority"] = random.choice(("high", "medium", "low"))
    return reply


def _decompressed(file):
    with suppress(cramjam.DecompressionError):  # A kill may leave half a file.
        return bytes(cramjam.zstd.decompress(file.read_bytes()))
    return file.read_bytes()
