"""How long it takes to build and render a context of 1,000 entries and about 30,000 tokens."""

import statistics
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from obsmem.context import Context
from obsmem_processors.intake.admit import Intake
from obsmem_processors.intake.settings import IntakeSettings
from obsmem_schemas.context import Log, Snapshot, Usage
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Event

TARGET_MS = 3.0


def make_snapshot() -> Snapshot:
    intake = Intake(IntakeSettings())
    entries: list[Entry] = []
    for turn in range(250):
        call = {"id": f"call_{turn}", "name": "logs", "arguments": f'{{"pod": "api-{turn}"}}'}
        for fields in (
            {"role": "user", "content": f"Checkout is slow again. Please look at pod api-{turn} and tell me why."},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "call_id": call["id"], "content": f"09:15:02 WARN pool is {turn % 100}% full\n" * 4},
            {"role": "assistant", "content": "Its connection pool is filling up, but no request has failed yet."},
        ):
            entry = intake.admit(Event.model_validate({"session": "s", **fields}), datetime.now(UTC)).entry
            entries.append(entry.model_copy(update={"seq": len(entries) + 1}))
    return Snapshot(log=Log(session="s"), tail=tuple(entries), usage=Usage(session="s"))


def median_ms(run: Callable[[], object]) -> float:
    times = []
    for _ in range(200):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times)


def main() -> int:
    snapshot = make_snapshot()
    print(f"{len(snapshot.tail):,} entries, {sum(entry.tokens for entry in snapshot.tail):,} tokens; median CPU ms")
    print(f"{'format':<10} {'no limit':>10} {'max_tokens':>10}")

    def read(format: str, max_tokens: int | None) -> object:
        return Context(snapshot, max_tokens=max_tokens).render(format)

    missed = False
    for format in ("text", "openai", "responses", "anthropic"):
        plain, limited = (median_ms(partial(read, format, limit)) for limit in (None, 100_000))
        print(f"{format:<10} {plain:>10.2f} {limited:>10.2f}")
        missed |= plain > TARGET_MS
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
