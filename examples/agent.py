"""A whole agent on obsmem, which the examples share.

With OBSMEM_MODEL set (and OPENAI_API_KEY, or OPENAI_BASE_URL for another endpoint) that model answers.
Without it, each example's `stand_in` does: a few lines of script, which can only quote what they are shown.
"""

import os
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from obsmem import Memory
from obsmem.integrations import RecallTool

Message = dict[str, Any]
StandIn = Callable[[list[Message]], Message]

MODEL = os.environ.get("OBSMEM_MODEL")
WHO_ANSWERS = f"Answers come from {MODEL}." if MODEL else "No OBSMEM_MODEL is set, so a script stands in for the model."
MOST_STEPS = 10


def answer(
    memory: Memory,
    session: str,
    question: str,
    stand_in: StandIn,
    thread: str | None = None,
    sessions: str | None = None,
) -> str:
    """`sessions` is a glob of other sessions that the agent may search."""
    recall = RecallTool(memory, session, sessions=sessions)
    memory.append(session, {"role": "user", "content": question}, thread=thread)
    for _ in range(MOST_STEPS):
        messages = memory.context(session, thread=thread, max_tokens=100_000).openai()
        reply = ask_model(messages, [recall.openai()]) if MODEL else stand_in(messages)
        memory.append(session, reply, thread=thread)
        if not reply.get("tool_calls"):
            return str(reply.get("content", ""))
        for call in reply["tool_calls"]:
            found = recall(call["function"]["arguments"])
            memory.append(session, {"role": "tool", "tool_call_id": call["id"], "content": found}, thread=thread)
    raise RuntimeError(f"the model did not answer in {MOST_STEPS} steps")


def ask_model(messages: list[Any], tools: list[Any]) -> Message:
    from openai import OpenAI

    with OpenAI(api_key=os.environ.get("OPENAI_API_KEY", "none")) as client:
        completion = client.chat.completions.create(model=str(MODEL), messages=messages, tools=tools)
    return completion.choices[0].message.model_dump(exclude_none=True)


def says(text: str) -> Message:
    return {"role": "assistant", "content": text}


def recalls(arguments: str) -> Message:
    call = {"id": uuid4().hex, "type": "function", "function": {"name": "recall", "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def observed(messages: list[Message], words: str) -> list[str]:
    """The lines of the observations that hold these words."""
    parts = [
        part["text"] for message in messages if isinstance(message["content"], list) for part in message["content"]
    ]
    return [line for part in parts for line in part.splitlines() if words.lower() in line.lower()]
