"""The run that every adapter must get through, and what must hold for its requests."""

import json
import re
from functools import cache
from itertools import pairwise

from obsmem_processors.tokens import count_tokens
from tests.integrations.scripted_agent import Call
from tests.rendering.validity import as_cached, check_anthropic, check_openai, check_responses

SYSTEM = "You are on call."
QUESTIONS = ["Why is checkout slow? Never restart the primary.", "Is that all?"]
WINDOW_TOKENS = 128_000
MIDDLE_LINE = 4_500
MESSAGES = 48
"""Two questions, 23 replies and 23 results."""


@cache
def files():
    """What the agent's one tool, `read`, returns for each path."""

    def log(lines, pod):
        return "\n".join(f"2026-03-02T09:{n % 60:02}:07 INFO pod-{pod} GET /cart/{n * 7919} 200" for n in range(lines))

    source = "\n\n".join(
        f'def price_{n}(order, rate):\n    """The price of tier {n}."""\n    return order.total * rate + {n}\n'
        for n in range(760)
    )
    found = {f"{n}.log": log(150, n) for n in range(20)} | {"huge.log": log(9_000, 99), "prices.py": source}
    assert count_tokens(found["huge.log"]) > 200_000 and count_tokens(source) > 20_000
    return found


def script():
    def recall_the_middle(request):
        entry = re.search(r"recall entry (\d+) by lines", json.dumps(request))[1]
        return Call("recall", {"entry": int(entry), "lines": f"{MIDDLE_LINE}:{MIDDLE_LINE + 20}"})

    reads = [Call("read", {"path": path}) for path in files()]
    return [reads[:3], *reads[3:12], reads[-2], recall_the_middle, reads[-1], *reads[12:20], "It is the pool.", "Yes."]


def check(requests, memory, session):
    """`requests` are what the scripted server got for `script()` and both QUESTIONS."""
    assert len(requests) == len(script())
    runs = [_checked(request) for request in requests]
    texts = [json.dumps(run) for run in runs]
    assert all(SYSTEM in json.dumps(request) for request in requests)
    assert max(map(count_tokens, texts)) < WINDOW_TOKENS

    observations = 0
    for earlier, later in pairwise([part for part in run if "<memory_note>" not in str(part)] for run in runs):
        if _blocks(earlier) == _blocks(later):
            assert later[: len(earlier)] == earlier
        else:
            observations += 1
    assert 2 <= observations <= 6

    def shown(text):
        return [json.dumps(text)[1:-1] in each for each in texts]

    middle = "\n".join(files()["huge.log"].split("\n")[MIDDLE_LINE - 1 : MIDDLE_LINE + 20])
    assert shown(middle)[11:13] == [False, True]
    assert shown(files()["prices.py"])[13]
    assert all(shown("Never restart the primary"))
    assert not shown(files()["0.log"])[-1]
    assert memory.recall(session, grep="pod-0 GET /cart/7919 ").text.count("/cart/7919 ") == 1
    assert memory.recall(session, grep="Is that all?").text.count("Is that all?") == 1


def _checked(request):
    if "input" in request:
        # LangChain leaves out an output message's status, with or without the middleware.
        check_responses([{"status": "completed"} | item if "id" in item else item for item in request["input"]])
        return as_cached(request["input"])
    if "system" not in request:
        check_openai(request["messages"])
        return as_cached(request["messages"])
    messages = [message | {"content": _parts(message["content"])} for message in request["messages"]]
    check_anthropic({"system": _parts(request["system"]), "messages": messages})
    return as_cached(messages)


def _parts(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _blocks(run):
    return [part for _, part in run if "<observations>" in str(part)]
