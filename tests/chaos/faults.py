"""The faults, each a method that strikes while events flow."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from tests.chaos import traffic
from tests.chaos.inside import DIE_AFTER_WRITE, FREEZE_BEFORE_WRITE
from tests.cluster import wait_for
from tests.scripted_model import Status

FENCE_SECONDS = 4
_BEAT_SECONDS = 0.05


class Faults:
    def __init__(self, rng, broker, deployment, fleet, model, sender):
        self._rng = rng
        self._broker, self._deployment, self._fleet, self._model, self._sender = (
            broker,
            deployment,
            fleet,
            model,
            sender,
        )
        self._timeout_seconds = deployment.settings["session_timeout_seconds"]

    def inject(self, name, records):
        """A quarter of `records` comes before the fault and the rest during it, or as a backlog behind it."""
        self._unsent, self._beat = iter(records), max(1, len(records) // 120)
        self._flow(self._rng.uniform(0.5, 2.5))
        getattr(self, name)()
        self._sender.send(self._unsent)
        if self._rng.random() < 0.75:  # Otherwise the next fault strikes a rebalance or a recovery.
            self._fleet.wait_until_ready()

    def kill(self):
        self._rng.choice(self._fleet.awake).kill()

    def kill_between_writes(self):
        self._aim(DIE_AFTER_WRITE).kill()

    def pause(self):
        """It freezes with a write in hand, is replaced, and then makes that write."""
        worker = self._fleet.paused = self._aim(FREEZE_BEFORE_WRITE)
        worker.process.send_signal(signal.SIGSTOP)
        self._flow(self._timeout_seconds + 2)
        self._fleet.wait_until_ready()
        self._flow(1)
        # Twice, in case it had no write in hand and freezes at its first.
        for _ in range(2):
            worker.process.send_signal(signal.SIGCONT)
            self._flow(0.5)
        self._fleet.paused = None

    def join_and_leave(self):
        self._fleet.wait_until_ready()
        leaving = self._rng.choice(self._fleet.awake)
        self._fleet.join()
        self._flow(1)
        self._fleet.wait_until_ready()
        self._while_flowing(self._fleet.leave, leaving)

    def broker_restart(self):
        """Of every broker at once, by kill -9."""
        self._while_flowing(self._broker.restart)

    def kill_leader(self):
        leader = self._leader()
        leader.kill()
        self._flow(FENCE_SECONDS + 2)
        self._while_flowing(leader.start)

    def freeze_leader(self):
        """It keeps its connections open, and wakes believing that it still leads."""
        leader = self._leader()
        leader.send_signal(signal.SIGSTOP)
        try:
            self._flow(FENCE_SECONDS + 5)
        finally:
            leader.send_signal(signal.SIGCONT)

    def large_events(self):
        """One goes by way of the archive and one through Kafka. A worker dies while they are being taken."""
        self._sender.send(traffic.large(self._rng, "s0", 1))
        self._sender.send_by_obsmem(traffic.large(self._rng, "large", 7.1))
        self._flow(self._rng.uniform(0, 2))
        self.kill()

    def forget_behind_backlog(self):
        """The events and the command are on different partitions, and a worker is dead."""
        session = f"doomed-{self._rng.randrange(10**6)}"
        self.kill()
        self._sender.send(traffic.doomed(self._rng, session))
        self._sender.send_by_obsmem([{"session": session, "action": "forget"}])

    def model_outage(self):
        """Longer than a job's deadline, so that some jobs fall back."""
        self._model.outage = Status(503)
        self._flow(self._deployment.settings["model_deadline_seconds"] + 2)
        self._model.outage = None

    def archive_outage(self):
        """A file takes the folder's place, so every call fails. A worker dies meanwhile, with work in hand."""
        folder, away = self._deployment.folder / "archive", self._deployment.folder / "away"
        self._fleet.wait_until_ready()
        self._with_workers_frozen(lambda: (folder.rename(away), folder.touch()))
        self._flow(3)
        self.kill()
        self._flow(1)
        self._with_workers_frozen(lambda: (folder.unlink(), away.rename(folder)))

    def poison(self):
        for topic, value in traffic.poison():
            self._sender.poison(topic, value, self._rng.randrange(self._deployment.settings["partitions"]))

    def _leader(self):
        self._while_flowing(wait_for, self._broker.is_in_sync, "the replicas to be in sync")
        return self._broker.leader(self._deployment.topic(self._rng.choice(("events", "journal", "context"))))

    def _aim(self, order):
        self._fleet.wait_until_ready()
        worker = self._rng.choice(self._fleet.awake)
        worker.process.send_signal(order)
        self._flow(1.5)
        return worker

    def _with_workers_frozen(self, change):
        """Or one might make the folder again in the moment when nothing has its name."""
        workers = self._fleet.awake
        for worker in workers:
            worker.process.send_signal(signal.SIGSTOP)
        time.sleep(0.1)
        change()
        for worker in workers:
            worker.process.send_signal(signal.SIGCONT)

    def _while_flowing(self, action, *arguments):
        with ThreadPoolExecutor(1) as pool:
            acting = pool.submit(action, *arguments)
            while not acting.done():
                self._flow(_BEAT_SECONDS)
            acting.result()

    def _flow(self, seconds):
        for _ in range(round(seconds / _BEAT_SECONDS)):
            self._sender.send(islice(self._unsent, self._beat))
            time.sleep(_BEAT_SECONDS)
