"""Every item and block type of the installed SDKs comes back, can be recalled, and stays valid as it gives way."""

import json

import pytest
from anthropic.types import ContentBlockParam
from anthropic.types.beta import BetaContentBlockParam
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import ResponseInputItemParam

from obsmem import ContextTooLarge
from obsmem_processors.recall import text_of
from obsmem_processors.session.cuts import holds_after
from tests.rendering.declared import CALL_ID, kind_of, members, samples
from tests.rendering.support import assistant, block, context_of, entries_of, user
from tests.rendering.validity import check_all

pytestmark = pytest.mark.filterwarnings("ignore::obsmem.UnreadAttachmentWarning")

ITEMS = {kind_of(hint): hint for hint in members(ResponseInputItemParam)}
BLOCKS = {kind_of(hint): hint for hint in members(BetaContentBlockParam)}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAAABo"}
SPOKEN_BY_USER = ("image", "document", "search_result", "container_upload")
LONG = "The pool is exhausted again. " * 60


def text(words):
    return {"type": "text", "text": words}


def partner(types, kind, like):
    made, _ = next(samples(types[kind]))
    return made | {key: like[key] for key in ("execution",) if key in like and key in made}


def with_responses_item(item):
    """A history that a provider would take: the item with what it pairs with, and the reasoning that led to it."""
    kind, stem = item.get("type") or "message", item.get("type", "").removesuffix("_output").removesuffix("_call")
    call = next((each for each in (f"{stem}_call", stem) if each in ITEMS), None)
    output = next((each for each in (f"{stem}_call_output", f"{stem}_output") if each in ITEMS), None)
    if kind.startswith("mcp_approval"):
        call, output = "mcp_approval_request", "mcp_approval_response"
    if not output:
        return [user("go"), item, assistant("Done.")]
    call, output = (item if kind == each else partner(ITEMS, each, item) for each in (call, output))
    call = call if "call_id" in call else call | {"id": CALL_ID}
    output = output | {"id": CALL_ID} if output["type"] == "local_shell_call_output" else output
    return [user("go"), REASONING, call, output, assistant("Done.")]


def with_anthropic_block(made):
    kind, go, done = made["type"], user([text("go")]), assistant([text("Done.")])
    if kind in SPOKEN_BY_USER:
        return [user([made, text("go")]), done]
    if kind in ("tool_addition", "tool_removal"):
        return [{"role": "system", "content": "Be brief."}, go, {"role": "system", "content": [made]}, done]
    if not kind.endswith(("tool_use", "tool_result")):
        return [go, assistant([made, {**text("Done."), "citations": []}])]
    prefix = "" if kind in ("tool_use", "tool_result") else "mcp_" if kind.startswith("mcp_") else "server_"
    answer = {"server_": "web_search_tool_result"}.get(prefix, f"{prefix}tool_result")
    call = (made if kind.endswith("use") else partner(BLOCKS, f"{prefix}tool_use", made)) | {"id": CALL_ID}
    result = made if kind.endswith("result") else partner(BLOCKS, answer, made)
    if prefix:
        return [go, assistant([call, result, text("Done.")])]
    return [go, assistant([call]), user([result]), done]


def with_chat_message(message):
    if message["role"] == "function":
        call = assistant(None, function_call={"name": message["name"], "arguments": "{}"})
        return [user("go"), call, message]
    if message["role"] == "tool":
        call = {"id": CALL_ID, "type": "function", "function": {"name": "logs", "arguments": "{}"}}
        return [user("go"), assistant(None, tool_calls=[call]), message]
    calls = [call | {"id": f"c{n}"} for n, call in enumerate(message.get("tool_calls", ()))]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "ok"} for call in calls]
    return [message | ({"tool_calls": calls} if calls else {}), *results, user("go")]


def cases():
    for format, unions, within in [
        ("responses", [ResponseInputItemParam], with_responses_item),
        ("anthropic", [ContentBlockParam, BetaContentBlockParam], with_anthropic_block),
        ("openai", [ChatCompletionMessageParam], with_chat_message),
    ]:
        for hint in (hint for union in unions for hint in members(union)):
            yield pytest.param(format, hint, within, id=f"{format}-{hint.__name__}")


def plain(value):
    """Without what the APIs take either way: text as a string or as one part, and the `type` of a message."""
    if isinstance(value, list):
        if len(value) == 1 and isinstance(value[0], dict) and plain(value[0]).keys() == {"type", "text"}:
            return value[0]["text"] if value[0]["type"] in ("text", "input_text") else value
        return list(map(plain, value))
    if isinstance(value, dict):
        kept = {key: plain(each) for key, each in value.items() if (key, each) not in IMPLIED}
        return {key: each for key, each in kept.items() if key != "phase" or value.get("role") == "assistant"}
    return value


IMPLIED = [("type", "message"), ("citations", [])]


def lengthened(value):
    if isinstance(value, dict):
        return {key: lengthened(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(lengthened, value))
    return f"{value} {LONG}" if isinstance(value, str) and value.startswith("Here is ") else value


def rendered(context, format):
    if format != "anthropic":
        return context.render(format)
    request = context.anthropic(cache=False)
    return [{"role": "system", "content": [part]} for part in request["system"]] + request["messages"]


@pytest.mark.parametrize(("format", "hint", "within"), list(cases()))
def test_a_declared_type(format, hint, within):
    for made, said in samples(hint):
        history = within(made)
        entries = entries_of(*history, format=format)
        context = context_of(entries)
        check_all(context, cache=True)
        if made.get("role") != "function":  # It is deprecated, and comes back as a tool's message.
            assert plain(rendered(context, format)) == plain(history)
            assert rendered(context_of(entries_of(*history)), format) == rendered(context, format), "guessed"

        others = [json.dumps(context.render(other)) for other in ("text", "openai", "responses", "anthropic", "vercel")]
        for shown in ("\n".join(map(text_of, entries)), *others):
            assert [word for word in said if word not in shown] == []

        for cut in range(1, len(entries)):
            held = {seq for hold in holds_after((), entries[:cut], entries[cut:], "size") for seq in hold.seqs}
            tail = [entry for entry in entries if entry.seq > cut or entry.seq in held]
            check_all(context_of(tail, log={"blocks": [block(1)], "observed_through": cut}), cache=True)

        check_over_the_limit(entries_of(*lengthened(history), user("more"), format=format), format)


def check_over_the_limit(entries, format):
    whole = context_of(entries)
    kinds = [item.get("type") for item in rendered(whole, format)]
    for max_tokens in (whole.tokens - 1, whole.tokens // 2, 60):
        try:
            context = context_of(entries, max_tokens=max_tokens)
        except ContextTooLarge:
            assert whole.system
            continue
        assert context.tokens <= max_tokens
        check_all(context, cache=True)
        if len(context.tail) == len(whole.tail):
            assert [item.get("type") for item in rendered(context, format)] == kinds
