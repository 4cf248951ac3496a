"""A scripted reply as each API sends it: whole, and as the events of a stream."""

import json

THOUGHT = "Let me see."


def chat(request, number, text, calls, _):
    message = {"role": "assistant", "content": text or None}
    if calls:
        message["tool_calls"] = [
            {"id": id, "type": "function", "function": _function(call)} for id, call in calls.items()
        ]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    head = {"id": f"chat_{number}", "object": "chat.completion", "created": 0, "model": request["model"]}
    return head | {"choices": [choice], "usage": usage}


def chat_events(request, reply):
    choice = reply["choices"][0]
    head = {key: reply[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    deltas = [
        {"role": "assistant", "content": ""},
        *({"content": half} for half in _halves(choice["message"]["content"])),
    ]
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        pieces = [call | {"function": call["function"] | {"arguments": ""}}]
        pieces += [{"function": {"arguments": half}} for half in _halves(call["function"]["arguments"])]
        deltas += [{"tool_calls": [{"index": index} | piece]} for piece in pieces]
    chunks = [head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
    if request.get("stream_options", {}).get("include_usage"):
        chunks.append(head | {"choices": [], "usage": reply["usage"]})
    return [*(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks), "data: [DONE]\n\n"]


def responses(request, number, text, calls, _):
    output = [{"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"sealed rs_{number}"}]
    if text:
        said = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed"}
        output.append(said | {"content": [{"type": "output_text", "text": text, "annotations": []}]})
    output += [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "status": "completed", **_function(call)}
        for id, call in calls.items()
    ]
    head = {"id": f"resp_{number}", "object": "response", "created_at": 0, "model": request["model"]}
    asked = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": request.get("tools", [])}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    return head | asked | {"status": "completed", "output": output, "usage": usage}


def responses_events(request, reply):
    events = [("created", {"response": reply | {"status": "in_progress", "output": [], "usage": None}})]
    for index, item in enumerate(reply["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {key: type(item[key])() for key in ("content", "arguments") if key in item}
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        for part in item.get("content", ()):
            at |= {"content_index": 0, "logprobs": []}
            events.append(("content_part.added", at | {"part": part | {"text": ""}}))
            events += [("output_text.delta", at | {"delta": half}) for half in _halves(part["text"])]
        events += [("function_call_arguments.delta", at | {"delta": half}) for half in _halves(item.get("arguments"))]
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append(("completed", {"response": reply}))
    return [_event(f"response.{kind}", fields | {"sequence_number": n}) for n, (kind, fields) in enumerate(events)]


def anthropic(request, number, text, calls, signature):
    content = [{"type": "thinking", "thinking": THOUGHT, "signature": signature}]
    content += [{"type": "text", "text": text}] if text else []
    content += [
        {"type": "tool_use", "id": id, "name": call.name, "input": call.arguments} for id, call in calls.items()
    ]
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request["model"]}
    end = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    return head | end | {"content": content, "usage": {"input_tokens": 100, "output_tokens": 10}}


def anthropic_events(request, reply):
    start = reply | {"content": [], "stop_reason": None, "usage": reply["usage"] | {"output_tokens": 1}}
    events = [("message_start", {"message": start}), ("ping", {})]
    for index, block in enumerate(reply["content"]):
        empty = {key: type(block[key])() for key in ("text", "thinking", "signature", "input") if key in block}
        events.append(("content_block_start", {"index": index, "content_block": block | empty}))
        if block["type"] == "tool_use":
            deltas = [
                {"type": "input_json_delta", "partial_json": half} for half in _halves(json.dumps(block["input"]))
            ]
        else:
            deltas = [{"type": f"{block['type']}_delta", block["type"]: half} for half in _halves(block[block["type"]])]
        deltas += [{"type": "signature_delta", "signature": block["signature"]}] if "signature" in block else []
        events += [("content_block_delta", {"index": index, "delta": delta}) for delta in deltas]
        events.append(("content_block_stop", {"index": index}))
    end = {"delta": {"stop_reason": reply["stop_reason"], "stop_sequence": None}, "usage": {"output_tokens": 10}}
    return [_event(*each) for each in [*events, ("message_delta", end), ("message_stop", {})]]


def _event(kind, fields):
    return f"event: {kind}\r\ndata: {json.dumps({'type': kind} | fields)}\r\n\r\n"


def _function(call):
    return {"name": call.name, "arguments": json.dumps(call.arguments)}


def _halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []
