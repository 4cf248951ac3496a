"""Work per worker CPU-second from `events` to `context`, on real Kafka, with the extractive Observer.

One worker runs all roles with the default settings. Its CPU time, on all threads, is counted from when it is ready
until every event is on the context topic and no job is out. The baselines are measured in the same run.
"""

import subprocess
import sys
import time
from itertools import islice

from benchmarks.rig import cpu_seconds, main, report, rig, small_messages, tool_outputs
from obsmem_processors.tokens import encoding

SESSIONS = [f"session-{number}" for number in range(100)]
WRITTEN_TOPICS = ("journal", "context", "sessions-changelog", "observer-jobs", "reflector-jobs")


def cost(bench, worker, events, total, sessions, *, flush=True):
    """CPU-seconds per event. The flush makes sure that every event has been through the Observer."""
    began = cpu_seconds(worker)
    bench.send(events, total, sessions)
    if flush:
        bench.flush(sessions)
    bench.drain()
    return (cpu_seconds(worker) - began) / total


def logs_of(tokens, total, target):
    def measure(brokers, logs):
        outputs = tool_outputs(tokens, logs)
        texts = [event["content"] for event in islice(outputs, 200)]
        megabytes = sum(len(text.encode()) for text in texts) / len(texts) / 1e6
        before = tiktoken_seconds(texts)
        with rig(brokers) as bench:
            seconds = cost(bench, bench.deployment.start_worker().ready(), outputs, total, SESSIONS[:23])
        baseline = (before + tiktoken_seconds(texts)) / 2
        detail = f"{1 / seconds:.0f} events/s, {megabytes / seconds:.1f} MB/s; tiktoken {megabytes / baseline:.1f} MB/s"
        return report(f"{tokens:,}-token logs, of bare tiktoken", baseline / seconds, least=target, detail=detail)

    return measure


def tiktoken_seconds(texts):
    encode, rounds, began = encoding().encode_ordinary, 0, time.process_time()
    while time.process_time() - began < 2:
        rounds += sum(1 for text in texts if encode(text))
    return (time.process_time() - began) / rounds


def small(brokers, _):
    total = 60_000
    with rig(brokers) as bench:
        worker = bench.deployment.start_worker().ready()
        seconds = cost(bench, worker, small_messages(), total, SESSIONS)
        worker.kill()
        bare = [sys.executable, "-m", "benchmarks.bare_faust", brokers, bench.deployment.topic("events"), str(total)]
        baseline = float(subprocess.run(bare, stdout=subprocess.PIPE, check=True).stdout)
    detail = f"{1 / seconds:,.0f} events/s; bare Faust {baseline:,.0f}"
    return report("Small messages, of a bare Faust agent", 1 / seconds / baseline, least=0.15, detail=detail)


def age(brokers, _):
    """Both are fed in rounds of 1,000 events and flushed. They take turns, as a shared machine's speed drifts."""
    events = small_messages()
    with rig(brokers) as bench:
        worker = bench.deployment.start_worker().ready()
        written, ends = [], {}
        for _ in range(5):
            for _ in range(20):
                cost(bench, worker, events, 1_000, ["old"])
            written.append(bytes_since(bench, ends) / 20_000)
        rounds = [[cost(bench, worker, events, 1_000, [each]) for each in (new, "old")] for new in SESSIONS[:20]]
    young_cost, old_cost = (sum(costs) / len(rounds) for costs in zip(*rounds, strict=True))
    detail = f"{old_cost * 1e6:.0f} µs an event against {young_cost * 1e6:.0f}"
    sizes = f"{', '.join(f'{size:,.0f}' for size in written)} bytes an event before compression, by 20,000 events"
    return report("Cost at 100,000 events, of that at 1,000", old_cost / young_cost, most=1.2, detail=detail) & report(
        "Bytes written in the last fifth, of the second", written[-1] / written[1], most=1.1, detail=sizes
    )


def bytes_since(bench, ends):
    total = 0
    for topic in WRITTEN_TOPICS:
        for record in bench.deployment.records(topic):
            if record.offset() >= ends.get(place := (topic, record.partition()), 0):
                ends[place] = record.offset() + 1
                total += len(record.key()) + len(record.value() or b"")
    return total


def many_sessions(brokers, _):
    """No flush, which would add 10,000 jobs to one side and 100 to the other."""
    costs = []
    for count in (100, 10_000):
        with rig(brokers) as bench:
            worker = bench.deployment.start_worker().ready()
            sessions = [f"session-{number}" for number in range(count)]
            costs.append(cost(bench, worker, small_messages(), 100_000, sessions, flush=False))
    detail = f"{costs[1] * 1e6:.0f} µs an event against {costs[0] * 1e6:.0f}"
    return report("Cost with 10,000 sessions, of that with 100", costs[1] / costs[0], most=2.5, detail=detail)


if __name__ == "__main__":
    sizes = {"20k": logs_of(20_000, 1_500, 0.35), "2k": logs_of(2_000, 8_000, 0.15)}
    main(__doc__, sizes | {"small": small, "age": age, "sessions": many_sessions})
