"""How long one session's appends wait while another client loads the server, and what a large webhook takes.

python -m benchmarks.server [--obsmem PROGRAM]
"""

import argparse
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2

from benchmarks.rig import report

WAIT_MS = 500
BODY_BYTES = 30_000_000


@contextmanager
def server(program):
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "serve", "--port=0", f"--data-dir={folder}"]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("OBSMEM_")}
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
            try:
                url = process.stderr.readline().split()[-1]
                with httpx2.Client(base_url=url, trust_env=False, timeout=600) as http:
                    http.post("/v1/webhooks/warm", json=[{"n": n} for n in range(5_000)]).raise_for_status()
                    yield http, process.pid
            finally:
                process.kill()


def grep(http):
    http.post("/v1/events", json={"session": "zeros", "role": "tool", "content": "0 " * 1_000_000}).raise_for_status()
    return lambda: http.get("/v1/sessions/zeros/recall", params={"grep": "0" * 300 + "1"})


def batch(sessions):
    events = ({"session": f"b{n % sessions}", "role": "user", "content": f"Order {n} is late."} for n in range(20_000))
    body = "\n".join(map(json.dumps, events))
    return lambda http: lambda: http.post("/v1/events", content=body)


def stalled_uploads(http):
    def stall():
        with ExitStack() as stack:
            for _ in range(2):
                upload = stack.enter_context(socket.create_connection(("127.0.0.1", http.base_url.port)))
                upload.sendall(b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 67108864\r\n\r\n{")
            time.sleep(2)

    return stall


def waits(http, load):
    """Of appends made one after another for as long as `load` runs, in ms, and how many were refused."""
    times, refused = [], 0
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load)
        while not (loading.done() and times):
            start = time.monotonic()
            refused += http.post("/v1/events", json={"session": "other", "role": "user", "content": "Hi."}).is_error
            times.append(1000 * (time.monotonic() - start))
            time.sleep(0.05)
        if response := loading.result():
            response.raise_for_status()
    return times, refused


def peak_bytes(pid):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--obsmem", default=Path(sys.executable).with_name("obsmem"), help="another version's command")
    parser.add_argument("--only", choices=["waits", "memory"])
    options, met = parser.parse_args(), []
    loads = {
        "nothing": lambda http: lambda: time.sleep(2),
        "a grep for 300 zeros over 2 MB": grep,
        "20,000 events for one session": batch(1),
        "20,000 events for 1,000 sessions": batch(1_000),
        "two stalled uploads of 64 MiB": stalled_uploads,
    }
    with server(options.obsmem) as (http, _):
        for name, prepare in loads.items() if options.only != "memory" else ():
            times, refused = waits(http, prepare(http))
            detail = f"Median {statistics.median(times):.0f} ms, of {len(times)} appends; {refused} refused."
            met += [report(f"Longest append beside {name}", max(times), most=WAIT_MS, unit=" ms", detail=detail)]
            met += [not refused]
    for item in ("{},", "[],", '{"id":1234,"state":"ok"},') if options.only != "waits" else ():
        with server(options.obsmem) as (http, pid):
            before, start = peak_bytes(pid), time.monotonic()
            http.post("/v1/webhooks/dump", content=f"[{item * (BODY_BYTES // len(item))}0]").raise_for_status()
            grown, detail = peak_bytes(pid) - before, f"It took {time.monotonic() - start:.1f} s."
            met += [report(f"Memory for 30 MB of [{item}…], to the body", grown / BODY_BYTES, most=10, detail=detail)]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
