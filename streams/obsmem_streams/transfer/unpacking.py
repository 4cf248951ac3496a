"""Writes one exported session to the archive, and gathers what its state must be."""

from collections import deque
from datetime import UTC, datetime

from obsmem_processors.intake.admit import Intake
from obsmem_processors.session.register import filing_of, filings_from
from obsmem_processors.session.seen import SEEN_IDS
from obsmem_schemas.documents import Card, Filing
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import ReflectorJob
from obsmem_schemas.transfer import (
    ExportedEntries,
    ExportedGeneration,
    ExportedOriginal,
    ExportedSession,
    ExportedTail,
    Restoration,
    SessionPart,
)
from obsmem_streams.archive import Archive, imported_body
from obsmem_streams.originals import original_of
from obsmem_streams.settings import Settings
from obsmem_streams.transfer.exporting import portable, with_imported_body

_SIZE_SLACK = 1_000
"""An entry's `size` was taken before it had its number and its body's name."""


class Unpacker:
    def __init__(self, settings: Settings, archive: Archive, start: ExportedSession, first_generation: int) -> None:
        """The file's generations are counted on from `first_generation`, which is 0 unless the name was in use."""
        self._archive, self._start, self._first_generation = archive, start, first_generation
        self._intake = Intake(settings)
        self._name = start.log.session
        self._tail: list[Entry] = []
        self._cards: list[Card] = []
        self._filings: dict[int, Filing] = {}
        self._event_ids: deque[str] = deque(maxlen=SEEN_IDS)
        if first_generation:
            archive.reuse(self._name, first_generation)

    def take(self, part: SessionPart) -> None:
        match part:
            case ExportedOriginal():
                event = part.event.model_copy(update={"session": self._name})
                self._archive.put_body(imported_body(part.entry), event)
            case ExportedEntries():
                self._archive.put_entries(self._name, tuple(map(with_imported_body, part.entries)))
                for entry in part.entries:
                    self._note(entry)
            case ExportedTail():
                entry = with_imported_body(part.entry)
                if entry.seq > self._start.log.observed_through:
                    self._note(entry := self._observable(entry))
                self._tail.append(entry)
            case ExportedGeneration():
                self._archive.put_input(self._as_job(part))
            case Card():
                self._cards.append(part)
                self._filings[part.entry] = filing_of(part.name, part.entry, part, part.tags)

    def stage(self, import_id: str) -> None:
        log = self._start.log
        unobserved = (entry.seq for entry in self._tail if entry.seq > log.observed_through)
        restoration = Restoration(
            log=portable(log),
            usage=self._start.usage,
            tail=tuple(self._tail),
            cards=tuple(self._cards),
            filings=filings_from(self._filings.values(), {*(card.entry for card in self._cards), *unobserved}),
            event_ids=tuple(self._event_ids),
        )
        self._archive.put_restoration(import_id, restoration)

    def _note(self, entry: Entry) -> None:
        if entry.id is not None:
            self._event_ids.append(entry.id)
        if entry.document and entry.source:
            self._filings[entry.seq] = filing_of(entry.source, entry.seq, entry.document, entry.tags)

    def _observable(self, entry: Entry) -> Entry:
        """Readers get a tail entry without the findings that the Observer needs, so these are found again."""
        if entry.erased:
            return entry
        if original := original_of(self._archive, self._name, entry):
            entry = entry.model_copy(update={"findings": self._intake.findings_again(entry, original.content)})
        return entry.model_copy(update={"size": max(entry.size, len(entry.to_json()) - _SIZE_SLACK)})

    def _as_job(self, generation: ExportedGeneration) -> ReflectorJob:
        """The archive keeps a generation as the job that replaced it."""
        number, now = self._first_generation + generation.number, datetime.now(UTC)
        return ReflectorJob(
            session=self._name, time=now, id=f"{number}.0", generation=number, blocks=generation.blocks, max_tokens=0
        )
