"""Agents as people write them with the providers' SDKs. Nothing here knows of obsmem."""

import json
from dataclasses import dataclass

import anthropic
import openai

SYSTEM = "You are on call."
KEY = "sk-the-callers-own-key"
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
APIS = ("chat", "responses", "anthropic")


@dataclass
class Turn:
    text: str
    calls: list
    """The id, the tool and the arguments of each."""
    output_tokens: int
    raw: object


class Agent:
    """`base` is what stands before /v1."""

    def __init__(self, api, base, *, stream=False, read=lambda path: f"contents of {path}", tool="read", **options):
        self.api, self.stream, self.read, self.tool = api, stream, read, tool
        self.history, self.turns = [], []
        options = {"api_key": KEY, "max_retries": 0} | options
        if api == "anthropic":
            self.client = anthropic.Anthropic(base_url=base, **options)
        else:
            self.client = openai.OpenAI(base_url=f"{base}/v1", **options)

    def ask(self, question=None):
        """Runs tools until the model answers."""
        self.history += [{"role": "user", "content": question}] if question else []
        while (turn := self.step()).calls:
            self.answer(turn)
        return turn.text

    def step(self):
        self.turns.append(getattr(self, f"_{self.api}")())
        return self.turns[-1]

    def answer(self, turn):
        results = [(id, self.read(**arguments)) for id, _, arguments in turn.calls]
        if self.api == "chat":
            self.history += [{"role": "tool", "tool_call_id": id, "content": text} for id, text in results]
        elif self.api == "responses":
            self.history += [{"type": "function_call_output", "call_id": id, "output": text} for id, text in results]
        else:
            blocks = [{"type": "tool_result", "tool_use_id": id, "content": text} for id, text in results]
            self.history.append({"role": "user", "content": blocks})

    def _chat(self):
        tools = [{"type": "function", "function": {"name": self.tool, "parameters": SCHEMA, "strict": True}}]
        request = {"model": "scripted", "tools": tools, "messages": []}
        # Given so, the history skips the SDK's slow walk through its types, and is sent the same.
        request["extra_body"] = {"messages": [{"role": "system", "content": SYSTEM}, *self.history]}
        if self.stream:
            with self.client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
                reply = stream.get_final_completion()
        else:
            reply = self.client.chat.completions.create(**request)
        message = reply.choices[0].message
        assert message.role == "assistant"
        assert reply.choices[0].finish_reason == ("tool_calls" if message.tool_calls else "stop")
        self.history.append(message.model_dump(exclude_none=True, warnings=False))
        calls = [
            (each.id, each.function.name, json.loads(each.function.arguments)) for each in message.tool_calls or ()
        ]
        return Turn(message.content or "", calls, reply.usage.completion_tokens, reply)

    def _responses(self):
        tools = [{"type": "function", "name": self.tool, "parameters": SCHEMA, "strict": False}]
        request = {"model": "scripted", "instructions": SYSTEM, "tools": tools, "input": []}
        request["extra_body"] = {"input": self.history}
        if self.stream:
            with self.client.responses.stream(**request) as stream:
                numbers = [event.sequence_number for event in stream]
                assert numbers == list(range(len(numbers)))
                reply = stream.get_final_response()
        else:
            reply = self.client.responses.create(**request)
        self.history += [item.model_dump(exclude_none=True, warnings=False) for item in reply.output]
        calls = [
            (each.call_id, each.name, json.loads(each.arguments)) for each in reply.output if hasattr(each, "call_id")
        ]
        return Turn(reply.output_text, calls, reply.usage.output_tokens, reply)

    def _anthropic(self):
        system = [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}]
        tools = [{"name": self.tool, "input_schema": SCHEMA, "cache_control": {"type": "ephemeral"}}]
        request = {"model": "claude-scripted", "max_tokens": 100, "system": system, "tools": tools, "messages": []}
        request["extra_body"] = {"messages": self.history}
        if self.stream:
            with self.client.messages.stream(**request) as stream:
                reply = stream.get_final_message()
        else:
            reply = self.client.messages.create(**request)
        blocks = [block.model_dump(exclude_none=True, warnings=False) for block in reply.content]
        self.history.append({"role": "assistant", "content": blocks})
        calls = [(each.id, each.name, each.input) for each in reply.content if each.type == "tool_use"]
        assert reply.stop_reason == ("tool_use" if calls else "end_turn")
        return Turn("".join(each.get("text", "") for each in blocks), calls, reply.usage.output_tokens, reply)
