"""CPU time of the extractive Observer and Reflector on generated jobs, beside bare tiktoken on the same text."""

import random
import sys
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from obsmem_processors.blocks import make_block
from obsmem_processors.observer import observe
from obsmem_processors.reflector import reflect
from obsmem_processors.tokens import count_tokens, encoding
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Role
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Observation

MESSAGE_SECONDS = 60e-6
REFLECTION_SECONDS = 0.1
LOG_TOKENS = 40_000

_START = datetime(2026, 3, 2, tzinfo=UTC)
_THINGS = ["invoice", "parcel", "refund", "contract", "replica", "dashboard", "backup", "certificate", "shipment"]
_DEEDS = ["approved by", "sent to", "held for", "checked with", "returned by", "moved to"]
_NAMES = ["Dana", "Ravi", "Mei", "Jonas", "Amara", "Lucia"]


def seconds(work: Callable[[], object]) -> float:
    """The best of several runs, since others share the machine."""
    spans = []
    for _ in range(9):
        start = time.process_time()
        work()
        spans.append(time.process_time() - start)
    return min(spans)


def job_of(events: Sequence[tuple[Role, str]]) -> ObserverJob:
    entries = []
    for seq, (role, text) in enumerate(events, 1):
        tokens, said_at = count_tokens(text) + 4, _START + timedelta(seconds=seq)
        entries.append(Entry(seq=seq, time=said_at, role=role, content=text, tokens=tokens, raw_tokens=tokens))
    return ObserverJob(session="s", time=_START, entries=tuple(entries), max_tokens=LOG_TOKENS // 2)


def message(rng: random.Random) -> tuple[Role, str]:
    what = f"The {rng.choice(_THINGS)} {rng.randrange(10**5)} was {rng.choice(_DEEDS)} {rng.choice(_NAMES)}"
    return "user" if rng.random() < 0.5 else "assistant", f"{what} earlier this morning, as we expected."


def log_line(rng: random.Random) -> str:
    if rng.random() < 0.05:
        return f"09:{rng.randrange(60):02}:07 ERROR {rng.choice(_THINGS)} not {rng.choice(_DEEDS)} {rng.choice(_NAMES)}"
    return f"09:{rng.randrange(60):02}:07 INFO GET /{rng.choice(_THINGS)}/{rng.randrange(10**5)} 200"


def main() -> None:
    rng = random.Random(0)
    jobs = {
        "1,500 messages": job_of([message(rng) for _ in range(1_500)]),
        "1,500 one-line outputs": job_of([("tool", log_line(rng)) for _ in range(1_500)]),
        "15 logs of 2k tokens": job_of([("tool", "\n".join(log_line(rng) for _ in range(140))) for _ in range(15)]),
    }
    missed = []
    for name, job in jobs.items():
        spent = seconds(partial(observe, job))
        bare = seconds(partial(encoding().encode_ordinary, "\n".join(entry.content for entry in job.entries)))
        raw_tokens = sum(entry.raw_tokens for entry in job.entries)
        shrinkage = raw_tokens / make_block("b", 1, job.last, observe(job), "extractive").tokens
        each = spent / len(job.entries)
        print(f"{name}: {each * 1e6:,.0f} µs each, {spent / bare:.1f}x tiktoken, {shrinkage:.1f}x smaller")
        missed += [name] if len(job.entries) > 1_000 and each > MESSAGE_SECONDS else []

    log: list[Observation] = []
    tokens = 0
    while tokens < LOG_TOKENS:
        job = job_of([message(rng) if rng.random() < 0.5 else ("tool", log_line(rng)) for _ in range(400)])
        block = make_block(str(tokens), 1, job.last, observe(job), "extractive")
        log, tokens = log + list(block.observations), tokens + block.tokens
    spent = seconds(partial(reflect, log, LOG_TOKENS // 2))
    print(f"Reflection of {tokens:,} tokens in {len(log):,} observations: {spent * 1e3:.0f} ms")
    missed += ["reflection"] if spent > REFLECTION_SECONDS else []
    if missed:
        sys.exit(f"Too slow: {', '.join(missed)}")


if __name__ == "__main__":
    main()
