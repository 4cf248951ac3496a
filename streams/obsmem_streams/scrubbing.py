"""Takes erased entries out of the archive, and keeps a late or repeated write from putting them back.

A scrub leaves a *bar* on an object before it changes it, and a writer looks for bars after it has written.
Whichever of the two comes second therefore cleans up. A bar holds no words, and goes when its session is forgotten.

<session hash>/bars/bodies/<name>/<generation>            the hash of the body
<session hash>/bars/entries/<first>-<last>/<generation>   the blanks of the run
<session hash>/bars/generations/all/<generation>          no earlier generation may be written any more
"""

from collections.abc import Mapping, Sequence
from hashlib import sha256

from obsmem_processors.blocks import make_block
from obsmem_processors.erasure.blanks import blanked, draws_on, holds, overlaps
from obsmem_schemas.entries import ArchivedEntries, Entry
from obsmem_schemas.erasure import ScrubJob
from obsmem_schemas.events import Event
from obsmem_schemas.jobs import ObserverJob, ReflectorJob
from obsmem_schemas.observations import Block
from obsmem_streams.archive import Archive

_GENERATIONS = "generations/all"


def scrub(archive: Archive, job: ScrubJob) -> None:
    """It may be cut short anywhere, and run again."""
    session = job.session
    written = [f"bodies/{name}" for name in job.bodies]
    for name in job.bodies:
        if body := archive.body(session, name):
            archive.bar(session, f"bodies/{name}", job.generation, _fingerprint(body))
            archive.discard(session, "bodies", name)
    if job.entries:
        archive.bar(session, _GENERATIONS, job.generation, b"")
        for run in archive.ranges(session):
            if overlaps(job.entries, run[0], run[-1]) and (entries := archive.entries(session, run)):
                blanks = ArchivedEntries(entries=tuple(blanked(e) for e in entries if holds(job.entries, e.seq)))
                archive.bar(session, _run_name(entries), job.generation, blanks.to_json())
                _put_entries(archive, session, _with_blanks(entries, blanks.entries))
                written.append(_run_name(entries))
        _scrub_generations(archive, job)
        written += (f"generations/{number}" for number in range(job.generation))
    archive.discard_drafts(session, written)
    if job.entries:
        archive.after_sweep(session, None)


def put_bodies(archive: Archive, events: Mapping[str, Event]) -> None:
    archive.put_bodies(events)
    for name, event in events.items():
        bars = archive.bars(event.session, f"bodies/{name}")
        if bars and _fingerprint(event) in bars:
            archive.discard(event.session, "bodies", name)


def put_input(archive: Archive, job: ObserverJob | ReflectorJob) -> ObserverJob | ReflectorJob:
    """Returns the job without what has been erased since it was cut, so that no model reads that."""
    if isinstance(job, ObserverJob):
        entries = _put_entries(archive, job.session, job.entries)
        return (
            job if entries == job.entries else job.model_copy(update={"entries": entries, "related": (), "state": ()})
        )
    if _first_clean_generation(archive, job.session) > job.generation:
        return job.model_copy(update={"use_model": False})
    _put_generation(archive, job, job.generation)
    return job


def _put_entries(archive: Archive, session: str, entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
    while True:
        archive.put_entries(session, entries)
        bars = archive.bars(session, _run_name(entries))
        clean = _with_blanks(
            entries, [each for bar in bars for each in ArchivedEntries.model_validate_json(bar).entries]
        )
        if clean == entries:
            return entries
        entries = clean


def _with_blanks(entries: tuple[Entry, ...], blanks: Sequence[Entry]) -> tuple[Entry, ...]:
    """Replaces entries by their blanks.

    Times must match too, since numbers restart if an archive outlives a session.
    """
    by_place = {(each.seq, each.time): each for each in blanks}
    return tuple(by_place.get((each.seq, each.time), each) for each in entries) if blanks else entries


def _scrub_generations(archive: Archive, job: ScrubJob) -> None:
    quoting = set(job.quoting)

    def without(block: Block) -> Block:
        kept = [line for line in block.observations if line.id not in quoting and not draws_on(line, job.entries)]
        is_whole = len(kept) == len(block.observations)
        return block if is_whole else make_block(block.id, block.first, block.last, kept, block.author)

    ended = job.generation - 1
    for number in sorted({ended, *(each for each in archive.generations(job.session) if each < ended)}):
        blocks = archive.generation(job.session, number)
        # Search distrusts all before a generation that is missing, so the one that the erasure ended is kept, empty.
        clean = tuple(map(without, blocks)) or (make_block("", 0, 0, (), "extractive"),)
        if clean != blocks:
            log = ReflectorJob(
                session=job.session, time=job.time, id=job.id, generation=number, blocks=clean, max_tokens=0
            )
            _put_generation(archive, log, job.generation)


def _put_generation(archive: Archive, log: ReflectorJob, clean_as_of: int) -> None:
    archive.put_input(log)
    if _first_clean_generation(archive, log.session) > clean_as_of:
        archive.discard(log.session, "generations", str(log.generation))


def _first_clean_generation(archive: Archive, session: str) -> int:
    return max(archive.barred_at(session, _GENERATIONS), default=0)


def _run_name(entries: Sequence[Entry]) -> str:
    return f"entries/{entries[0].seq}-{entries[-1].seq}"


def _fingerprint(body: Event) -> bytes:
    return sha256(str(body.content).encode(errors="replace")).hexdigest().encode()
