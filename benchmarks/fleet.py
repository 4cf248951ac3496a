"""What a fleet depends on besides speed: memory, recovery, fairness and sharing, on real Kafka."""

import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from random import Random

from benchmarks.rig import cpu_seconds, main, report, resident_mb, rig, small_messages, tool_outputs
from obsmem import Memory
from obsmem_schemas.limits import MIB
from obsmem_streams.kafka.topics import Topic

SESSIONS = [f"session-{number}" for number in range(100)]


def backlog(brokers, logs):
    outputs = tool_outputs(20_000, logs)
    size = sum(len(event["content"].encode()) for event in islice(outputs, 200)) / 200
    with rig(brokers) as bench:
        bench.send(outputs, round(2e9 / size), SESSIONS[:23])
        worker = bench.deployment.start_worker()
        peaks = [0.0] * 4
        while (taken := bench.taken()) != (bench.sent, 0):
            quarter = min(3, 4 * taken[0] // bench.sent)
            peaks[quarter] = max(peaks[quarter], resident_mb(worker))
            time.sleep(0.2)
    detail = f"Peaks by quarter of {bench.sent:,} outputs: {', '.join(f'{peak:.0f}' for peak in peaks)} MB"
    return report("Memory at the end of 2 GB, of the second quarter", peaks[3] / peaks[1], most=1.15, detail=detail)


def state(brokers, logs):
    """Measured on the sessions role alone, as growth between two equal sets of sessions."""
    with rig(brokers) as bench:
        bench.deployment.start_worker("--role=intake", "--role=jobs")
        worker = bench.deployment.start_worker("--role=sessions").ready()
        for what, events, each, count in [
            ("10 small messages", small_messages(), 10, 5_000),
            ("1,000 small messages (a nearly full tail)", small_messages(), 1_000, 60),
            ("74 logs of 2k tokens (a log and a nearly full tail)", tool_outputs(2_000, logs), 74, 100),
        ]:
            sizes = []
            for half in "ab":
                bench.send(events, each * count, [f"{each}{half}{number}" for number in range(count)])
                bench.drain()
                sizes.append(resident_mb(worker))
            print(f"State of a session with {what}: {(sizes[1] - sizes[0]) / count * 1000:.0f} kB", flush=True)
    return True


def recovery(brokers, _):
    """Two workers share 100,000 events; then one is killed, and every session must answer again."""
    with rig(brokers) as bench:
        workers = [bench.deployment.start_worker() for _ in range(2)]
        for worker in 2 * workers:
            worker.ready()
            time.sleep(1)
        began = [cpu_seconds(worker) for worker in workers]
        bench.send(small_messages(), 100_000, SESSIONS)
        bench.drain()
        spent = [cpu_seconds(worker) - start for worker, start in zip(workers, began, strict=True)]
        bench.send(small_messages(), 2_000, SESSIONS)
        workers[0].kill()
        killed_at = time.monotonic()
        bench.send(small_messages(), len(SESSIONS), SESSIONS)
        while bench.taken()[0] < bench.sent:
            time.sleep(0.05)
        seconds = time.monotonic() - killed_at
    shared = report("The lesser worker's share of the CPU time", 100 * min(spent) / sum(spent), least=35, unit="%")
    return shared & report("Until every session's output resumes after kill -9", seconds, most=20, unit=" s")


def huge_output(brokers, logs):
    text = "\n".join(event["content"] for event in islice(tool_outputs(200_000, logs, 80), 80))[: 31 * MIB]
    return _beside("31 MiB of logs", text, brokers)


def huge_line(brokers, _):
    return _beside("one line of 28 MB", b64encode(Random(0).randbytes(21_000_000)).decode(), brokers)


def _beside(what, text, brokers):
    events = Topic("events", 12)
    other = next(each for each in SESSIONS if events.partition_of(each) == events.partition_of("huge"))
    with rig(brokers) as bench, Memory(**bench.deployment.settings) as memory, ThreadPoolExecutor(1) as pool:
        worker = bench.deployment.start_worker().ready()
        memory.context(other)
        memory.append("huge", {"role": "tool", "content": text})
        began, waits = time.monotonic(), []
        huge = pool.submit(memory.context, "huge", timeout=300)
        for event in small_messages():
            sent_at = time.monotonic()
            memory.append(other, event)
            memory.context(other)
            waits.append(time.monotonic() - sent_at)
            if huge.done():
                break
        seconds = time.monotonic() - began
        assert huge.result().tail and "rebalancing" not in worker.log
    detail = f"The output took {seconds:.1f} s, with no rebalance; {len(waits)} round trips beside it"
    return report(f"Longest wait on the same partition as {what}", max(waits), most=2, unit=" s", detail=detail)


def many_sessions(brokers, _):
    names = [f"session-{number}" for number in range(10_000)]
    with rig(brokers) as bench, Memory(**bench.deployment.settings) as memory:
        worker = bench.deployment.start_worker().ready()
        bench.send(small_messages(), len(names), names)
        bench.drain()
        memory.sessions()
        began, spent = time.monotonic(), cpu_seconds(worker)
        memory.flush(names[:1_000])
        seconds, spent = time.monotonic() - began, cpu_seconds(worker) - spent
        print(f"Flushing 1,000 sessions together: {seconds:.1f} s, and {spent:.1f} s of the worker's CPU", flush=True)
        time.sleep(5)
        spent = cpu_seconds(worker)
        time.sleep(20)
        share = (cpu_seconds(worker) - spent) / 20
    return report("An idle worker's share of a core, with 10,000 sessions", 100 * share, most=3, unit="%")


if __name__ == "__main__":
    parts = {"backlog": backlog, "state": state, "recovery": recovery, "huge": huge_output, "line": huge_line}
    main(__doc__, parts | {"many": many_sessions})
