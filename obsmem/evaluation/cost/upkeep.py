"""Does a job without a model, and counts the tokens that a model would have taken for it.

The requests are the real ones. The reply is taken to hold what the extractive Observer or Reflector wrote.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from obsmem_processors import results
from obsmem_processors.model import prompts
from obsmem_processors.model.asking import Asker, Tally
from obsmem_processors.model.client import ModelFailed, Reply, Request
from obsmem_processors.model.observer import observe_with_model
from obsmem_processors.model.reflector import reflect_with_model
from obsmem_processors.model.replies import Edit, Edits, Form, Proposal, Proposals
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.jobs import ModelUse, Observed, ObserverJob, Reflected, ReflectorJob
from obsmem_schemas.observations import Observation
from obsmem_streams.settings import Settings


def run_observer(job: ObserverJob, originals: Mapping[int, str], settings: Settings) -> Observed:
    result = results.observed(job, job.time)
    prompt = prompts.extend(prompts.OBSERVER, settings.observer_instructions)
    reply = Proposals(observations=[_proposal(each) for each in result.block.observations])
    use = _use(lambda asker: observe_with_model(job, originals, asker), prompt, reply, settings)
    return result.model_copy(update={"model": use if job.use_model else None})


def run_reflector(job: ReflectorJob, settings: Settings) -> Reflected:
    result = results.reflected(job, job.time)
    edits = _edits([each for block in job.blocks for each in block.observations], result.block.observations)
    prompt = prompts.extend(prompts.REFLECTOR, settings.reflector_instructions)
    use = _use(lambda asker: reflect_with_model(job, asker), prompt, edits, settings)
    return result.model_copy(update={"model": use if job.use_model else None})


class _Meter:
    """A model that counts what it is asked, and never answers."""

    def __init__(self) -> None:
        self.input_tokens = 0

    async def complete(self, request: Request) -> Reply:
        self.input_tokens += sum(map(count_tokens, (request.instructions, request.input, json.dumps(request.schema))))
        await asyncio.sleep(0)  # The job's other requests come in before this failure cancels them.
        raise ModelFailed


def _use(work: Callable[[Asker], Awaitable[object]], prompt: str, reply: Form, settings: Settings) -> ModelUse:
    meter = _Meter()

    async def ask() -> None:
        with suppress(ModelFailed):
            await work(Asker(meter, prompt, settings.model_window_tokens, Tally()))

    asyncio.run(ask())
    output_tokens = count_tokens(reply.model_dump_json()) if meter.input_tokens else 0
    return ModelUse(input_tokens=meter.input_tokens, output_tokens=output_tokens)


def _proposal(observation: Observation) -> Proposal:
    return Proposal(**observation.model_dump(include={"sources", "actor", "kind", "priority", "text"}))


def _edits(old: Sequence[Observation], new: Sequence[Observation]) -> Edits:
    """An edit for each line that changed. Those that have no new text are deletions."""
    old_texts, new_texts = {each.text for each in old}, {each.text for each in new}
    written = iter(each.text for each in new if each.text not in old_texts)
    changed = (number for number, each in enumerate(old, 1) if each.text not in new_texts)
    return Edits(edits=[Edit(lines=[number], text=next(written, None)) for number in changed])
