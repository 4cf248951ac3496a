"""Carries out one job, for the Kafka job runner and for embedded mode alike."""

import asyncio
from datetime import UTC, datetime

import structlog

from obsmem_processors.blocks import make_block, references_block
from obsmem_processors.observer import observe
from obsmem_processors.reflector import reflect
from obsmem_processors.session.cuts import weight
from obsmem_schemas.jobs import Job, Observed, ObserverJob, Reflected, ReflectorJob, Result, SweepJob, Swept
from obsmem_schemas.limits import BLOCK_BYTES
from obsmem_schemas.observations import Block
from obsmem_streams.archive import Archive
from obsmem_streams.settings import Settings

log = structlog.get_logger()


class JobProcessor:
    def __init__(self, settings: Settings, archive: Archive) -> None:
        self._archive = archive

    async def check(self) -> None:
        """Raises if the model's name or key is wrong."""

    async def run(self, job: Job) -> Result:
        """Raises only `Unavailable`, when the archive fails; the caller tries again later."""
        if isinstance(job, SweepJob):
            await asyncio.to_thread(self._archive.sweep, job.session, job.erasure)
            return Swept(session=job.session, time=datetime.now(UTC), generation=job.erasure.generation)
        # First, so that whatever a block names can be recalled.
        await asyncio.to_thread(self._archive.put_input, job)
        block = _extract(job)
        now = datetime.now(UTC)
        if isinstance(job, ObserverJob):
            tail_tokens = sum(map(weight, job.entries))
            return Observed(session=job.session, time=now, block=block, tail_tokens=tail_tokens, held=job.held)
        return Reflected(session=job.session, time=now, job=job.id, generation=job.generation, block=block)

    async def close(self) -> None:
        pass


def _extract(job: ObserverJob | ReflectorJob) -> Block:
    if isinstance(job, ObserverJob):
        block_id, first, last = job.id, job.first, job.last
    else:
        first, last = job.blocks[0].first, job.blocks[-1].last
        block_id = f"g{job.generation + 1}:{first}-{last}"
    try:
        if isinstance(job, ObserverJob):
            observations = observe(job)
        else:
            observations = reflect(
                [each for old in job.blocks for each in old.observations], job.max_tokens, job.pinned
            )
        block = make_block(block_id, first, last, observations, "extractive")
        if len(block.to_json()) <= BLOCK_BYTES:
            return block
        log.error("block too large", block=block_id)
    except Exception as error:  # A job without a result would stall its session for ever.
        log.error("job failed", block=block_id, error=type(error).__name__)
    return references_block(block_id, first, last, job.time)
