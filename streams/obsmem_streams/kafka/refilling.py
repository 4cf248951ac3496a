"""Makes again what a deleted topic held. `mending.py` decides when that is needed."""

import asyncio
import heapq
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from obsmem_processors.documents.cards import card_of
from obsmem_processors.session.fold import whole_context
from obsmem_processors.session.lost import is_remnant, jobs_again
from obsmem_processors.session.register import carded
from obsmem_processors.session.rows import Row
from obsmem_processors.session.state import Session
from obsmem_processors.session.view import SessionReplica
from obsmem_schemas.codec import read_job, read_journal_record
from obsmem_schemas.context import Usage
from obsmem_schemas.documents import Card
from obsmem_schemas.entries import Entry
from obsmem_schemas.events import Staged
from obsmem_streams.archive import Archive, body_name
from obsmem_streams.kafka.barrier import Barrier
from obsmem_streams.kafka.clients import read_to_end
from obsmem_streams.kafka.incoming import Incoming, Parser
from obsmem_streams.kafka.intake import IntakeAgent
from obsmem_streams.kafka.lanes import Lanes
from obsmem_streams.kafka.services import Services
from obsmem_streams.kafka.table import Stored
from obsmem_streams.kafka.topics import Topic, read_row, to_rows

_TAKEN_AT_ONCE = 1_000


async def read_table(services: Services, partition: int, *, only_heads: bool = False) -> list[Stored]:
    table: dict[str, Stored] = {}
    async for record in _records(services, services.topics.sessions_changelog, {partition: 0}):
        if (found := read_row(record.key, record.value)) and (found[1].kind == "head" or not only_heads):
            table.setdefault(found[0], Stored(found[0])).apply(found[1])
    return list(table.values())


async def has_contexts(services: Services, usages: list[Usage]) -> bool:
    """Whether the context topic has the counts of each of these sessions, and the log of each that has one."""
    context = services.topics.context
    missing = {(each.session, "usage") for each in usages}
    missing |= {(each.session, "memory") for each in usages if each.observed_through}
    async for record in _records(services, context, dict.fromkeys(range(context.partitions), 0)):
        if record.value and (found := read_row(record.key, None)):
            missing.discard((found[0], found[1].kind))
    return not missing


async def refill_context(services: Services, partition: int, sessions: list[Stored]) -> None:
    """Entries that are out with the Observer are not in the table. Readers wait until their jobs are done."""
    for stored in sessions:
        session = stored.session
        documents = carded(session)
        archived = await asyncio.to_thread(_archived, services.archive, session.name, {*session.log.held, *documents})
        cards = [card_of(session.name, each) for each in archived if each.seq in documents]
        rows = [Row("card", card.entry, card.to_json()) for card in cards]
        rows += whole_context(session, [each for each in archived if each.seq in session.log.held])
        await services.publisher.publish(to_rows(services.topics.context, partition, session.name, rows))


async def refill_jobs(services: Services, partition: int, sessions: list[Stored]) -> None:
    topics = services.topics
    waiting = {each.name: each.session for each in sessions if each.head and each.head.usage.pending_jobs}
    if not waiting:
        return
    remnants: dict[str, list[Any]] = defaultdict(list)
    sources: list[tuple[Topic, dict[int, int], Callable[[bytes], Any]]] = [
        (topic, {topic.partition_of(name): 0 for name in waiting}, read_job)
        for topic in (topics.observer_jobs, topics.reflector_jobs)
    ]
    sources.append((topics.journal, {partition: _first_needed(topics.journal, waiting.values())}, read_journal_record))
    for topic, starts, read in sources:
        async for record in _records(services, topic, starts):
            if session := waiting.get((record.key or b"").decode(errors="replace")):
                with suppress(ValidationError):
                    found = read(record.value or b"")
                    remnants[session.name] += [found] if is_remnant(session, found) else []
    views = {name: SessionReplica(name) for name in waiting}
    async for record in _records(services, topics.context, {partition: 0}):
        if (row := read_row(record.key, record.value)) and row[0] in views:
            views[row[0]].apply(row[1])
    for name, session in waiting.items():
        tail = snapshot.tail if (snapshot := views[name].snapshot()) else ()
        jobs = jobs_again(session, remnants[name], tail, datetime.now(UTC))
        await services.publisher.publish([services.to_jobs(job) for job in jobs if not isinstance(job, Entry | Card)])


async def refill_journal(services: Services, marks: Mapping[str, Mapping[str, int]]) -> None:
    """Takes again the records that intake has finished with, and that no session has seen."""
    group = f"{services.settings.topic_prefix}intake"
    partitions = []
    for topic in services.topics.inputs:
        for place, (committed, _) in (await services.cluster.committed(group, topic.places)).items():
            partitions.append([each async for each in _unseen(services, topic, place.partition, committed, marks)])
    # In order of sending, so that a command stays behind the events that it covered on other partitions.
    unseen = list(heapq.merge(*partitions, key=lambda each: each.record.timestamp))
    intake = IntakeAgent(services, Lanes(lambda: None), Barrier(services.cluster, services.topics, group))
    for start in range(0, len(unseen), _TAKEN_AT_ONCE):
        await intake.take(unseen[start : start + _TAKEN_AT_ONCE])


async def _unseen(
    services: Services, topic: Topic, partition: int, committed: int, marks: Mapping[str, Mapping[str, int]]
) -> AsyncIterator[Incoming]:
    parser, archive, origin = Parser(services.settings), services.archive, f"{topic.name}:{partition}"
    async for record in _records(services, topic, {partition: 0}):
        incoming, position = await parser.parse(record), topic.position(record.offset)
        if not incoming.session or position <= marks.get(incoming.session, {}).get(origin, -1):
            continue
        # Intake deletes a staged event once it is in the journal, but its body holds the same.
        if isinstance(incoming.content, Staged):
            incoming.content = (
                await asyncio.to_thread(archive.body, incoming.session, body_name(origin, position)) or incoming.content
            )
        if record.offset < committed:
            incoming.awaited = {}
            yield incoming


def _first_needed(journal: Topic, sessions: Collection[Session]) -> int:
    """The journal offset to read from. An erasure may need a record that its session has already passed."""
    if any(each.head.erasing for each in sessions):
        return 0
    return max(0, min(each.usage.version for each in sessions) - journal.position(0))


def _archived(archive: Archive, session: str, seqs: set[int]) -> list[Entry]:
    runs = [run for run in archive.ranges(session) if not seqs.isdisjoint(run)] if seqs else []
    return [entry for run in runs for entry in archive.entries(session, run) if entry.seq in seqs]


async def _records(services: Services, topic: Topic, starts: dict[int, int]) -> AsyncIterator[Any]:
    async for records in read_to_end(services.settings, topic.name, starts, isolation_level="read_committed"):
        for record in records:
            yield record
