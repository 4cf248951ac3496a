"""What the Kafka benchmarks share: loads, a sender, and a worker's use of CPU and memory (Linux only)."""

import argparse
import json
import os
import random
import tempfile
import time
from contextlib import ExitStack, contextmanager
from itertools import count, cycle, islice
from pathlib import Path

from confluent_kafka import Producer

from benchmarks.workload import log_outputs
from obsmem.backends import open_backend
from obsmem_schemas.events import Command
from obsmem_streams.settings import Settings
from tests.cluster import Broker, Deployment

_PHRASES = (
    ["Please check", "I looked at", "We should move", "Ana asked about", "Can you explain", "I have restarted"],
    ["the invoice export", "the checkout service", "our Dublin region", "the nightly backup", "the search index"],
    ["before Friday,", "since the last deploy,", "for customer {n},", "in ticket OPS-{n},", "once more,"],
    ["because it failed twice.", "as it took {n} ms.", "and tell the team.", "but keep the old data.", "thanks."],
)


def small_messages():
    words = random.Random(0)
    for role in cycle(["user", "assistant"]):
        yield {"role": role, "content": " ".join(map(words.choice, _PHRASES)).format(n=words.randrange(10_000))}


def tool_outputs(tokens, logs, distinct=200):
    """They repeat after `distinct`. A worker keeps no digest, but does remember small things such as token counts."""
    return cycle(
        [{"role": "tool", "tool": "logs", "content": each} for each in islice(log_outputs(tokens, logs), distinct)]
    )


def cpu_seconds(worker):
    fields = Path(f"/proc/{worker.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_mb(worker):
    return int(Path(f"/proc/{worker.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Rig:
    """A deployment with the default settings, a fast sender and a reader."""

    def __init__(self, deployment, reader):
        self.deployment = deployment
        self.reader = reader
        self.sent = 0
        self._ids = count()
        options = {"partitioner": "murmur2", "compression.type": "lz4", "linger.ms": 50}
        self._producer = Producer({"bootstrap.servers": deployment.settings["brokers"], **options})

    def send(self, events, total, sessions):
        """Deals the events to the sessions in turn."""
        for event, session in zip(islice(events, total), cycle(sessions), strict=False):
            value = json.dumps(event | {"session": session, "id": f"e{next(self._ids)}"})
            self._producer.produce(self.deployment.topic("events"), value, session)
            self.sent += 1
            while len(self._producer) > 5_000:
                self._producer.poll(0.01)
        self._producer.flush()

    def flush(self, sessions):
        self.reader.send([Command(session=session, action="flush") for session in sessions])

    def taken(self):
        """Events on the context topic, and jobs that are out."""
        usages = self.reader.usages(3_600)
        return sum(usage.events for usage in usages), sum(usage.pending_jobs for usage in usages)

    def drain(self):
        while self.taken() != (self.sent, 0):
            for worker in self.deployment.workers:
                assert worker.process.poll() in (None, -9), worker.log
            time.sleep(0.1)


@contextmanager
def rig(brokers):
    with tempfile.TemporaryDirectory() as folder, Deployment(brokers, folder, partitions=12) as deployment:
        reader = open_backend(Settings(**deployment.settings))
        try:
            yield Rig(deployment, reader)
        finally:
            reader.close()


def report(what, figure, *, least=None, most=None, unit="x", detail=""):
    met = (least is None or figure >= least) and (most is None or figure <= most)
    target = f"at least {least:g}{unit}" if least is not None else f"at most {most:g}{unit}"
    print(f"{what}: {figure:.3g}{unit} ({target}: {'met' if met else 'MISSED'}). {detail}", flush=True)
    return met


def main(description, parts):
    """Each part takes the broker's address and the folder of logs, and returns whether it met its targets."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--logs", type=Path, metavar="FOLDER", help="real *.log files, instead of generated logs")
    parser.add_argument("--brokers", help="a running broker, instead of a new one")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        brokers = options.brokers or stack.enter_context(Broker(folder)).address
        met = [parts[name](brokers, options.logs) for name in options.only or parts]
    raise SystemExit(not all(met))
