"""Carries out one job, for the Kafka job runner and for embedded mode alike."""

import asyncio
from datetime import UTC, datetime

from obsmem_processors import results
from obsmem_processors.blocks import references_block
from obsmem_processors.documents.cards import with_fields
from obsmem_processors.erasure.tracing import trace
from obsmem_processors.observer.notes import observable
from obsmem_schemas.erasure import Scrubbed, ScrubJob, Traced, TraceJob
from obsmem_schemas.errors import Unavailable
from obsmem_schemas.jobs import Job, Observed, ObserverJob, Reflected, ReflectorJob, Result, SweepJob, Swept
from obsmem_schemas.limits import BLOCK_BYTES, MIB, RECORD_BYTES
from obsmem_schemas.observations import Author
from obsmem_streams import scrubbing
from obsmem_streams.archive import Archive
from obsmem_streams.logger import logger
from obsmem_streams.model.work import ModelOutcome, ModelWork
from obsmem_streams.settings import Settings

_TRACE_BYTES = RECORD_BYTES - MIB


class JobProcessor:
    def __init__(self, settings: Settings, archive: Archive) -> None:
        self._archive = archive
        self._has_model = bool(settings.model or settings.reflector_model)
        self._model = ModelWork(settings, archive)

    async def check(self) -> None:
        """Raises `InvalidRequest` if the model's name, key or address is wrong. An outage is only logged."""
        await self._model.check()

    async def run(self, job: Job) -> Result:
        """Always yields a result, unless the archive fails: that raises `Unavailable`, and the caller tries again."""
        if isinstance(job, SweepJob):
            await asyncio.to_thread(self._archive.sweep, job.session, job.erasure)
            return Swept(session=job.session, time=datetime.now(UTC), generation=job.erasure.generation)
        reused_at = await asyncio.to_thread(self._archive.reused_at, job.session)
        if job.generation is not None and job.generation < reused_at:
            # It is from before an import, whose entries have its numbers now. This result changes nothing.
            return Swept(session=job.session, time=datetime.now(UTC), generation=job.generation)
        if isinstance(job, TraceJob):
            return await asyncio.to_thread(self._trace, job)
        if isinstance(job, ScrubJob):
            await asyncio.to_thread(scrubbing.scrub, self._archive, job)
            return Scrubbed(session=job.session, time=datetime.now(UTC), job=job.id, generation=job.generation)
        # First, so that whatever a block names can be recalled.
        job = await asyncio.to_thread(scrubbing.put_input, self._archive, job)
        outcome = await self._model.run(_for_model(job) if self._has_model else job)
        return _result(job, outcome, datetime.now(UTC)).model_copy(update={"generation": job.generation})

    async def close(self) -> None:
        await self._model.close()

    def _trace(self, job: TraceJob) -> Traced:
        now = datetime.now(UTC)
        try:
            result = trace(job, self._archive, now)
            if len(result.to_json()) <= _TRACE_BYTES:
                return result
            cause = "it found too much for one record"
        except Exception as error:  # The log stands still until there is a result.
            if isinstance(error, Unavailable) and isinstance(error.__cause__, OSError):
                raise
            cause = str(error) if isinstance(error, Unavailable) else type(error).__name__
        logger().error("erasure failed", cause=cause)
        return Traced(session=job.session, time=now, job=job.id, generation=job.generation, failed=True)


def _for_model(job: ObserverJob | ReflectorJob) -> ObserverJob | ReflectorJob:
    return observable(job) if isinstance(job, ObserverJob) else results.folded(job)


def _result(job: ObserverJob | ReflectorJob, outcome: ModelOutcome, now: datetime) -> Observed | Reflected:
    author: Author = "model" if outcome.observations is not None else "fallback" if outcome.use else "extractive"
    block_id, first, last = results.extent(job)
    result: Observed | Reflected
    try:
        if isinstance(job, ObserverJob):
            extras = {"task": outcome.task, "fields": outcome.fields}
            result = results.observed(job, now, outcome.observations, author)
            result = result.model_copy(update=extras | {"cards": with_fields(result.cards, outcome.every_value)})
        else:
            result = results.reflected(job, now, outcome.observations, author)
        if len(result.block.to_json()) <= BLOCK_BYTES:
            return result.model_copy(update={"model": outcome.use})
        logger().error("block too large", block=block_id)
    except Exception as error:  # A job without a result would stall its session for ever.
        logger().error("job failed", block=block_id, error=type(error).__name__)
    result = results.with_block(job, now, references_block(block_id, first, last, job.time))
    return result.model_copy(update={"model": outcome.use})
