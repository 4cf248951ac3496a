"""The memory's side of one request: what it adds to the session, and what the model is shown. All of it blocks."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any
from weakref import WeakValueDictionary

from obsmem.integrations.history import Recorder, Said, name_in, newest_start, next_id
from obsmem.integrations.resent import read_history
from obsmem.proxy.branches import Continuation, locate, root_of
from obsmem_processors.intake.admit import Intake
from obsmem_processors.providers.parts import Json
from obsmem_schemas.context import Snapshot
from obsmem_schemas.entries import Entry
from obsmem_schemas.errors import Timeout

_REMEMBERED_HISTORIES = 100_000

_locks: WeakValueDictionary[tuple[str, str], threading.Lock] = WeakValueDictionary()
_answered: OrderedDict[int, None] = OrderedDict()
"""The latest histories that this process has recorded whole. It spares intake from reading one again, only for the
session to drop it, when its conversation goes on after all of it was observed."""
_shared = threading.Lock()


class Conversation:
    """Records a request's history. If the client names no thread, `branches.py` finds one."""

    def __init__(self, recorder: Recorder, intake: Intake, system: bytes, messages: list[Json], format: str) -> None:
        self._recorder = replace(recorder, spell=_joined)
        self._intake = intake
        self._system = system
        self._messages = messages
        self._format = format
        self._history: list[Said] = []
        self._ids: list[str] = []
        self._sent_ids: list[str] = []
        self._has_written = False
        self.thread = recorder.thread

    def begin(self) -> Snapshot:
        """Records what is new. Returns the session, whose tail for `thread` is this conversation."""
        messages = self._messages
        if any(message.get("type") == "item_reference" for message in messages):
            messages = _resolved(messages, self._recorder.snapshot())
        self._history = read_history(messages, self._format)
        self._ids = self._recorder.ids(self._history)
        self._sent_ids = list(self._ids)
        if self._recorder.thread:
            return self._named(self._recorder.request(self._history))
        return self._record(newest_start(self._history))

    def add(self, reply: Said, *, is_final: bool) -> Snapshot:
        """Records a reply of the model's, and returns the session as `begin` does."""
        earlier, self._history = self._history, [*self._history, reply]
        self._ids.append(next_id(self._ids, self._recorder.name(reply)))
        if self._recorder.thread:
            return self._named(self._recorder.reply(earlier, [reply]))
        snapshot = self._record(len(earlier))
        if is_final:
            with _shared:
                _answered[self._key([*self._sent_ids, self._ids[-1]], snapshot)] = None
                if len(_answered) > _REMEMBERED_HISTORIES:
                    _answered.popitem(last=False)
        return snapshot

    def _record(self, newest: int) -> Snapshot:
        names = list(map(name_in, self._ids))
        with self._alone():
            before = self._recorder.snapshot()
            place = locate(names, root_of(self._system, names[0]), before, self.thread if self._has_written else None)
            self.thread = place.thread
            # A request for another reply changes nothing until that reply has come.
            after = before if place.known == len(self._ids) else self._write(place, newest, before)
        shared = {entry.seq for entry in place.lineage}
        added = takewhile(lambda entry: entry.seq > before.usage.last_seq, reversed(after.tail))
        shared |= {entry.seq for entry in added if entry.thread == place.thread}
        tail = [_in_thread(entry, place.thread) for entry in after.tail if entry.seq in shared or entry.thread is None]
        return self._with_request(after, tail)

    def _write(self, place: Continuation, newest: int, before: Snapshot) -> Snapshot:
        recorder = replace(self._recorder, thread=place.thread)
        anew = max(place.known, newest if place.anew is None else min(newest, place.anew))
        start = anew if self._has_written or (place.known < anew and self._was_answered(anew, before)) else place.known
        self._has_written = True
        if start == 0 < anew:
            # Either all of this was observed, or it is a conversation from elsewhere. Its first message tells which.
            last_seq, start = before.usage.last_seq, 1
            before = recorder.write(before, self._between(0, 1), {})
            if any(entry.id == self._ids[0] and entry.seq > last_seq for entry in before.tail):
                anew = 1
        return recorder.write(before, self._between(start, anew), self._between(anew, None), place.withdrawn)

    def _was_answered(self, count: int, snapshot: Snapshot) -> bool:
        return self._key(self._ids[:count], snapshot) in _answered

    def _key(self, ids: Sequence[str], snapshot: Snapshot) -> int:
        """It changes when the session is forgotten, which starts its count of events anew."""
        return hash((self._recorder.session, snapshot.usage.last_seq - snapshot.usage.events, *ids))

    def _between(self, start: int, end: int | None) -> dict[str, Said]:
        return dict(zip(self._ids[start:end], self._history[start:end], strict=True))

    def _named(self, snapshot: Snapshot) -> Snapshot:
        return self._with_request(snapshot, [entry for entry in snapshot.tail if entry.thread in (None, self.thread)])

    def _with_request(self, snapshot: Snapshot, tail: list[Entry]) -> Snapshot:
        """The model keeps the user's newest request before it, even once that has been observed."""
        index = next((at for at in reversed(range(len(self._ids))) if self._history[at].role == "user"), None)
        name = "" if index is None else name_in(self._ids[index])
        if index is not None and not any(entry.id and entry.id.startswith(name) for entry in reversed(tail)):
            memory, session = self._recorder.memory, self._recorder.session
            events = memory._events(session, self._history[index].events(), self.thread, None)
            entries = (self._intake.admit(event, datetime.now(UTC)).entry for event in events if not event.file)
            tail = [*(entry for entry in entries if not entry.digested), *tail]
        return snapshot.model_copy(update={"tail": tuple(tail)})

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Histories with the same start take turns, so that a retry finds what the first try recorded."""
        with _shared:
            lock = _locks.setdefault((self._recorder.session, self._ids[0]), threading.Lock())
        if not lock.acquire(timeout=self._recorder.timeout):
            raise Timeout("an earlier request of this conversation is still being recorded")
        try:
            yield
        finally:
            lock.release()


def _in_thread(entry: Entry, thread: str) -> Entry:
    """A branch has what it shares with another thread as its own."""
    return entry if entry.thread in (None, thread) else entry.model_copy(update={"thread": thread})


def _joined(parts: list[Any]) -> str:
    """Spells a message's identity for hashing. It is many times quicker than JSON."""
    return "\0".join([parts[0] or "", *parts[1:]])


def _resolved(items: Sequence[Json], snapshot: Snapshot) -> list[Json]:
    """The AI SDK sends back a reply's items as their ids. Those that the tail lacks are taken to be in the log."""
    envelopes = ((entry, entry.native.value) for entry in snapshot.tail if entry.native)
    by_id = {value["id"]: entry for entry, value in envelopes if isinstance(value, dict) and "id" in value}

    def resolve(item: Json) -> Json:
        if item.get("type") != "item_reference":
            return item
        if (entry := by_id.get(item.get("id"))) is None:
            return {"role": "assistant", "content": ""} if snapshot.log.blocks else item
        if call := next(iter(entry.tool_calls or ()), None):
            own = {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
            return item if call.hosted else own
        is_said = entry.native is not None and entry.native.value.get("type", "message") == "message"
        return {"role": "assistant", "content": entry.content} if is_said else item

    return list(map(resolve, items))
