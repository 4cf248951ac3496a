"""Lets a partition go on while one of its sessions is busy.

Order matters only within a session, and each session has its own marks. So a slow record goes aside, into a lane
with its session's later records, and the partition's committed offset waits for the oldest record in any lane.
"""

import asyncio
import json
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple
from zlib import crc32

from obsmem_schemas.limits import MIB
from obsmem_streams.kafka.incoming import Incoming

_PARTITION_BYTES = 32 * MIB
_RECORD_BYTES = 2_000  # What a parsed record takes in memory, beside its value.
_RUN_RECORDS = 1_000
_NOTED_SESSIONS = 200  # A broker takes a note of 4 kB.

InputPartition = tuple[str, int]
Take = Callable[[list[Incoming]], Awaitable[None]]


class Committed(NamedTuple):
    """What is committed for a partition."""

    offset: int
    note: str
    """If records are aside: how far the partition has been read, and the hashes of their sessions."""

    def has_passed(self, session: str, offset: int) -> bool:
        """Whether all of this session's records before `offset` are done."""
        if max(self.offset, 0) >= offset:
            return True
        with suppress(ValueError, KeyError, TypeError):
            note = json.loads(self.note)
            return bool(note["read_to"] >= offset and crc32(session.encode()) not in note["aside"])
        return False


class Lanes:
    def __init__(self, on_progress: Callable[[], None]) -> None:
        self._on_progress = on_progress
        self._lanes: dict[InputPartition, dict[str, deque[Incoming]]] = defaultdict(dict)
        self._bytes: dict[InputPartition, int] = defaultdict(int)
        self._tasks: set[asyncio.Task[None]] = set()
        self.failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def sessions(self, place: InputPartition) -> set[str]:
        return set(self._lanes[place])

    def add(self, place: InputPartition, session: str, item: Incoming, take: Take) -> None:
        """`take` gets the lane's items in order: a slow one alone, and the others in runs."""
        if session not in self._lanes[place]:
            self._lanes[place][session] = deque()
            self._tasks.add(task := asyncio.create_task(self._drain(place, session, take)))
            task.add_done_callback(self._on_done)
        self._lanes[place][session].append(item)
        self._bytes[place] += _size(item)

    async def wait_for_room(self, place: InputPartition) -> None:
        while self._bytes[place] > _PARTITION_BYTES:
            await asyncio.sleep(0.05)

    def progress(self, place: InputPartition, read_to: int) -> Committed:
        if not (lanes := self._lanes[place]):
            return Committed(read_to, "")
        oldest = min(read_to, *(lane[0].record.offset for lane in lanes.values()))
        if len(lanes) > _NOTED_SESSIONS:
            return Committed(oldest, "")
        return Committed(oldest, json.dumps({"read_to": read_to, "aside": [crc32(each.encode()) for each in lanes]}))

    async def cancel(self) -> None:
        """Stops every lane. Their records stay in them, so that no offset is committed past them."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def clear(self) -> None:
        """After `cancel`, once every partition is to be read again from its committed offset."""
        self._lanes.clear()
        self._bytes.clear()

    async def _drain(self, place: InputPartition, session: str, take: Take) -> None:
        lane = self._lanes[place][session]
        while lane:
            run = list(takewhile(lambda item: not item.is_slow, islice(lane, _RUN_RECORDS))) or [lane[0]]
            await take(run)
            self._bytes[place] -= sum(_size(lane.popleft()) for _ in run)
            self._on_progress()
        del self._lanes[place][session]

    def _on_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self.failure.done():
            self.failure.set_exception(error)


def _size(item: Incoming) -> int:
    return _RECORD_BYTES + len(item.record.value or b"")
