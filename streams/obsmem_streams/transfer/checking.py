"""Reads a whole export file before anything is done with it.

A checksum shows only that the file is as it was written. So each session must also be one that a worker can go on
with, and a reader can read.
"""

from dataclasses import dataclass
from typing import IO

from obsmem_schemas.documents import Card
from obsmem_schemas.entries import Entry
from obsmem_schemas.limits import JOB_BYTES, LARGEST_NUMBER, MIB, NAME_CHARS, RECORD_BYTES
from obsmem_schemas.observations import Block
from obsmem_schemas.transfer import (
    ExportedEntries,
    ExportedGeneration,
    ExportedOriginal,
    ExportedSession,
    ExportedTail,
    SessionPart,
    Transferred,
)
from obsmem_streams.originals import kept_entries
from obsmem_streams.transfer.file import Damaged, decode

_LOG_BYTES = RECORD_BYTES - MIB


@dataclass(frozen=True)
class Checked:
    summary: Transferred
    last_seq: int
    generation: int
    version: int


def check(file: IO[bytes], line_bytes: int) -> list[Checked]:
    checked: dict[str, Checked] = {}
    session: _Session | None = None
    for line in decode(file, line_bytes):
        if isinstance(line, ExportedSession):
            if session:
                checked[session.name] = session.end()
            session = _Session(line)
            session.require(session.name not in checked, "it is there twice")
        elif session:
            session.take(line)
        else:
            raise Damaged("its second line is not a session")
    return [*checked.values(), session.end()] if session else []


class _Session:
    def __init__(self, start: ExportedSession) -> None:
        self._log, self._usage = log, usage = start.log, start.usage
        self.name = log.session
        self._kept = kept_entries(usage)
        self._archived_through = self._tail = self._cards = self._whole = 0
        self._originals: set[int] = set()
        self.require(0 < len(self.name) <= NAME_CHARS and usage.session == self.name, "its name is not valid")
        numbers = (usage.last_seq, log.version, log.generation)
        self.require(all(0 <= each < LARGEST_NUMBER for each in numbers), "its numbers are out of range")
        self.require(0 < usage.events <= usage.last_seq, "its count of events is out of range")
        self.require(self._kept.start - 1 <= log.observed_through <= usage.last_seq, "its log is ahead of its entries")
        self.require(all(self._is_observed(seq) for seq in log.held), "it holds an entry that was not observed")
        self.require(list(log.held) == sorted(set(log.held)), "its held entries are out of order")
        self.require(len(log.to_json()) <= _LOG_BYTES, "its log is too large")
        self.require(usage.erasures_asked == usage.erasures_done, "it has an erasure that did not finish")
        self._check_blocks(log.blocks)

    def take(self, part: SessionPart) -> None:
        match part:
            case ExportedOriginal():
                self.require(part.entry in self._kept, f"it has no entry {part.entry}")
                self.require(isinstance(part.event.content, str), f"the original of entry {part.entry} is not text")
                self._originals.add(part.entry)
            case ExportedEntries():
                self._take_run(part.entries)
            case ExportedTail():
                self._take_tail(part.entry)
            case ExportedGeneration():
                self.require(0 <= part.number < self._log.generation, f"it has no generation {part.number}")
                self._check_lines(part.blocks)
            case Card():
                is_own = part.session == self.name and self._is_observed(part.entry)
                self.require(
                    is_own and len(part.to_json()) <= JOB_BYTES, f"the card of entry {part.entry} is not valid"
                )
                self._cards += 1

    def end(self) -> Checked:
        log, usage = self._log, self._usage
        self.require(self._tail == len(log.held) + usage.last_seq - log.observed_through, "its tail is not whole")
        summary = Transferred(
            session=self.name,
            entries=usage.events,
            observations=sum(len(block.observations) for block in log.blocks),
            documents=usage.documents,
            missing_originals=usage.events - self._whole,
        )
        return Checked(summary, usage.last_seq, log.generation, log.version)

    def require(self, condition: bool, otherwise: str) -> None:
        if not condition:
            raise Damaged(f"session {self.name[:NAME_CHARS]!r}: {otherwise}")

    def _take_run(self, entries: tuple[Entry, ...]) -> None:
        first, last = entries[0].seq, entries[-1].seq
        is_run = all(entry.seq == seq for seq, entry in enumerate(entries, first))
        is_next = first > self._archived_through and self._is_observed(first) and self._is_observed(last)
        self.require(is_run and is_next, f"entries {first} to {last} are out of order")
        self._archived_through = last
        for entry in entries:
            self._count(entry)

    def _take_tail(self, entry: Entry) -> None:
        held, place = self._log.held, self._tail
        expected = held[place] if place < len(held) else self._log.observed_through + 1 + place - len(held)
        self.require(entry.seq == expected, f"entry {entry.seq} is out of order")
        self.require(len(entry.to_json()) <= JOB_BYTES, f"entry {entry.seq} is too large")
        self.require(not entry.erased or entry in self._log.blanks, f"its log does not know that {entry.seq} is erased")
        self._tail += 1
        if place >= len(held):
            self._count(entry)

    def _count(self, entry: Entry) -> None:
        self.require(not entry.document or bool(entry.source), f"the document in entry {entry.seq} has no name")
        self._whole += entry.body is None or entry.seq in self._originals
        self._originals.discard(entry.seq)

    def _check_blocks(self, blocks: tuple[Block, ...]) -> None:
        through = 0
        for block in blocks:
            self.require(
                through < block.first <= block.last <= self._log.observed_through, "its blocks are out of order"
            )
            through = block.last
        self._check_lines(blocks)

    def _check_lines(self, blocks: tuple[Block, ...]) -> None:
        self.require(all(line.sources for each in blocks for line in each.observations), "an observation has no source")

    def _is_observed(self, seq: int) -> bool:
        return self._kept.start <= seq <= self._log.observed_through
