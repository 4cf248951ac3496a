"""Gives jobs to the configured models, and turns every failure into a reason to fall back."""

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING

from obsmem_processors.digest import is_document
from obsmem_processors.model import prompts
from obsmem_processors.model.asking import Asker, Tally
from obsmem_processors.model.client import Misconfigured, ModelFailed
from obsmem_processors.model.observer import observe_with_model
from obsmem_processors.model.reflector import reflect_with_model
from obsmem_schemas.errors import InvalidRequest, Unavailable
from obsmem_schemas.fields import Extracted
from obsmem_schemas.jobs import ModelUse, ObserverJob, ReflectorJob
from obsmem_schemas.observations import Observation
from obsmem_streams.archive import Archive
from obsmem_streams.logger import logger
from obsmem_streams.model.extractors import load_extractors
from obsmem_streams.model.settings import ModelSettings

if TYPE_CHECKING:
    from obsmem_streams.model.client import Endpoint, OpenAIClient

WHOLE_DOCUMENT_TOKENS = 500_000
"""The most that one job fetches from the archive to read whole. Beyond it, the model reads extracts."""


@dataclass(frozen=True)
class ModelOutcome:
    observations: list[Observation] | None = None
    """None if the work is left to the extractive Observer or Reflector."""
    task: str | None = None
    use: ModelUse | None = None
    """None if no model was tried."""
    fields: tuple[Extracted, ...] = ()
    every_value: tuple[Extracted, ...] = ()


class ModelWork:
    def __init__(self, settings: ModelSettings, archive: Archive) -> None:
        self._settings = settings
        self._archive = archive
        self._extractors = load_extractors(settings.extractors)
        self._turns = asyncio.Semaphore(settings.jobs_at_once)
        self._endpoint: Endpoint | None = None

    async def check(self) -> None:
        for model in dict.fromkeys(filter(None, (self._settings.model, self._settings.reflector_model))):
            try:
                await self._client(model).check()
            except Misconfigured as error:
                raise InvalidRequest(str(error)) from None
            except ModelFailed as error:
                logger().warning("the model could not be checked", reason=str(error))

    async def run(self, job: ObserverJob | ReflectorJob) -> ModelOutcome:
        settings = self._settings
        model = settings.model if isinstance(job, ObserverJob) else settings.reflector_model or settings.model
        if not model or not job.use_model:
            return ModelOutcome()
        tally = Tally()
        try:
            # The deadline starts with the job's turn, so that no job falls back only for having waited in a backlog.
            async with self._turns, asyncio.timeout(settings.model_deadline_seconds):
                return await self._ask(job, model, tally)
        except Unavailable:
            raise
        except Misconfigured as error:
            logger().error("the model is misconfigured; using the extractive result", reason=str(error))
            return ModelOutcome(use=tally.use(str(error)))
        except ModelFailed as error:
            reason = str(error)
        except TimeoutError:
            reason = f"the model did not finish the job within {settings.model_deadline_seconds:g} seconds"
        except Exception as error:  # No reply, however odd, may cost a job its result.
            reason = f"the model's work ended in an unexpected {type(error).__name__}"
        finally:
            if tally.rejected or tally.dropped:
                dropped = {f"{part} {reason}": count for (part, reason), count in tally.dropped.items()}
                caught = {"rejected": dict(tally.rejected), "dropped": dropped}
                logger().info("checks caught model faults", job=job.id, replies=tally.replies, **caught)
        logger().warning("the model failed; using the extractive result", job=job.id, reason=reason)
        return ModelOutcome(use=tally.use(reason))

    async def close(self) -> None:
        if self._endpoint:
            await self._endpoint.close()

    async def _ask(self, job: ObserverJob | ReflectorJob, model: str, tally: Tally) -> ModelOutcome:
        settings = self._settings

        def asker(prompt: str, guidance: str) -> Asker:
            prompt = prompts.extend(prompt, guidance)
            return Asker(self._client(model), prompt, settings.model_window_tokens, tally, settings.reasoning_tokens)

        if isinstance(job, ReflectorJob):
            edited = await reflect_with_model(job, asker(prompts.REFLECTOR, settings.reflector_instructions))
            return ModelOutcome(edited, use=tally.use())
        observer = asker(prompts.with_forms(prompts.OBSERVER, self._extractors), settings.observer_instructions)
        originals = await asyncio.to_thread(self._originals, job) if any(e.digested for e in job.entries) else {}
        written = await observe_with_model(job, originals, observer, self._extractors)
        return ModelOutcome(written.observations, written.task, tally.use(), written.fields, written.every_value)

    def _client(self, model: str) -> "OpenAIClient":
        from obsmem_streams.model.client import Endpoint  # The SDK is slow to load, and most runs never need it.

        self._endpoint = self._endpoint or Endpoint(self._settings)
        return self._endpoint.client(model)

    def _originals(self, job: ObserverJob) -> dict[int, str]:
        """The messages and documents that were too large for the tail."""
        originals = {}
        room = WHOLE_DOCUMENT_TOKENS
        for entry in job.entries:
            if not entry.digested or not entry.body or entry.raw_tokens > room:
                continue
            event = self._archive.body(job.session, entry.body)
            if event and (is_document(event.content) or (entry.document and not entry.document.reads_as_output)):
                originals[entry.seq] = event.content
                room -= entry.raw_tokens
        return originals
