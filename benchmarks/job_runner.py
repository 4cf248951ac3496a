"""How close one job runner comes to the ideal time with a slow model.

    python -m benchmarks.job_runner [--brokers ADDRESS] [--jobs N] [--turns N] [--output-lines N]

It fills the job topic, starts `obsmem worker --role jobs` against the scripted server, and waits for every result in
the journal. The clock runs from the first job's call. A job holds `--turns` turns of the mixed workload, each with an
output of 2k tokens; 14 make a job of the default size. `--output-lines` cuts the outputs short, which leaves out
the cost of digesting them.
"""

import argparse
import asyncio
import json
import os
import resource
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from uuid import uuid4

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from benchmarks.workload import START, mixed_workload
from obsmem_processors.intake.admit import Intake
from obsmem_schemas.events import Event
from obsmem_schemas.jobs import ObserverJob
from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.opening import open_topics
from obsmem_streams.settings import Settings
from tests.cluster import Broker
from tests.scripted_model import Completion, ScriptedModel, shorten

IN_FLIGHT = 200
MODEL_SECONDS = 2
MAX_TIMES_IDEAL = 1.5


def jobs(count: int, turns_each: int, output_lines: int | None) -> list[ObserverJob]:
    intake, events = Intake(Settings()), mixed_workload()
    turns = [events[n : n + 4] for n in range(0, len(events), 4) if len(events[n + 2]["content"]) < 10_000]
    for _, _, output, _ in turns:
        output["content"] = "\n".join(output["content"].split("\n")[:output_lines])
    admitted = cycle([[intake.admit(Event(**event), START).entry for event in turn] for turn in turns])
    made = []
    for number in range(count):
        run = (entry for turn in islice(admitted, turns_each) for entry in turn)
        entries = tuple(entry.model_copy(update={"seq": seq}) for seq, entry in enumerate(run, 1))
        made.append(ObserverJob(session=f"s{number}", time=START, entries=entries, max_tokens=20_000))
    return made


async def measure(brokers: str, backlog: list[ObserverJob], model: ScriptedModel, folder: str) -> bool:
    count = len(backlog)
    prefix = f"bench-{uuid4().hex[:8]}."
    async with Cluster(ours := Settings(brokers=brokers, topic_prefix=prefix, partitions=4)) as cluster:
        topics = await open_topics(ours, cluster)
    async with AIOKafkaProducer(bootstrap_servers=brokers) as producer:
        for job in backlog:
            await producer.send(topics.observer_jobs.name, job.to_json(), key=job.session.encode())

    arrivals = []

    def timed(request: dict) -> Completion:
        arrivals.append(time.monotonic())
        return shorten(request)

    model.script = timed
    settings = {"BROKERS": brokers, "TOPIC_PREFIX": prefix, "DATA_DIR": folder, "MODEL_CONCURRENCY": str(IN_FLIGHT)}
    environment = os.environ | model.environment | {f"OBSMEM_{name}": value for name, value in settings.items()}
    command = (Path(sys.executable).with_name("obsmem"), "worker", "--role", "jobs")
    worker = await asyncio.create_subprocess_exec(*command, env=environment)
    authors: dict[str, str] = {}
    try:
        async with AIOKafkaConsumer(
            topics.journal.name, bootstrap_servers=brokers, auto_offset_reset="earliest"
        ) as journal:
            while len(authors) < count and worker.returncode is None:
                for records in (await journal.getmany(timeout_ms=200)).values():
                    results = (json.loads(record.value) for record in records)
                    authors |= {each["session"]: each["block"]["author"] for each in results}
                ended = time.monotonic()
                await asyncio.sleep(0.05)
    finally:
        if worker.returncode is None:
            worker.terminate()
        await worker.wait()
    if len(authors) < count:
        sys.exit("the worker stopped early")

    seconds, ideal = ended - arrivals[0], count / IN_FLIGHT * MODEL_SECONDS
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{count:,} jobs in {seconds:.1f} s, {seconds / ideal:.2f} times the ideal {ideal:.0f} s")
    print(f"most calls in flight: {model.most_in_flight}; blocks by author: {dict(Counter(authors.values()))}")
    print(f"worker: {used.ru_utime + used.ru_stime:.1f} s of CPU with its start; load average {os.getloadavg()[0]:.1f}")
    by_model = set(authors.values()) == {"model"}
    return by_model and model.most_in_flight == IN_FLIGHT and seconds <= MAX_TIMES_IDEAL * ideal


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Times one job runner against a scripted 2-second model.")
    parser.add_argument("--brokers", help="a running broker, instead of a new one")
    parser.add_argument("--jobs", type=int, default=2_000)
    parser.add_argument("--turns", type=int, default=1)
    parser.add_argument("--output-lines", type=int)
    options = parser.parse_args()
    made = jobs(options.jobs, options.turns, options.output_lines)
    with (
        ScriptedModel(delay_seconds=MODEL_SECONDS, keep_requests=False) as server,
        tempfile.TemporaryDirectory() as data,
        ExitStack() as stack,
    ):
        brokers = options.brokers or stack.enter_context(Broker(Path(data, "broker"))).address
        sys.exit(not asyncio.run(measure(brokers, made, server, data)))
