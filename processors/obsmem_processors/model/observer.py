"""The model Observer."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from obsmem_processors.documents.lines import finding_lines
from obsmem_processors.fields import updated_fields
from obsmem_processors.model.asking import Asker, ModelQuestion, RepliesRejected, Room, Tally
from obsmem_processors.model.background import LogLine, background_of, render_background
from obsmem_processors.model.checks.evidence import Dropped
from obsmem_processors.model.checks.fields import extracted
from obsmem_processors.model.checks.observations import Checker
from obsmem_processors.model.excerpts import ShownEntry, excerpts_of
from obsmem_processors.model.extractor import Extractor
from obsmem_processors.model.replies import Proposals, ProposalsWithFields, Rejected, refuse_loops
from obsmem_processors.model.safety_net import says_nothing, with_safety_net
from obsmem_processors.observer.budget import fit_block
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.fields import Extracted
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Observation

_LEAST_ANSWER_TOKENS = 200
_LEAST_BACKGROUND_TOKENS = 800
_MOST_FAILURES_TOLD = 5


@dataclass(frozen=True)
class Observations:
    observations: list[Observation]
    task: str | None
    fields: tuple[Extracted, ...]
    every_value: tuple[Extracted, ...] = ()
    """Also those that a later entry's replaced, for the cards."""


_Questioner = Callable[[Sequence[ShownEntry], Room], ModelQuestion[Proposals, Observations]]


async def observe_with_model(
    job: ObserverJob, originals: Mapping[int, str], asker: Asker, extractors: Sequence[Extractor] = ()
) -> Observations:
    """Raises `ModelFailed`. The block made of the result fits the job's `max_tokens`."""
    # Not in a thread: tiktoken gives up the GIL at every count, and threads then spend their time handing it over.
    excerpts = excerpts_of(job.entries, originals)
    share = job.max_tokens / max(sum(excerpt.tokens for excerpt in excerpts), 1)
    answers = await _answers(excerpts, asker, partial(_question, job, share, extractors, asker))
    lines = with_safety_net([observation for answer in answers for observation in answer.observations], job)
    fitted = fit_block(lines, job.max_tokens)
    asker.tally.evicted += len(lines) - len(fitted)
    task = next((answer.task for answer in reversed(answers) if answer.task), None)
    declared = (Extracted(extractor=each.name, field=field) for each in extractors for field in each.fields)
    values = tuple(each for answer in answers for each in answer.fields)
    found = {(each.extractor, each.field): each for each in updated_fields((), values)}
    return Observations(fitted, task, tuple(found.get((each.extractor, each.field), each) for each in declared), values)


async def _answers(excerpts: Sequence[ShownEntry], asker: Asker, question: _Questioner) -> list[Observations]:
    """Each document is asked about alone, so that its lines and fields are its own."""
    files = [each for each in excerpts if each.entry.document]
    if not files:
        return await asker.ask(excerpts, question)
    rejections: list[RepliesRejected] = []

    async def alone(file: ShownEntry) -> list[Observations]:
        try:
            return await asker.ask([file], question)
        except RepliesRejected as rejection:  # One document must not cost the others their fields.
            rejections.append(rejection)
            return [Observations(finding_lines(file.entry), None, ())]

    others = asker.ask([each for each in excerpts if not each.entry.document], question)
    tasks = [asyncio.create_task(each) for each in (*map(alone, files), others)]
    try:
        answers = [answer for answers in await asyncio.gather(*tasks) for answer in answers]
    finally:
        for task in tasks:
            task.cancel()
    if len(rejections) == len(excerpts):
        raise rejections[0]
    return answers


def _question(
    job: ObserverJob,
    share: float,
    extractors: Sequence[Extractor],
    asker: Asker,
    chunk: Sequence[ShownEntry],
    room: Room,
) -> ModelQuestion[Proposals, Observations]:
    """`share` is the block's room for each token of the job's entries."""
    tokens = sum(excerpt.tokens for excerpt in chunk)
    wanted = min(int(tokens * share * 2 / 3) + 1, room.answer_tokens, max(_LEAST_ANSWER_TOKENS, tokens // 4))
    # What people say leans on what they said before, far more than an output does.
    said_tokens = sum(count_tokens(excerpt.text) for excerpt in chunk if excerpt.actor != "tool")
    background = background_of(job, min(room.background_tokens, _LEAST_BACKGROUND_TOKENS + said_tokens // 2))
    parts = [render_background(background)] if background else []
    parts += (excerpt.render(previous) for previous, excerpt in zip([None, *chunk], chunk, strict=False))
    parts.append(f"Write the JSON object for these entries. Keep the texts to at most {wanted} tokens in all.")
    accept = partial(_accept, chunk, background, extractors, asker)
    return ModelQuestion("\n".join(parts), wanted, ProposalsWithFields if extractors else Proposals, accept)


def _accept(
    chunk: Sequence[ShownEntry],
    background: list[LogLine],
    extractors: Sequence[Extractor],
    asker: Asker,
    reply: Proposals,
) -> Observations:
    if not reply.observations and not says_nothing(chunk, background):
        raise Rejected("it held no observations")
    refuse_loops((proposal.text, *proposal.sources) for proposal in reply.observations if proposal.text)
    # Before the checks, whose work grows with the reply. One that is only over its budget loses its least lines.
    longest = max(2 * _LEAST_ANSWER_TOKENS, sum(excerpt.tokens for excerpt in chunk))
    if max(count_tokens("\n".join(each.text for each in reply.observations)), 4 * len(reply.observations)) > longest:
        raise Rejected("it was too long")
    checker = Checker(chunk, background, asker.instructions)
    kept: list[Observation] = []
    failures: list[tuple[list[int], str]] = []
    for proposal in reply.observations:
        try:
            kept.append(checker.observation(proposal))
        except Dropped as reason:
            asker.tally.dropped["observation", str(reason)] += 1
            failures.append((proposal.sources[:_MOST_FAILURES_TOLD], str(reason)))
            # Half of an instruction may be a different one.
            if proposal.kind != "instruction" and (start := checker.sound_start(proposal)):
                kept.append(start)
    if 2 * len(failures) > len(reply.observations):
        told = (f"- The one of entries {seqs} {why}." for seqs, why in failures[:_MOST_FAILURES_TOLD])
        raise Rejected(f"most observations were dropped, such as one that {failures[0][1]}", "\n".join(told))
    fields = tuple(_fields(reply, extractors, checker, asker.tally))
    return Observations(list(dict.fromkeys(kept)), checker.task(reply.task), fields)


def _fields(reply: Proposals, extractors: Sequence[Extractor], checker: Checker, tally: Tally) -> Iterator[Extracted]:
    given = reply.fields if isinstance(reply, ProposalsWithFields) else []
    for each in sorted(given, key=lambda each: each.sources[-1:]):
        try:
            if each.value not in (None, "", []):
                yield extracted(each, extractors, checker)
        except Dropped as reason:
            tally.dropped["field", str(reason)] += 1
