"""Workers under a supervisor, which restarts any that ends and notes why it did."""

import signal
import threading
from collections import Counter

from tests.cluster import wait_for

# A worker that starts while the broker or the archive is down says so and exits, as it should.
_REFUSALS = ("cannot use Kafka", "did not answer", "the archive at")


class Fleet:
    def __init__(self, deployment, seed, without):
        self._deployment = deployment
        self._seed, self._without = seed, without
        self._lock = threading.Lock()
        self._ending = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise)
        self.workers = []
        self.paused = None
        self.refusals = 0
        self.failures = Counter()

    def __enter__(self):
        self._supervisor.start()
        return self

    def __exit__(self, *_):
        self._ending.set()
        self._supervisor.join()

    @property
    def awake(self):
        with self._lock:
            return [worker for worker in self.workers if worker is not self.paused]

    def is_ready(self):
        return all(worker.is_ready for worker in self.awake)

    def wait_until_ready(self):
        wait_for(self.is_ready, "the workers to be ready", 300)

    def join(self):
        with self._lock:
            self.workers.append(self._start())

    def leave(self, *workers):
        with self._lock:
            self.workers = [worker for worker in self.workers if worker not in workers]
        for worker in workers:
            worker.process.terminate()
        for worker in workers:
            if worker.process.wait(60):
                self._note_exit(worker)

    def _start(self):
        seed = f"{self._seed}/{len(self._deployment.workers)}"
        return self._deployment.start_worker(
            prelude=f"from tests.chaos.inside import prepare; prepare({seed!r}, {self._without!r})"
        )

    def _supervise(self):
        while not self._ending.wait(0.1):
            with self._lock:
                for index, worker in enumerate(self.workers):
                    if (code := worker.process.poll()) is not None:
                        if code != -signal.SIGKILL:
                            self._note_exit(worker)
                        self.workers[index] = self._start()

    def _note_exit(self, worker):
        lines = worker.log.splitlines() or [""]
        if not any("worker ready" in line for line in lines) and any(each in lines[-1] for each in _REFUSALS):
            self.refusals += 1
        else:
            self.failures[f"exit {worker.process.returncode}: {lines[-1][:300]}"] += 1
            print(f"See {worker.log_path}", flush=True)
