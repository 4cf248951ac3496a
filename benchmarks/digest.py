"""The digest's speed beside tiktoken's, and how its time and memory grow.

    python -m benchmarks.digest [--only speed|growth] [--mebibytes N] [LOG...]

Speed is measured on the given logs, or else on generated ones. Growth is always measured on generated input.
"""

import argparse
import json
import multiprocessing
import random
import resource
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from benchmarks.workload import mixed_workload
from obsmem_processors.digest import digest, findings
from obsmem_processors.redaction import Redactor
from obsmem_processors.tokens import count_tokens, encoding

MAX_TIME_GROWTH = 12
MAX_MEMORY_GROWTH = 10
MAX_TIMES_TIKTOKEN = 8
MEBIBYTE = 1 << 20


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed(paths: list[Path]) -> bool:
    """Cold is each log's first digest. Warm is its second, when the cache of words has seen it."""
    outputs = [event["content"] for event in mixed_workload() if event["role"] == "tool"]
    small = [output for output in outputs if count_tokens(output) < 5_000]
    logs = [path.read_bytes().decode(errors="replace") for path in paths] or [o for o in outputs if o not in small]
    encode, redact = encoding().encode_ordinary, Redactor().redact
    digest(redact(small[0]))
    bare = redaction = counting = digesting = warm = 0.0
    for log in logs:
        bare += seconds(partial(encode, log))
        redaction += seconds(partial(redact, log))
        counting += seconds(partial(count_tokens, log))
        digesting += seconds(once := partial(digest, log, raw_tokens=count_tokens(log)))
        warm += seconds(once)
    print(f"{len(logs)} logs, {sum(map(len, logs)) / 1e6:.1f} MB; tiktoken takes {bare:.2f} s. As shares of that:")
    print(f"  digest {digesting / bare:.2f} + redaction {redaction / bare:.2f} = {(digesting + redaction) / bare:.2f}")
    print(f"  the same, warm: {(warm + redaction) / bare:.2f}")
    print(f"  counting the input's tokens, which intake does anyway: {counting / bare:.2f}")
    finding = sum(seconds(partial(findings, log)) for log in small)
    print(f"findings() on 2k-token logs: {finding / sum(seconds(partial(encode, log)) for log in small):.1f}x tiktoken")
    return digesting + redaction <= bare


def _word(rng: random.Random) -> str:
    return "".join(rng.choices(ascii_lowercase, k=rng.randint(3, 9)))


def _words(rng: random.Random, number: int) -> str:
    return " ".join(_word(rng) for _ in range(number))


def _record(rng: random.Random, number: int) -> str:
    return json.dumps({"id": number, "name": _word(rng), "status": "ok", "took_ms": rng.randrange(90)})


# The start, what repeats, and the end.
Case = tuple[str, Callable[[random.Random, int], str], str]
CASES: dict[str, Case] = {
    "a usual log": ("", lambda rng, n: f"2026-03-02 09:{n % 60:02}:00 INFO order {n} took {rng.randrange(90)}ms\n", ""),
    "one endless line": ("", lambda rng, n: f"{_word(rng)}={n} ", ""),
    "one endless word": ("", lambda rng, n: "x" * 100, ""),
    "all lines distinct": ("", lambda rng, n: f"INFO {_words(rng, 7)}\n", ""),
    "all errors distinct": ("", lambda rng, n: f"ERROR {_words(rng, 7)}\n", ""),
    "short lines": ("", lambda rng, n: f"{n}\n", ""),
    "wide JSON list": ("[", lambda rng, n: _record(rng, n) + ",", "{}]"),
    "wide JSON object": ("{", lambda rng, n: f'"{_word(rng)}{n}": {n},', '"end": 0}'),
    "deep JSON": ("", lambda rng, n: '{"a":[' * 10, ""),
    "long string in JSON": ('{"stdout": "', lambda rng, n: f"INFO step {n} done\\n", '", "stderr": "no space"}'),
    "CSV": ("id,name,city,amount\n", lambda rng, n: f"{n},{_word(rng)},{_word(rng)},{rng.randrange(999)}\n", ""),
    "JSON Lines": ("", lambda rng, n: _record(rng, n) + "\n", ""),
    "series in JSON": ('{"values": [', lambda rng, n: f'[{1772442000 + n}, "{rng.uniform(90, 99):.9f}"],', "[1, 1]]}"),
    "YAML": ("items:\n", lambda rng, n: f"- name: {_word(rng)}{n}\n  about: {_words(rng, 9)}\n  size: {n}\n", ""),
    "XML": ("<jobs>", lambda rng, n: f'<job name="{_word(rng)}" state="done" took="{n}"/>\n', "</jobs>"),
    "diff": ("--- a/x\n+++ b/x\n", lambda rng, n: f"@@ -{n} +{n} @@\n-size: {n}\n+size: {_word(rng)}\n", ""),
    "paths": ("", lambda rng, n: f"src/{_word(rng)[0]}/{_word(rng)}.py\n", ""),
    "HTML": ("<html><body>", lambda rng, n: f"<div><p>{_words(rng, 20)} <b>{n}</b>.</p>", "</body></html>"),
    "prose": ("", lambda rng, n: f"{_words(rng, 24).capitalize()}. " + "\n\n" * (n % 4 == 0), ""),
}


def _parts(case: Case, size: int) -> Iterator[str]:
    start, repeated, end = case
    rng = random.Random(0)
    yield start
    for number in count():
        part = repeated(rng, number)
        if (size := size - len(part)) < 100:
            break
        yield part
    yield end


def _measure(path: Path) -> tuple[float, int]:
    """Seconds, and the bytes by which the peak of resident memory rose."""
    digest("a line to load what is loaded once\n" * 200)
    text = path.read_text()
    reader, writer = multiprocessing.Pipe()

    def run() -> None:  # A fork starts with its own peak, which the reading above has not raised.
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        took = seconds(partial(digest, text))
        writer.send((took, 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)))

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join()
    if child.exitcode:
        raise RuntimeError(f"the digest of {path} failed")
    return reader.recv()


def _grow(case: Case, size: int) -> tuple[float, float, int]:
    """Seconds for a tenth of `size` and for all of it, and the memory for all of it."""
    results = []
    with TemporaryDirectory() as folder:
        for part in (size // 10, size):
            with (path := Path(folder, "input")).open("w") as file:
                file.writelines(_parts(case, part))
            results.append(_measure(path))
    return results[0][0], *results[1]


def growth(size: int) -> bool:
    met = True
    usual = "".join(_parts(CASES["a usual log"], size))
    bare = seconds(partial(encoding().encode_ordinary, usual))
    del usual
    print(f"tiktoken takes {bare:.1f} s for the usual log")
    print(f"{'input':22}{'a tenth':>9}{f'{size / MEBIBYTE:g} MiB':>9}{'growth':>8}{'memory':>8}{'tiktoken':>9}")
    for name, case in CASES.items():
        short, long, memory = _grow(case, size)
        if long > MAX_TIME_GROWTH * short:  # A busy machine moves one timing by more than the margin.
            again = _grow(case, size)
            short, long = (short + again[0]) / 2, (long + again[1]) / 2
        within = long <= MAX_TIME_GROWTH * short and memory <= MAX_MEMORY_GROWTH * size
        within &= long <= MAX_TIMES_TIKTOKEN * bare
        figures = f"{short:8.2f}s{long:8.2f}s{long / short:7.1f}x{memory / size:7.1f}x{long / bare:8.1f}x"
        print(f"{name:22}{figures}", "" if within else "MISS")
        met &= within
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measures the digest's speed and growth.")
    parser.add_argument("logs", nargs="*", type=Path, metavar="LOG")
    parser.add_argument("--only", choices=["speed", "growth"])
    parser.add_argument("--mebibytes", type=float, default=32, help="the size of the larger input for growth")
    options = parser.parse_args()
    grows_well = options.only == "speed" or growth(int(options.mebibytes * MEBIBYTE))
    fast = options.only == "growth" or speed(options.logs)
    sys.exit(0 if grows_well and fast else 1)
