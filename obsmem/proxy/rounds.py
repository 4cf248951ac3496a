"""Turns one request of a client's into rounds: the provider is asked again each time that the model only recalls.

Its methods block.
"""

from collections.abc import Callable, Sequence
from functools import partial
from uuid import uuid4

from prometheus_client import Counter
from pydantic_core import to_json

from obsmem.context import Context
from obsmem.integrations import RecallTool
from obsmem.integrations.common import takes_note
from obsmem.integrations.history import Recorder, Said, having_seen
from obsmem.integrations.resent import events_of, reply_identity
from obsmem.proxy.api import Api, ReplyCall
from obsmem.proxy.conversation import Conversation
from obsmem_processors.intake.admit import RECALL_TOOL, Intake
from obsmem_processors.json_data import compact_bytes
from obsmem_processors.providers.parts import Json
from obsmem_schemas.context import Snapshot
from obsmem_schemas.events import Saw

RECALL_ROUNDS = 5
RECALLS_PER_ROUND = 8
_NO_MORE = "[No more recalls for now. Go on with what you have.]"

_RECALLS = Counter("obsmem_proxy_recalls", "Calls of recall that the proxy answered.")


class Rounds:
    def __init__(self, api: Api, request: Json, recorder: Recorder, intake: Intake, max_tokens: int) -> None:
        self._api = api
        self._request = request
        self._max_tokens = max_tokens
        self._system, messages = api.split(request)
        system = compact_bytes([self._system, request.get("system"), request.get("instructions")])
        self.conversation = Conversation(recorder, intake, system, messages, api.format)
        self.tool = RecallTool(recorder.memory, recorder.session)
        tools = request.get("tools") or []
        taken = {tool.get("name") or tool.get("function", {}).get("name") for tool in tools}
        while self.tool.name in taken:
            self.tool.name = f"obsmem_{self.tool.name}"
        self._tools = [*tools, api.definition(self.tool)]
        self._count = 0
        self._streamed: list[Json] = []
        self._saw: Callable[[], Saw] = Saw

    def first(self) -> bytes:
        return self._body(self.conversation.begin())

    def goes_on(self, reply: Json) -> bool:
        """Whether the reply is only for the proxy. Past the limit, a round is warned and the next has no tools."""
        calls = self._api.calls(reply)
        return bool(calls) and all(call.name == self.tool.name for call in calls) and self._count <= RECALL_ROUNDS + 1

    def next(self, reply: Json, *, was_streamed: bool) -> bytes:
        if was_streamed:
            self._streamed += self._shown(reply)
        return self._body(self._record(reply, [uuid4().hex], is_final=False))

    def finish(self, reply: Json) -> Snapshot:
        """The reply is recorded whole, under the name of what the client has got and will send back."""
        return self._record(reply, reply_identity([*self._streamed, *self._shown(reply)]), is_final=True)

    def _shown(self, reply: Json) -> list[Json]:
        return self._api.messages(self._request, self._api.shown(self._request, reply, self.tool.name))

    def _record(self, reply: Json, identity: Sequence[str], *, is_final: bool) -> Snapshot:
        saw = self._saw().model_dump()
        events = having_seen(events_of(self._api.messages(self._request, reply), self._api.format), saw)
        recalls = [call for call in self._api.calls(reply) if call.name == self.tool.name]
        events += [self._answer(call, index) for index, call in enumerate(recalls)]
        return self.conversation.add(Said("assistant", identity, lambda: events), is_final=is_final)

    def _answer(self, call: ReplyCall, index: int) -> Json:
        may_recall = self._count <= RECALL_ROUNDS and index < RECALLS_PER_ROUND
        _RECALLS.inc(may_recall)
        content = self.tool(call.arguments) if may_recall else _NO_MORE
        return {"role": "tool", "tool": RECALL_TOOL, "call_id": call.id, "content": content}

    def _body(self, snapshot: Snapshot) -> bytes:
        self._count += 1
        request = self._request | {"tools": self._tools}
        if self._count > RECALL_ROUNDS + 1:
            request["tool_choice"] = self._api.no_calls
        beside = {key: request[key] for key in ("system", "instructions", "tools", "cache_control") if request.get(key)}
        beside |= {"system": self._system} if self._system else {}
        context = Context(snapshot, thread=self.conversation.thread, max_tokens=self._max_tokens, beside=beside)
        note = takes_note(context, request.get("model"))
        self._saw = partial(context.saw, note=note)  # Worked out once the answer is on its way.
        return to_json(request | self._api.prompt(request, self._system, context, note))
