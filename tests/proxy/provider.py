"""A scripted provider on loopback that speaks all three APIs, streamed or not, and answers 400 where a real one would.

It checks each request against the SDK's types, pairs calls with results, counts cache markers, and refuses thinking
whose text or prefix has changed, and reasoning that has lost its seal or its item.
"""

import hashlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise

from tests.integrations.scripted_agent import Call
from tests.loopback import Loopback
from tests.proxy import wire
from tests.rendering.validity import as_cached, check_anthropic, check_openai, check_responses, count_markers


@dataclass
class Status:
    code: int
    headers: dict = field(default_factory=dict)


@dataclass
class Stalled:
    """Streams the start of `step`, and waits. Then it sends the rest, or breaks off."""

    step: object
    goes_on: bool = True
    waiting: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)
    was_hung_up_on: threading.Event = field(default_factory=threading.Event)


class Provider(Loopback):
    """A step answers one request: text, a Call, a list of those, Status, Stalled, or a function of the request."""

    def __init__(self):
        self._numbers = count(1)
        self._followers = {}
        self.reset()
        provider = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                provider._answer(self, self.rfile.read(int(self.headers.get("content-length", 0))))

            do_GET = do_POST

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 1024

            def handle_error(self, *_):
                pass

        super().__init__(Server, Handler)
        self.settings = {"proxy_openai_url": f"{self.origin}/v1", "proxy_anthropic_url": self.origin}

    def reset(self):
        self.steps, self.requests, self.bodies, self.calls, self.faults = [], [], [], [], []

    def _answer(self, http, body):
        self.calls.append((http.path, http.headers))
        api = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "anthropic"}.get(
            http.path.partition("?")[0]
        )
        if api is None:
            return _send(http, 200, {"path": http.path})
        self.bodies.append(body)
        self.requests.append(request := json.loads(body))
        try:
            getattr(self, f"_check_{api}")(request)
            step = self.steps.pop(0)
            step = step(request) if callable(step) else step
        except Exception as error:
            self.faults.append(f"request {len(self.requests)}: {error!r}"[:2_000])
            return _send(http, 400, {"error": {"message": self.faults[-1]}})
        if isinstance(step, Status):
            return _send(http, step.code, {"error": {"message": "scripted failure"}}, step.headers)
        stall = step if isinstance(step, Stalled) else None
        step = stall.step if stall else step
        steps, number = step if isinstance(step, list) else [step], next(self._numbers)
        text = "".join(each for each in steps if isinstance(each, str))
        calls = {f"call_{number}_{index}": each for index, each in enumerate(steps) if isinstance(each, Call)}
        signature = _signature(request, _blocks(request["messages"]), wire.THOUGHT) if api == "anthropic" else None
        reply = getattr(wire, api)(request, number, text, calls, signature)
        if api == "responses":
            self._followers[reply["output"][0]["id"]] = reply["output"][1]["id"]
        if not request.get("stream"):
            return _send(http, 200, reply)
        return _stream(http, getattr(wire, f"{api}_events")(request, reply), stall)

    def _check_chat(self, request):
        check_openai(request["messages"])

    def _check_responses(self, request):
        items = request["input"]
        check_responses(
            [
                {"status": "completed"} | each if each.get("type") == "message" and "id" in each else each
                for each in items
            ]
        )
        for item, following in pairwise([*items, {}]):
            if item.get("type") == "reasoning":
                assert item["encrypted_content"] == f"sealed {item['id']}"
                assert following.get("id") == self._followers[item["id"]], "reasoning without the item after it"
        for before, item in pairwise([{}, *items]):
            assert item.get("id") not in self._followers.values() or before.get("type") == "reasoning"

    def _check_anthropic(self, request):
        messages = [each | {"content": _parts(each["content"])} for each in request["messages"]]
        for message, following in pairwise([*messages, {"role": "assistant"}]):
            assert message["role"] != "system" or following["role"] != "user"
        turns = [each for each in messages if each["role"] != "system"]
        check_anthropic({"system": _parts(request.get("system", [])), "messages": turns})
        assert count_markers(request) <= 4
        blocks = _blocks(messages)
        for index, (_, block) in enumerate(blocks):
            if block["type"] == "thinking":
                assert block["signature"] == _signature(request, blocks[:index], block["thinking"]), "wrong signature"


def _parts(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _blocks(messages):
    return as_cached([each | {"content": _parts(each["content"])} for each in messages])


def _signature(request, blocks, thought):
    """Earlier thinking may be left out, so it is no part of the prefix."""
    said = [each for each in blocks if each[1]["type"] != "thinking"]
    system = as_cached([{"role": "system", "content": _parts(request.get("system", []))}])
    signed = json.dumps([system, request.get("tools"), said, thought], sort_keys=True)
    return hashlib.sha256(signed.encode()).hexdigest()


def _begin(http, status, headers):
    http.send_response(status)
    for name, value in ({"x-request-id": "req_scripted"} | headers).items():
        http.send_header(name, value)
    http.end_headers()


def _send(http, status, value, headers=None):
    body = json.dumps(value).encode()
    _begin(http, status, {"content-type": "application/json", "content-length": len(body), **(headers or {})})
    http.wfile.write(body)


def _stream(http, events, stall):
    _begin(http, 200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
    data = "".join(events).encode()
    # The cut falls inside an event, as a network's may.
    first, rest = data[: len(data) * 3 // 4], data[len(data) * 3 // 4 :]
    http.wfile.write(b"%x\r\n%s\r\n" % (len(first), first))
    if stall:
        stall.waiting.set()
        http.connection.settimeout(0.05)
        while not stall.release.is_set():
            try:
                if not http.connection.recv(1):
                    stall.was_hung_up_on.set()
                    break
            except TimeoutError:
                continue
        http.connection.settimeout(None)
        if not stall.goes_on or stall.was_hung_up_on.is_set():
            http.close_connection = True
            return
    http.wfile.write(b"%x\r\n%s\r\n0\r\n\r\n" % (len(rest), rest))
