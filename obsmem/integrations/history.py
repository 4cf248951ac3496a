"""Records a history that a framework may send whole, in part, or again.

A message's id is a hash of what it says and of how often its history has said that before, so a session drops
what is sent again, whichever process sends it. The newest messages are different: they are being said now. If
the session drops one of those, it was said before too, and it is sent once more under an id of its own.

clients/vercel/src/history.ts is the same in TypeScript.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any
from uuid import uuid4

from obsmem.memory import Memory
from obsmem_schemas.entries import Entry


@dataclass(frozen=True, slots=True)
class Said:
    role: str
    identity: Sequence[str]
    """What stays the same however the message is stored and loaded."""
    event: Callable[[], dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Recorder:
    memory: Memory
    session: str
    thread: str | None

    def request(self, history: Sequence[Said]) -> None:
        """Records what is new in a history that the model is about to answer."""
        role = history[-1].role if history else "assistant"
        new = 0 if role == "assistant" else len(list(takewhile(lambda said: said.role == role, reversed(history))))
        self._record(history, len(history) - new, may_be_retry=True)

    def reply(self, history: Sequence[Said], reply: Sequence[Said]) -> None:
        self._record([*history, *reply], len(history), may_be_retry=False)

    def _record(self, history: Sequence[Said], first_new: int, *, may_be_retry: bool) -> None:
        ids = self._ids(history)
        before = self.memory.context(self.session, thread=self.thread)
        last_seq = max([before.observed_through, *(entry.seq for entry in before.tail)])
        in_tail = set(map(_hash_id, before.tail))
        unanswered = set(map(_hash_id, takewhile(lambda entry: entry.role != "assistant", reversed(before.tail))))
        start = next((index + 1 for index in reversed(range(first_new)) if ids[index] in in_tail), 0)
        old = [history[index].event() | {"id": ids[index]} for index in range(start, first_new)]
        new = [
            history[index].event() | {"id": _again(ids[index]) if ids[index] in in_tail else ids[index]}
            for index in range(first_new, len(history))
            if not (may_be_retry and ids[index] in unanswered)
        ]
        self._append(old + new)
        if not new:
            return
        after = self.memory.context(self.session, thread=self.thread)
        if after.observed_through <= last_seq:  # Otherwise what is missing may have been observed already.
            taken = {entry.id for entry in after.tail}
            self._append([event | {"id": _again(event["id"])} for event in new if event["id"] not in taken])

    def _ids(self, history: Sequence[Said]) -> list[str]:
        ids, times_said = [], Counter[str]()
        for said in history:
            name = hashlib.sha256(json.dumps([self.thread, said.role, *said.identity]).encode()).hexdigest()[:24]
            times_said[name] += 1
            ids.append(f"{name}.{times_said[name]}")
        return ids

    def _append(self, events: list[dict[str, Any]]) -> None:
        self.memory.append(self.session, *events, thread=self.thread)


def _again(id: str) -> str:
    return f"{id}:{uuid4().hex}"


def _hash_id(entry: Entry) -> str:
    return (entry.id or "").partition(":")[0]
