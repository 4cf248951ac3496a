"""Records a history that a client may send whole, in part, or again. The adapters and the proxy all use this.

A message's id is its name, which is a hash of what it says, and how often its history has said that. So a session
drops what is sent again, whichever process sends it. The newest messages are different: they are being said now. If
the session drops one of those, it was said before too, and it is sent once more under an id of its own.

    3f0c….2        the second message of that name
    3f0c….2/1      its second event
    3f0c….2:9b1e…  the same words at the same count, said anew
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any
from uuid import uuid4

from obsmem.commands import READ_SECONDS, session_name
from obsmem.memory import Memory
from obsmem_processors.providers.parts import Json
from obsmem_processors.rendering.conversation import WITHDRAWAL
from obsmem_schemas.context import Snapshot
from obsmem_schemas.entries import Entry


@dataclass(slots=True)
class Said:
    role: str
    identity: Sequence[str]
    """What stays the same however the message is stored and loaded."""
    events: Callable[[], list[Json]]
    """Called only if the message is to be recorded."""


@dataclass(frozen=True, slots=True)
class Recorder:
    memory: Memory
    session: str
    thread: str | None
    spell: Callable[[list[Any]], str] = json.dumps
    """Writes a thread, a role and an identity as the text to hash. Stored ids depend on it."""
    timeout: float = READ_SECONDS

    def request(self, history: Sequence[Said]) -> Snapshot:
        """Records what is new in a history that the model is about to answer. Returns the session with that."""
        ids, newest, before = self.ids(history), newest_start(history), self.snapshot()
        tail = [entry for entry in standing(before.tail) if self.thread is None or entry.thread == self.thread]
        recorded = set(map(counted_name, tail))
        start = next((index + 1 for index in reversed(range(newest)) if ids[index] in recorded), 0)
        unanswered = set(map(counted_name, takewhile(lambda entry: entry.role != "assistant", reversed(tail))))
        old = {ids[index]: history[index] for index in range(start, newest)}
        new = {ids[index]: history[index] for index in range(newest, len(history)) if ids[index] not in unanswered}
        return self.write(before, old, new)

    def reply(self, history: Sequence[Said], reply: Sequence[Said], saw: Json | None = None) -> Snapshot:
        """`saw` says which context the reply answers, where the memory cannot know that itself."""
        ids = self.ids([*history, *reply])[len(history) :]
        if saw and reply:
            first = reply[0]
            reply = [replace(first, events=lambda: having_seen(first.events(), saw)), *reply[1:]]
        return self.write(self.snapshot(), {}, dict(zip(ids, reply, strict=True)))

    def ids(self, history: Iterable[Said]) -> list[str]:
        ids, times_said = [], dict[str, int]()
        for name in map(self.name, history):
            times_said[name] = times = times_said.get(name, 0) + 1
            ids.append(f"{name}.{times}")
        return ids

    def name(self, said: Said) -> str:
        text = self.spell([self.thread, said.role, *said.identity])
        return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:24]

    def snapshot(self) -> Snapshot:
        return self.memory._backend.snapshot(session_name(self.session), self.timeout)

    def write(
        self, before: Snapshot, old: dict[str, Said], new: dict[str, Said], withdrawn: Sequence[Entry] = ()
    ) -> Snapshot:
        """Messages are given by id. Those in `old` may be on record already; those in `new` are being said now."""
        if not (old or new or withdrawn):
            return before
        starts = tuple(new)
        in_tail = {counted_name(entry) for entry in before.tail if entry.id and entry.id.startswith(starts)}
        new = {_again(id) if id in in_tail else id: said for id, said in new.items()}
        after = self._append(before, old | new, withdrawn)
        if after.usage.repeats == before.usage.repeats or after.log.observed_through > before.usage.last_seq:
            return after  # In the second case, what is missing may have been observed already.
        taken = set(map(message_id, after.tail))
        # From the first that was dropped, so that they stay in order.
        rest = list(new)[len(list(takewhile(taken.__contains__, new))) :]
        misplaced = [entry for entry in after.tail if message_id(entry) in rest]
        return self._append(after, {_again(id): new[id] for id in rest}, misplaced) if rest else after

    def _append(self, before: Snapshot, messages: dict[str, Said], withdrawn: Sequence[Entry]) -> Snapshot:
        tools = {call.id: call.name for entry in before.tail if entry.tool_calls for call in entry.tool_calls}
        events = list(map(withdrawal, withdrawn))
        for id, said in messages.items():
            for index, event in enumerate(said.events()):
                tools |= {call["id"]: call["name"] for call in event.get("tool_calls") or ()}
                tool = event.get("tool") or tools.get(event.get("call_id", ""))
                events.append(event | {"id": f"{id}/{index}" if index else id} | ({"tool": tool} if tool else {}))
        self.memory.append(self.session, *events, thread=self.thread)
        return self.snapshot()


def newest_start(history: Sequence[Said]) -> int:
    """Where the messages begin that the model is about to answer: those at the end that have one role."""
    role = history[-1].role if history else "assistant"
    count = 0 if role == "assistant" else len(list(takewhile(lambda said: said.role == role, reversed(history))))
    return len(history) - count


def next_id(ids: Iterable[str], name: str) -> str:
    """The id of the next message with this name, after the messages that have `ids`."""
    return f"{name}.{sum(id.startswith(name) for id in ids) + 1}"


def having_seen(events: Sequence[Json], saw: Json) -> list[Json]:
    return [event | {"saw": saw} if event.get("role") == "assistant" else event for event in events]


def standing(tail: Sequence[Entry]) -> list[Entry]:
    """The entries that have not been withdrawn."""
    withdrawn = {int(seq) for entry in tail if entry.tool == WITHDRAWAL and (seq := entry.call_id or "").isdecimal()}
    return [entry for entry in tail if entry.tool != WITHDRAWAL and entry.seq not in withdrawn]


def withdrawal(entry: Entry) -> Json:
    content = f"Entry {entry.seq} was withdrawn and no longer counts."
    return {"role": "tool", "tool": WITHDRAWAL, "call_id": str(entry.seq), "content": content}


def message_id(entry: Entry) -> str:
    """The same for all the events of a message."""
    return (entry.id or "").partition("/")[0]


def name_in(id: str) -> str:
    return id.partition(".")[0]


def counted_name(entry: Entry) -> str:
    return message_id(entry).partition(":")[0]


def _again(id: str) -> str:
    return f"{id}:{uuid4().hex}"
