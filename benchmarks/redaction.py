"""Redaction's false alarms, speed and growth.

    python -m benchmarks.redaction [--show] [FOLDER...]

It reads Python's standard library and each folder. `--show` prints the lines that were changed, to be judged.
"""

import argparse
import sys
import sysconfig
import time
from collections.abc import Iterable
from pathlib import Path

from benchmarks.workload import mixed_workload
from obsmem_processors.redaction import Redactor

MIN_MB_PER_SECOND = 80
MAX_GROWTH = 12
HOSTILE = {
    "one endless word": "a",
    "names without values": "password=",
    "names with values": "password=a1b2 ",
    "open quotes": "token='",
    "backslashes": 'password="' + "\\" * 5000,
    "key prefixes": "sk-aaaaaaaa",
    "JWT starts": "eyJaaaaaaaaa",
    "addresses": "a://b:c",
    "private key headers": "-----BEGIN PRIVATE" + " KEY-----\n",
    "commands": "curl mysql ",
    "cookies": "cookie:a=b;",
}

redact = Redactor().redact


def seconds(text: str, repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        redact(text)
    return (time.process_time() - start) / repeats


def scan(name: str, paths: Iterable[Path], show: bool) -> None:
    size = lines = changed = 0
    spent = 0.0
    for path in paths:
        text = path.read_text(encoding="utf-8", errors="replace")
        spent += seconds(text)
        size += len(text)
        for before, after in zip(text.split("\n"), redact(text).split("\n"), strict=True):
            lines += 1
            changed += before != after
            if show and before != after:
                start = max(0, after.find("[REDACTED]") - 60)
                print(f"  {path.name}: {before[start : start + 140].strip()}")
    speed = size / max(spent, 1e-9) / 1e6
    print(f"{name}: {size / 1e6:.1f} MB, {changed:,} of {lines:,} lines changed, {speed:.0f} MB/s")


def growth(name: str, unit: str) -> float:
    small = unit * (20_000 // len(unit))
    # In turns and for equally long, so that a busy machine slows both alike.
    short, long = map(sum, zip(*((seconds(small, 10), seconds(small * 10)) for _ in range(3)), strict=True))
    print(f"{name}: 10x the input takes {long / short:.1f}x the time, {len(small) * 30 / long / 1e6:.1f} MB/s")
    return long / short


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()

    library = Path(sysconfig.get_path("stdlib"))
    # Its tests hold real test passwords and keys, which are no false alarms.
    modules = [path for path in library.rglob("*.py") if not {"test", "tests", "site-packages"} & set(path.parts)]
    scan("standard library", sorted(modules), arguments.show)
    for folder in arguments.folders:
        scan(str(folder), sorted(path for path in folder.rglob("*") if path.is_file()), arguments.show)
    logs = "\n".join(event["content"] for event in mixed_workload())
    speed = len(logs) / seconds(logs, 5) / 1e6
    print(f"generated logs: {speed:.0f} MB/s")
    print(f"short message: {seconds('Why is checkout returning 502s since the 09:10 deploy?', 10_000) * 1e6:.1f} µs")
    worst = max(growth(name, unit) for name, unit in HOSTILE.items())
    sys.exit(speed < MIN_MB_PER_SECOND or worst > MAX_GROWTH)


if __name__ == "__main__":
    main()
