"""A loopback server that plays an agent's model by a script, in OpenAI's two protocols and Anthropic's."""

import json
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.loopback import Loopback

FAIL = object()


@dataclass
class Call:
    name: str
    arguments: dict = field(default_factory=dict)


class ScriptedAgent(Loopback):
    """Each step answers one request: text, a Call, a list of them, FAIL, or a function from the request to one."""

    def __init__(self):
        self.steps = []
        self.requests = []
        agent = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                status, body = agent._answer(self.path.partition("?")[0], request)
                self.send_response(status)
                self.send_header("content-type", "text/event-stream" if body[:5] == "data:" else "application/json")
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        super().__init__(ThreadingHTTPServer, Handler)
        self.url = f"{self.origin}/v1"

    def _answer(self, path, request):
        self.requests.append(request)
        step = self.steps.pop(0)
        step = step(request) if callable(step) else step
        if step is FAIL:
            return 400, json.dumps({"error": {"message": "scripted failure"}})
        number = len(self.requests)
        calls = [] if isinstance(step, str) else step if isinstance(step, list) else [step]
        calls = {f"call_{number}_{index}": call for index, call in enumerate(calls)}
        write = {"/v1/chat/completions": _chat, "/v1/responses": _responses, "/v1/messages": _anthropic}[path]
        reply = write(number, None if calls else step, calls, request.get("stream"))
        if request.get("stream"):
            return 200, "".join(f"data: {json.dumps(event)}\n\n" for event in reply)
        return 200, json.dumps(reply)


def _chat(number, text, calls, stream):
    message = {"role": "assistant", "content": text}
    if calls:
        message["tool_calls"] = [
            {"index": index, "id": id, "type": "function", "function": _function(call)}
            for index, (id, call) in enumerate(calls.items())
        ]
    choice = {"index": 0, "delta" if stream else "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    kind = "chat.completion.chunk" if stream else "chat.completion"
    reply = {"id": f"chat_{number}", "object": kind, "created": 0, "model": "scripted", "choices": [choice]}
    return [reply] if stream else reply


def _responses(number, text, calls, stream):
    output = [{"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"sealed{number}"}]
    output += [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, **_function(call)} for id, call in calls.items()
    ]
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        said = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
        output.append(said | {"content": content})
    reply = {"id": f"resp_{number}", "object": "response", "created_at": 0, "model": "scripted", "output": output}
    reply |= {"status": "completed", "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return [{"type": "response.completed", "sequence_number": 0, "response": reply}] if stream else reply


def _anthropic(number, text, calls, stream):
    content = [{"type": "thinking", "thinking": "Let me see.", "signature": f"signed{number}"}]
    content += [{"type": "text", "text": text}] if text else []
    content += [
        {"type": "tool_use", "id": id, "name": call.name, "input": call.arguments} for id, call in calls.items()
    ]
    reply = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": content}
    return reply | {
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _function(call):
    return {"name": call.name, "arguments": json.dumps(call.arguments)}
