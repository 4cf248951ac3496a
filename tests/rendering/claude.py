"""A scripted Claude, which signs its thinking as Anthropic's documentation says, and refuses what it would."""

import hashlib
import json
from itertools import count

from tests.rendering.validity import as_cached, check_anthropic


class Claude:
    def __init__(self):
        self._signed = {}
        self._numbers = count()

    def answer(self, request, thought="Look at the pods.", *, calls=True, tools=None):
        prefix, earlier = self.check(request, tools)
        number = next(self._numbers)
        self._signed[f"sig{number}"] = thought, prefix, earlier
        then = {"type": "tool_use", "id": f"t{number}", "name": "logs", "input": {}}
        thinking = {"type": "thinking", "thinking": thought, "signature": f"sig{number}"}
        return {"role": "assistant", "content": [thinking, then if calls else {"type": "text", "text": "Done."}]}

    def check(self, request, tools=None):
        """Returns the request's hash, and the signatures in it."""
        check_anthropic(request)
        prefix, sent = hashlib.sha256(repr(tools).encode()), []
        for head, part in as_cached(request):
            if part["type"] == "thinking":
                thought, written_after, earlier = self._signed[part["signature"]]
                assert part["thinking"] == thought, "the block was changed"
                assert prefix.hexdigest() == written_after, "the block is bound to a different conversation"
                assert earlier[len(earlier) - len(sent) :] == sent, "a block was left out from the middle"
                sent.append(part["signature"])
            else:
                prefix.update(json.dumps([head, part]).encode())
        return prefix.hexdigest(), sent


def result_of(reply, text="ok"):
    result = {"type": "tool_result", "tool_use_id": reply["content"][-1]["id"], "content": text}
    return {"role": "user", "content": [result]}
