"""Search at scale: its time against grep and against a tenth of the data, the index's size, and the cost to `append`.

    python -m benchmarks.search [--sessions 10000] [--logs FOLDER] [--folder KEEP]

Each session is one investigation with 100 kB of logs. All have the same kinds of line, so most terms are common, which
is the hard case for an index. Times are CPU time. A `--folder` keeps the data for the next run.
"""

import argparse
import random
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.workload import PLANTED, START, log_outputs
from obsmem import Memory
from obsmem.backends import open_backend
from obsmem_schemas.events import Event
from obsmem_streams.settings import load_settings

QUERIES = [
    "certificate expired",
    "ledger worker killed, out of memory",
    "no space left on device",
    "deadlock updating billing_accounts",
    '"refused the connection" gateway',
    "why was the schema migration rolled back?",
    "slow query on order_lines",
    "checksum mismatch snapshot inventory",
    "could not renew lease",
    "quota exceeded mailer-exports",
    "service-417 restart",
]
_OUTPUT_TOKENS = (32_000, 8_000, 2_000)
Message = dict[str, Any]


def investigations(logs: Path | None) -> Iterator[list[Message]]:
    outputs = [log_outputs(tokens, logs) for tokens in _OUTPUT_TOKENS]
    for number in count():
        service = f"service-{number % 1_000}"
        messages: list[Message] = [{"role": "user", "content": f"Find out why {service} is failing."}]
        for part, source in enumerate(outputs):
            call = {"id": f"c{part}", "name": "read_logs", "arguments": {"pod": f"{service}-{part}"}}
            messages += [
                {"role": "assistant", "content": "", "tool_calls": [call]},
                {"role": "tool", "tool": "read_logs", "call_id": call["id"], "content": next(source)},
            ]
        messages.append({"role": "assistant", "content": f"The cause is a stale lease. Restarting {service} fixed it."})
        yield [each | {"time": START + timedelta(minutes=number)} for each in messages]


def fill(folder: Path, sessions: int, logs: Path | None) -> None:
    """The tenth is a copy of the whole, made when that has a tenth of its sessions."""
    size = 0
    with Memory(data_dir=folder / "whole") as memory:
        for number, messages in enumerate(islice(investigations(logs), sessions), 1):
            memory.append(f"prod/{number}", *messages)
            memory.flush(f"prod/{number}")
            size += sum(len(each["content"].encode()) for each in messages)
            if number == sessions // 10:
                shutil.copytree(folder / "whole", folder / "tenth")
            if number % 500 == 0:
                print(f"{number:,} sessions stored", file=sys.stderr, flush=True)
    (folder / "bytes").write_text(str(size))


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def search_targets(folder: Path) -> list[bool]:
    for stale in folder.glob("*/search.sqlite*"):
        stale.unlink()
    originals = int((folder / "bytes").read_text())
    with Memory(data_dir=folder / "whole") as whole, Memory(data_dir=folder / "tenth") as tenth:
        names = whole.sessions()
        _, built = (seconds(partial(each.search, "lease", timeout=float("inf"))) for each in (tenth, whole))
        size = sum(file.stat().st_size for file in folder.glob("whole/search.sqlite*"))
        print(f"{len(names):,} sessions, {originals / 1e6:,.0f} MB of originals, indexed in {built:,.0f} s")
        print(f"index: {size / 1e6:,.0f} MB, {size / originals:.2f} of the originals (at most 0.5)", flush=True)
        # The first sessions are in both.
        codes = [PLANTED.findall(whole.recall(f"prod/{number}", 7).text)[0] for number in range(1, 5)]
        assert all(code in whole.search(code).text for code in codes)
        times: dict[Memory, list[float]] = {whole: [], tenth: []}
        for query in [*QUERIES, *codes] * 3:
            for memory, taken in times.items():
                taken.append(seconds(partial(memory.search, query)))
        large, small = median(times[whole]), median(times[tenth])
        print(f"search of all: median {large * 1e3:.0f} ms, slowest {max(times[whole]) * 1e3:.0f} ms")
        print(f"with a tenth: median {small * 1e3:.0f} ms, so {large / small:.2f} times (at most 3)", flush=True)
        for label, sessions in (("one session", "prod/7"), ("prod/1*", "prod/1*")):
            taken = [seconds(partial(whole.search, query, sessions)) for query in QUERIES]
            print(f"search of {label}: median {median(taken) * 1e3:.0f} ms")
        grep = seconds(lambda: [whole.recall(name, grep=codes[0]) for name in names])
        print(f"grep of all: {grep:,.1f} s, {grep / large:,.0f} times a search (at least 100)")
        whole.append("brief", {"role": "user", "content": "Forget this."})
        whole.search("forget")
        print(f"forget: {seconds(partial(whole.forget, 'brief')):.1f} s")
    return [size <= originals / 2, large <= 3 * small, grep >= 100 * large]


def append_target(logs: Path | None) -> bool:
    """Embedded, `append` does no index work. A server indexes in the background, and that is what is measured."""
    work = [
        [Event(session=f"s{number}", **each) for each in messages]
        for number, messages in enumerate(islice(investigations(logs), 150))
    ]
    times: dict[bool, list[float]] = {False: [], True: []}
    for serving in random.Random(0).sample([False, True] * 4, 8):
        with (
            TemporaryDirectory() as folder,
            closing(open_backend(load_settings(data_dir=folder), serving=serving)) as backend,
        ):
            times[serving].append(seconds(lambda: [backend.send(events) for events in work]))
    slower = median(times[True]) / median(times[False])
    print(f"append in a server that indexes: {slower:.3f} times as long as with no index (at most 1.1)")
    return slower <= 1.1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--logs", type=Path, metavar="FOLDER", help="real *.log files, instead of generated logs")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = options.folder or Path(temporary)
        if not (folder / "bytes").exists():
            fill(folder, options.sessions, options.logs)
        met = [*search_targets(folder), append_target(options.logs)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
