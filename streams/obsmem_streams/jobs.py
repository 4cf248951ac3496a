"""Carries out one job, for the Kafka job runner and for embedded mode alike."""

import asyncio
from collections.abc import Iterable
from datetime import UTC, datetime

from obsmem_processors.blocks import make_block, references_block
from obsmem_processors.observer import observe
from obsmem_processors.reflector import reflect
from obsmem_processors.session.cuts import weight
from obsmem_schemas.jobs import Job, Observed, ObserverJob, Reflected, ReflectorJob, Result, SweepJob, Swept
from obsmem_schemas.limits import BLOCK_BYTES
from obsmem_schemas.observations import Author, Block, Observation
from obsmem_streams.archive import Archive
from obsmem_streams.logger import logger
from obsmem_streams.model.work import ModelWork, Outcome
from obsmem_streams.settings import Settings


class JobProcessor:
    def __init__(self, settings: Settings, archive: Archive) -> None:
        self._archive = archive
        self._model = ModelWork(settings, archive)

    async def check(self) -> None:
        """Raises `InvalidRequest` if the model's name, key or address is wrong. An outage is only logged."""
        await self._model.check()

    async def run(self, job: Job) -> Result:
        """Raises only `Unavailable`, when the archive fails; the caller tries again later."""
        if isinstance(job, SweepJob):
            await asyncio.to_thread(self._archive.sweep, job.session, job.erasure)
            return Swept(session=job.session, time=datetime.now(UTC), generation=job.erasure.generation)
        # First, so that whatever a block names can be recalled.
        await asyncio.to_thread(self._archive.put_input, job)
        outcome = await self._model.run(job)
        block = _block(job, outcome)
        now = datetime.now(UTC)
        if isinstance(job, ReflectorJob):
            return Reflected(
                session=job.session, time=now, job=job.id, generation=job.generation, block=block, model=outcome.use
            )
        return Observed(
            session=job.session,
            time=now,
            block=block,
            tail_tokens=sum(map(weight, job.entries)),
            held=job.held,
            task=outcome.task,
            model=outcome.use,
        )

    async def close(self) -> None:
        await self._model.close()


def _block(job: ObserverJob | ReflectorJob, outcome: Outcome) -> Block:
    if isinstance(job, ObserverJob):
        block_id, first, last = job.id, job.first, job.last
    else:
        first, last = job.blocks[0].first, job.blocks[-1].last
        block_id = f"g{job.generation + 1}:{first}-{last}"
    try:
        if outcome.observations is not None:
            block = make_block(block_id, first, last, outcome.observations, "model")
        else:
            author: Author = "fallback" if outcome.use else "extractive"
            block = make_block(block_id, first, last, _extract(job), author)
        if len(block.to_json()) <= BLOCK_BYTES:
            return block
        logger().error("block too large", block=block_id)
    except Exception as error:  # A job without a result would stall its session for ever.
        logger().error("job failed", block=block_id, error=type(error).__name__)
    return references_block(block_id, first, last, job.time)


def _extract(job: ObserverJob | ReflectorJob) -> Iterable[Observation]:
    if isinstance(job, ObserverJob):
        return observe(job)
    return reflect([each for old in job.blocks for each in old.observations], job.max_tokens, job.pinned)
