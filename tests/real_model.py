"""Runs the configured model through two Observer jobs and a Reflector job, and reports what the checks did.

`scripts/test-model` starts a small local model for it. It tests the checks, and says nothing of quality.
"""

import asyncio
import sys
import tempfile
from datetime import UTC, datetime, timedelta

from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import ObserverJob, ReflectorJob
from obsmem_streams.archive import Archive
from obsmem_streams.jobs import JobProcessor
from obsmem_streams.settings import Settings

START = datetime(2026, 3, 2, 9, 15, tzinfo=UTC)
RULE = "Never restart the primary database during business hours."
FATAL = "FATAL connection pool exhausted: 50 of 50 in use"
INCIDENT = [
    [
        ("user", f"Checkout has returned 502 since the v2.4.1 deploy. {RULE}"),
        ("tool", f"INFO checkout-7d9f started\n{FATAL}\nINFO health probe answered"),
        ("assistant", "I decided to roll back to v2.4.0, because v2.4.1 leaks connections."),
    ],
    [
        ("tool", "deployment checkout rolled back to v2.4.0\n3 of 3 pods are ready"),
        ("assistant", "The error rate fell from 18% to 0.2% after the rollback."),
        ("user", "Good. We will hold the review next Monday."),
    ],
]


def observer_jobs():
    seq = 0
    for messages in INCIDENT:
        entries = []
        for role, text in messages:
            seq += 1
            time, tool = START + timedelta(minutes=seq), "kubectl" if role == "tool" else None
            entries.append(Entry(seq=seq, time=time, role=role, tool=tool, content=text, tokens=30, raw_tokens=30))
        yield ObserverJob(session="real", time=START, entries=tuple(entries), max_tokens=1_000)


def report(name, result):
    block, use = result.block, result.model
    print(f"\n{name}: written by {block.author}, {len(block.observations)} observations")
    print(f"{use.input_tokens} tokens in, {use.output_tokens} out, {use.rejected_replies} replies rejected, ", end="")
    print(f"{use.dropped_observations} observations or edits dropped\n{block.text}\n", flush=True)


async def main(folder):
    # The least window keeps replies short, which a model on a CPU needs.
    settings = Settings(
        data_dir=folder, model_window_tokens=2_000, model_timeout_seconds=1_800, model_deadline_seconds=3_600
    )
    processor = JobProcessor(settings, Archive(settings, "real"))
    await processor.check()
    results = []
    for job in observer_jobs():
        results.append(await processor.run(job))
        report(f"Observer {job.id}", results[-1])
    blocks = tuple(result.block for result in results)
    target = sum(block.tokens for block in blocks) * 3 // 4
    job = ReflectorJob(session="real", time=START, id="r", generation=0, blocks=blocks, max_tokens=target)
    results.append(reflected := await processor.run(job))
    report("Reflector", reflected)
    await processor.close()

    checks = {
        "the model answered every job": all(result.model.output_tokens for result in results),
        "the fatal error was observed": "exhausted" in blocks[0].text,
        "the instruction outlasted reflection": any(
            each.kind == "instruction" for each in reflected.block.observations
        ),
        "reflection reached its target": reflected.block.tokens <= target,
    }
    for name, passed in checks.items():
        print("ok    " if passed else "FAILED", name)
    return all(checks.values())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data_dir:
        sys.exit(not asyncio.run(main(data_dir)))
