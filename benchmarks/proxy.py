"""What the proxy adds before the first byte, at about 30,000 tokens, against an embedded `append` and `context`.

The provider is a canned answer on loopback. The server is `obsmem serve` in a process of its own. Each turn is timed
three ways in a row, so that a busy machine slows all alike: embedded, straight to the provider, and through the proxy.
An answer that is not streamed has its first byte only once the reply has been recorded too.
"""

import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from obsmem import Memory
from tests.integrations.scripted_agent import Call
from tests.proxy import wire

TARGET = 3.0
TOKENS = range(27_000, 33_000)
SAMPLES = 30
NO_OBSERVATION = 100_000
PATHS = {"chat": "chat/completions", "responses": "responses", "anthropic": "messages"}


class Canned(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    answer = (b"", "")

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        body, kind = self.answer
        head = f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {len(body)}\r\n\r\n"
        self.wfile.write(head.encode() + body)


@contextmanager
def servers(folder: str) -> Iterator[tuple[int, int]]:
    """The ports of the provider and of the proxy."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Canned) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{provider.server_port}"
        settings = {"PROXY_OPENAI_URL": origin, "PROXY_ANTHROPIC_URL": origin, "OBSERVE_TOKENS": NO_OBSERVATION}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("OBSMEM_")}
        environment |= {f"OBSMEM_{name}": str(value) for name, value in settings.items()}
        command = [sys.executable, "-m", "obsmem", "serve", "--port", "0", "--data-dir", folder]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as proxy:
            try:
                address = next(filter(None, (re.search(rb"127.0.0.1:(\d+)", line) for line in proxy.stdout or ())))
                yield provider.server_port, int(address[1])
            finally:
                proxy.terminate()
                provider.shutdown()


def turn(api: str, number: int, lines: int, stream: bool) -> tuple[list[Any], Any]:
    """Has the provider answer with a call. Returns that reply and the call's result, as a history holds them."""
    request, id = {"model": "scripted"}, f"call_{number}"
    reply = getattr(wire, api)(request, number, "", {id: Call("logs", {"pod": f"api-{number}"})}, "signed")
    if stream:
        Canned.answer = "".join(getattr(wire, f"{api}_events")(request, reply)).encode(), "text/event-stream"
    else:
        Canned.answer = json.dumps(reply).encode(), "application/json"
    log = "\n".join(f"09:15:{n % 60:02} INFO api-{number} GET /cart/{n * 7919} 200" for n in range(lines))
    if api == "chat":
        return [reply["choices"][0]["message"]], {"role": "tool", "tool_call_id": id, "content": log}
    if api == "responses":
        return reply["output"], {"type": "function_call_output", "call_id": id, "output": log}
    result = {"type": "tool_result", "tool_use_id": id, "content": log}
    return [{"role": "assistant", "content": reply["content"]}], {"role": "user", "content": [result]}


def first_byte_ms(connection: http.client.HTTPConnection, path: str, body: bytes) -> float:
    start = time.perf_counter()
    connection.request("POST", path, body)
    answer = connection.getresponse()
    answer.read(1)
    elapsed = time.perf_counter() - start
    answer.read()
    assert answer.status == 200 and answer.headers.get("x-obsmem-memory", "used") == "used"
    return 1000 * elapsed


def measure(memory: Memory, ports: tuple[int, int], api: str, lines: int, stream: bool) -> Iterator[tuple[float, ...]]:
    """For each turn of the right size: its messages, and the milliseconds embedded and added by the proxy."""
    direct, proxied = (http.client.HTTPConnection("127.0.0.1", port) for port in ports)
    session, format = f"{api}-{time.time_ns()}", api.replace("chat", "openai")
    newest: Any = {"role": "user", "content": "Why is checkout slow?"}
    history = [newest]
    for number in range(10_000):
        reply, result = turn(api, number, lines, stream)
        request = {"model": "scripted", "stream": stream, "input" if api == "responses" else "messages": history}
        body = json.dumps(request).encode()
        start = time.perf_counter()
        memory.append(session, newest, format=format)
        context = memory.context(session, max_tokens=100_000)
        context.render(format)
        embedded = 1000 * (time.perf_counter() - start)
        memory.append(session, *reply, format=format)
        straight = first_byte_ms(direct, "/", body)
        added = first_byte_ms(proxied, f"/proxy/{session}/v1/{PATHS[api]}", body) - straight
        if context.tokens >= TOKENS.stop:
            return
        if context.tokens in TOKENS:
            yield len(history), embedded, added
        history += [*reply, newest := result]


def main() -> int:
    print(f"{TOKENS.start:,} to {TOKENS.stop:,} tokens; median ms of at least {SAMPLES} turns")
    print(f"{'API':<10} {'streamed':>8} {'messages':>8} {'embedded':>9} {'proxy adds':>10} {'ratio':>6}")
    missed = False
    with (
        tempfile.TemporaryDirectory() as folder,
        servers(f"{folder}/served") as ports,
        Memory(data_dir=f"{folder}/embedded", observe_tokens=NO_OBSERVATION) as memory,
    ):
        for api in sys.argv[1:] or PATHS:
            for lines, stream in ((40, True), (6, True), (40, False)):
                samples: list[tuple[float, ...]] = []
                while len(samples) < SAMPLES:
                    samples += measure(memory, ports, api, lines, stream)
                messages, embedded, added = map(statistics.median, zip(*samples, strict=True))
                ratio = added / embedded
                print(
                    f"{api:<10} {stream!s:>8} {messages:>8.0f} {embedded:>9.2f} {added:>10.2f} {ratio:>6.2f}",
                    flush=True,
                )
                missed |= ratio > TARGET
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
