"""A scripted OpenAI-compatible server on loopback. It is no model: it shortens its input by rule.

    with ScriptedModel(delay_seconds=0.1) as model:
        os.environ.update(model.environment)  # OBSMEM_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY
        model.outage = Status(503)  # Every call gets this until it is None again. HANG and DROP work too.
        model.next += [Status(429), Completion("not JSON")]  # One call each, before the script is asked.

`python -m tests.scripted_model [--port N] [--delay SECONDS]` runs it alone and prints its address.
"""

import argparse
import asyncio
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field

HANG = "hang"
DROP = "drop"
SHORTENING = 8

_ENTRY = re.compile(r"^<entry n=(\d+) role=(\w+)[^\n]*>\n(.*?)\n</entry>$", re.MULTILINE | re.DOTALL)
_NUMBERED = re.compile(r"^\[(\d+)\] (\S+) [^\n]*?: ([^\n]*)$", re.MULTILINE)
_TROUBLE = re.compile(r"error|fatal|fail|panic|exception", re.IGNORECASE)
_ERROR = re.compile(r"\b(?:ERROR|FATAL)\b")


@dataclass
class Completion:
    content: object
    """Text, None, or a value to send as JSON."""
    finish_reason: str = "stop"
    refusal: str | None = None
    prompt_tokens: int | None = None
    cached_tokens: int = 0


@dataclass
class Status:
    code: int
    message: str = "scripted failure"
    error_code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """Answers 200 with this body, as a proxy in the way might."""

    body: str
    content_type: str = "application/json"


def prompt_of(request):
    return "\n".join(message["content"] for message in request["messages"])


def is_reflection(request):
    return '"edits"' in request["messages"][0]["content"]


def entries_of(request):
    """The (seq, role, text) of each entry in an Observer's request."""
    return [(int(seq), role, text) for seq, role, text in _ENTRY.findall(request["messages"][-1]["content"])]


def observation(text, *sources, actor="tool", kind="output", priority="medium", date_words=None, date=None):
    return {
        "sources": sources,
        "actor": actor,
        "kind": kind,
        "priority": priority,
        "text": text,
        "date_words": date_words,
        "date": date,
    }


def shorten(request):
    """The default script. It quotes an entry's ERROR and FATAL lines or else an eighth, and halves a log."""
    return Completion(_edits(request) if is_reflection(request) else _observations(request))


def _observations(request):
    entries = entries_of(request)
    # A token of a log is two characters or more.
    room = 2 * int(re.search(r"at most (\d+) tokens", request["messages"][-1]["content"])[1])
    share = min(1 / SHORTENING, room / sum(len(text) + 1 for _, _, text in entries))
    offered = []
    for seq, role, text in entries:
        left, has_error = max(40, int(len(text) * share)), role == "tool" and _ERROR.search(text)
        kinds = {re.sub(r"\d+", "", line) if _ERROR.search(line) else line: line for line in text.split("\n")}
        for line in sorted(kinds.values(), key=lambda line: not _TROUBLE.search(line)):
            is_error = role == "tool" and bool(_ERROR.search(line))
            quote = _start(line, 240 if is_error else min(left, 240))
            if quote and (is_error or (left >= 40 and not has_error)):
                kind = "error" if is_error else "output" if role == "tool" else "statement"
                offered.append(observation(quote, seq, actor=role, kind=kind, priority="medium" if is_error else "low"))
                left -= len(quote) + 24
    found = []
    for each in sorted(
        offered, key=lambda each: (each["kind"] != "error", len(each["text"]) * (each["kind"] == "error"))
    ):
        if not found or room >= len(each["text"]):
            found.append(each)
            room -= len(each["text"])
    task = next((_start(text, 80) for _, role, text in reversed(entries) if role == "user"), None)
    return {"observations": sorted(found, key=lambda each: each["sources"]), "task": task}


def _edits(request):
    lines = [line for line in _NUMBERED.findall(request["messages"][-1]["content"]) if line[1] != "pinned"]
    return {
        "edits": [
            {"lines": [int(number)], "text": _start(text, len(text) // 2) if index % 3 == 0 else None}
            for index, (number, _, text) in enumerate(lines)
        ]
    }


def _start(text, chars):
    """Whole words only, since half an identifier would be a new one."""
    text = text.strip()
    return text if len(text) <= chars else text[: chars + 1].rpartition(" ")[0]


class ScriptedModel:
    """`script` takes a request's JSON and gives a Completion, a Status, a Raw, HANG or DROP."""

    def __init__(self, script=shorten, *, delay_seconds=0.0, port=0, keep_requests=True):
        self.script = script
        self.delay_seconds = delay_seconds
        self.port = port
        self.outage = None
        self.next = []
        self.requests = []
        self.calls = 0
        self.in_flight = 0
        self.most_in_flight = 0
        self._keep_requests = keep_requests
        self._listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def environment(self):
        return {"OBSMEM_MODEL": "scripted", "OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "scripted"}

    def __enter__(self):
        self._thread.start()
        if not self._listening.wait(30):
            raise RuntimeError(f"the scripted model could not listen on port {self.port}")
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    async def _serve(self):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._connection, "127.0.0.1", self.port, backlog=2048)
        self.port = server.sockets[0].getsockname()[1]
        self._listening.set()
        await self._stopping.wait()
        server.close()

    async def _connection(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
                request = json.loads(await reader.readexactly(length))
                if not (response := await self._answer(request, reader)):
                    break
                writer.write(response)
                await writer.drain()
        writer.close()

    async def _answer(self, request, reader):
        self.calls += 1
        if self._keep_requests:
            self.requests.append(request)
        if len(request["messages"]) == 1:  # A worker's check at its start.
            step = self.outage or Completion("ok")
        else:
            step = self.outage or (self.next.pop(0) if self.next else self.script(request))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await (reader.read() if step == HANG else asyncio.sleep(self.delay_seconds))
        finally:
            self.in_flight -= 1
        return None if step in (HANG, DROP) else _response(step, request)


def _response(step, request):
    code, headers = 200, {"content-type": "application/json"}
    if isinstance(step, Status):
        code, headers = step.code, headers | step.headers
        body = json.dumps({"error": {"message": step.message, "code": step.error_code}})
    elif isinstance(step, Raw):
        headers, body = {"content-type": step.content_type}, step.body
    else:
        body = json.dumps(_completion(step, request))
    lines = [f"HTTP/1.1 {code} Scripted", *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, f"content-length: {len(body.encode())}", "", body]).encode()


def _completion(step, request):
    """Its usage is an estimate: three characters to a token."""
    content = step.content if step.content is None or isinstance(step.content, str) else json.dumps(step.content)
    read, written = step.prompt_tokens or len(prompt_of(request)) // 3, len(content or "") // 3
    message = {"role": "assistant", "content": content, "refusal": step.refusal}
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": step.finish_reason}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": step.cached_tokens},
        },
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A scripted OpenAI-compatible server on loopback.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0.0, metavar="SECONDS")
    options = parser.parse_args()
    with ScriptedModel(delay_seconds=options.delay, port=options.port, keep_requests=False) as model:
        print(model.url, flush=True)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
