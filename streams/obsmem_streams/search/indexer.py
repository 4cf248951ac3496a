"""Works out what the index lacks of one session, from its context and its archive.

The index is never told what happened. Its checkpoint is compared with the session as that is now, so the same code
takes new events, follows a strike or an expiry, and builds a lost index again.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from obsmem_processors.search.cutting import Cutter, observation_units
from obsmem_processors.search.units import Unit, key_of
from obsmem_schemas.context import Snapshot, Usage
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import Block, Observation
from obsmem_streams.archive import Archive
from obsmem_streams.originals import kept_entries, oldest_first, original_of
from obsmem_streams.search.index import Checkpoint, Update

_BATCH_UNITS = 2_000


class Replaced(Exception):
    """The session is not the one that was indexed: it or an entry was erased, or a backup was restored."""


def is_current(checkpoint: Checkpoint | None, usage: Usage, expired_at: datetime | None) -> bool:
    if checkpoint is None:
        return not usage.events
    is_same = (checkpoint.version, checkpoint.active_at) == (usage.version, usage.active_at)
    return is_same and not checkpoint.predates(expired_at)


def removals(snapshot: Snapshot) -> tuple[int, int]:
    """A value that changes whenever something that was indexed must be removed."""
    return kept_entries(snapshot.usage).start, key_of(snapshot.log.struck) if snapshot.log.struck else 0


class Unindexed:
    def __init__(
        self, archive: Archive, snapshot: Snapshot, stored: Checkpoint | None, expired_at: datetime | None
    ) -> None:
        self._archive, self._snapshot, self._stored, self._expired_at = archive, snapshot, stored, expired_at
        self._session = snapshot.log.session
        self._first, self._strikes = removals(snapshot)
        self._at = stored or Checkpoint(
            first=self._first,
            first_generation=snapshot.usage.first_generation,
            through=self._first - 1,
            expired_at=expired_at,
            erased_entries=snapshot.usage.erased_entries,
        )
        self._batch: dict[int, Unit] = {}
        self._replaced: list[int] = []

    def updates(self) -> Iterator[Update]:
        """Each leaves a checkpoint from which the work can go on."""
        start, usage = self._at, self._snapshot.usage
        is_ahead = start.version > usage.version or start.through > usage.last_seq
        is_another = (start.first, start.first_generation) != (self._first, usage.first_generation)
        if is_ahead or is_another or not usage.events or start.erased_entries != usage.erased_entries:
            raise Replaced
        yield from self._entries()
        if start.predates(self._expired_at):
            yield self._expiry()
        yield from self._observations()

    def _entries(self) -> Iterator[Update]:
        start = self._at
        cutter = Cutter(self._session, start.places, dict(start.calls))
        for entry in oldest_first(self._archive, self._snapshot, start.through):
            if entry.seq == start.through:
                if _fingerprint(entry) != start.fingerprint:
                    raise Replaced
                continue
            if entry.document and (earlier := entry.document.replaces):
                self._batch = {key: unit for key, unit in self._batch.items() if unit.span.entry != earlier}
                self._replaced.append(earlier)
            if original := original_of(self._archive, self._session, entry):
                for unit in cutter.units(entry, original):
                    self._batch[unit.key] = unit
                    if len(self._batch) >= 5 * _BATCH_UNITS:  # A vast entry is written in parts, to bound memory.
                        yield self._update()
            calls = dict(cutter.calls)
            self._reach(through=entry.seq, fingerprint=_fingerprint(entry), places=cutter.places, calls=calls)
            if len(self._batch) >= _BATCH_UNITS:
                yield self._update()

    def _expiry(self) -> Update:
        """Originals expire oldest first, and a large one before the run of entries that names it."""
        before, bodies, expired = self._snapshot.usage.last_seq + 1, self._archive.bodies(self._session), []
        for entry in oldest_first(self._archive, self._snapshot, 0):
            before = min(before, entry.seq)
            if entry.body in bodies:
                break
            if entry.body:
                expired.append(entry.seq)
        oldest = min(self._archive.generations(self._session), default=self._snapshot.log.generation)
        is_stale = self._at.oldest_generation is not None and oldest > self._at.oldest_generation
        self._reach(expired_at=self._expired_at)
        return self._update(expired_before=before, expired=expired, drops_observations=is_stale)

    def _observations(self) -> Iterator[Update]:
        log, usage = self._snapshot.log, self._snapshot.usage
        if self._at.strikes != self._strikes:
            self._reach(strikes=self._strikes)
            yield self._update(drops_observations=True)
        if self._at.generation != log.generation:
            for number in self._earlier_generations():
                self._observe(self._archive.generation(self._session, number), self._is_kept)
                oldest = self._at.oldest_generation
                self._reach(generation=number + 1, oldest_generation=number if oldest is None else oldest)
                self._reach(observed_through=0)
                yield self._update()
            self._reach(observed_through=0)
        self._observe(block for block in log.blocks if block.last > self._at.observed_through)
        oldest = self._at.oldest_generation
        self._reach(generation=log.generation, oldest_generation=log.generation if oldest is None else oldest)
        self._reach(observed_through=log.observed_through, version=usage.version, active_at=usage.active_at)
        yield self._update()

    def _earlier_generations(self) -> list[int]:
        log = self._snapshot.log
        archived = set(self._archive.generations(self._session))
        wanted = [number for number in range(self._at.generation, log.generation) if number in archived]
        if log.struck:
            return wanted
        # No reflection ended such a generation, so it may have been a strike of a version that kept no list of them.
        unexplained = max(set(range(self._at.generation, log.generation)) - archived, default=-1)
        return [number for number in wanted if number > unexplained]

    def _is_kept(self, earlier: Observation) -> bool:
        source = min(earlier.sources, default=0)
        return source >= self._first and not any(first <= source <= last for first, last in self._snapshot.log.struck)

    def _observe(self, blocks: Iterable[Block], is_wanted: Callable[[Observation], bool] = bool) -> None:
        for block in blocks:
            for each in filter(is_wanted, block.observations if block.author != "references" else ()):
                self._batch.update((unit.key, unit) for unit in observation_units(self._session, each, block.author))

    def _reach(self, **progress: Any) -> None:
        self._at = self._at.model_copy(update=progress)

    def _update(self, **removed: Any) -> Update:
        if removed.get("drops_observations"):
            self._reach(generation=0, observed_through=0, oldest_generation=None, version=-1)
        update = Update(self._session, self._stored, self._at, [*self._batch.values()], **removed)
        if self._replaced:  # Search finds only a document's latest version.
            update.expired_before, update.expired = update.expired_before or 1, update.expired + self._replaced
        self._stored, self._batch, self._replaced = self._at, {}, []
        return update


def _fingerprint(entry: Entry) -> int:
    return key_of(entry.time.timestamp(), entry.raw_tokens, entry.content[:200])
