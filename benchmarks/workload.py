"""The mixed workload: 120 turns of a user message, one tool call, its output and a reply. 2.0M tokens in all.

    python -m benchmarks.workload [--logs FOLDER] [--session NAME] > events.jsonl

The outputs are logs: 84 of 2k tokens, 30 of 20k and 6 of 200k. Each has five errors planted, at 0, 10, 25, 50 and
100% of its length. The logs are generated, unless a folder of real `*.log` files is given.
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, cycle
from pathlib import Path
from typing import Any

from obsmem_processors.tokens import count_tokens

OUTPUT_TOKENS = [2_000] * 84 + [20_000] * 30 + [200_000] * 6
PLACES = (0, 0.1, 0.25, 0.5, 1)
START = datetime(2026, 3, 2, 9, tzinfo=UTC)
PLANTED = re.compile(r"\bfault-[0-9a-f]{8}\b")
"""Each planted error holds one such code, and nothing else does."""

_SERVICES = ("checkout", "ledger", "search", "mailer", "gateway", "inventory", "billing", "profile")
_FAULTS = (
    "ERROR could not renew the lease on {service}-primary",
    "ERROR write to /var/lib/{service}/wal failed: no space left on device",
    "FATAL certificate for {service}.internal has expired",
    "ERROR deadlock detected while updating {service}_accounts",
    "ERROR checksum mismatch in the snapshot of {service}",
    "FATAL worker of {service} was killed: out of memory",
    "ERROR upstream {service}-replica refused the connection",
    "ERROR schema migration of {service} was rolled back",
    "ERROR quota exceeded for the bucket {service}-exports",
)
_ROUTINE = {
    "INFO http GET /api/v2/orders/{n} status=200 bytes={n} took={ms}ms trace={hex}": 40,
    "INFO http POST /api/v2/carts/{n}/items status=201 took={ms}ms trace={hex}": 15,
    "DEBUG cache hit key=product:{n} ttl={ms}s": 15,
    "DEBUG pool acquired connection {ms} after {ms}us": 10,
    "INFO consumer committed offset {n} on partition {ms}": 8,
    "INFO probe /healthz answered in {ms}ms": 6,
    "DEBUG gc freed {n} bytes in {ms}ms": 3,
    "INFO scheduler finished refresh-prices with {n} rows": 1,
    "WARN query on order_lines was slow: {n}us": 1,
    "WARN retrying request {hex} to 10.4.{ms}.{ms}": 0.5,
    "INFO configuration reloaded at revision {n}": 0.1,
}


def mixed_workload(logs: Path | None = None, *, session: str = "mixed", seed: int = 0) -> list[dict[str, Any]]:
    rng = random.Random(seed)
    sources = cycle(_real_lines(logs) if logs else [_generated_lines(rng)])
    events: list[dict[str, Any]] = []
    for turn, tokens in enumerate(rng.sample(OUTPUT_TOKENS, len(OUTPUT_TOKENS))):
        service, call_id = rng.choice(_SERVICES), f"call-{turn}"
        call = {"id": call_id, "name": "read_logs", "arguments": json.dumps({"service": service})}
        output = _output(next(sources), tokens, service, rng)
        for message in (
            {"role": "user", "content": f"Look at the latest logs of {service} and tell me whether anything is wrong."},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool": "read_logs", "call_id": call_id, "content": output},
            {"role": "assistant", "content": f"I read the logs of {service}. A few errors there need a closer look."},
        ):
            time = START + timedelta(seconds=15 * len(events))
            events.append({"session": session, "id": f"e-{len(events)}", "time": time.isoformat(), **message})
    return events


def log_outputs(tokens: int, logs: Path | None = None) -> Iterator[str]:
    """Endless outputs of one size."""
    rng = random.Random(0)
    for source in cycle(_real_lines(logs) if logs else [_generated_lines(rng)]):
        yield _output(source, tokens, rng.choice(_SERVICES), rng)


def _output(source: Iterator[str], tokens: int, service: str, rng: random.Random) -> str:
    lines: list[str] = []
    while tokens > 0:
        batch = [next(source) for _ in range(1 + tokens // 500)]
        tokens -= count_tokens("\n".join(batch) + "\n")
        lines += batch
    length = len(lines)
    for place, fault in zip(reversed(PLACES), rng.sample(_FAULTS, len(PLACES)), strict=True):
        lines.insert(int(place * length), f"{fault.format(service=service)} (fault-{rng.getrandbits(32):08x})")
    return "\n".join(lines)


def _real_lines(folder: Path) -> list[Iterator[str]]:
    """Each output goes on where the last one from its file stopped, and starts again at the file's end."""
    if not (paths := sorted(folder.glob("*.log"))):
        raise SystemExit(f"{folder} holds no *.log files")
    return [cycle(path.read_text(encoding="utf-8", errors="replace").splitlines()) for path in paths]


def _generated_lines(rng: random.Random) -> Iterator[str]:
    for number in count():
        [template] = rng.choices(list(_ROUTINE), list(_ROUTINE.values()))
        line = template.format(
            n=rng.randrange(10**5, 10**6), ms=rng.randrange(5, 90), hex=f"{rng.getrandbits(64):016x}"
        )
        yield f"{(START + timedelta(milliseconds=37 * number)).isoformat(timespec='milliseconds')[:-6]}Z {line}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Prints the mixed workload as JSON Lines.")
    parser.add_argument("--logs", type=Path, metavar="FOLDER")
    parser.add_argument("--session", default="mixed")
    options = parser.parse_args()
    for event in mixed_workload(options.logs, session=options.session):
        print(json.dumps(event))
