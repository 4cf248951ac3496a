"""The model Observer."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from obsmem_processors.blocks import render
from obsmem_processors.model.asking import Asker, Question, Room
from obsmem_processors.model.checks import Checker, Dropped
from obsmem_processors.model.excerpts import Excerpt, excerpts_of
from obsmem_processors.model.likeness import Wording
from obsmem_processors.model.prompts import inert
from obsmem_processors.model.replies import Proposals, Rejected, refuse_loops
from obsmem_processors.observer import observe
from obsmem_processors.observer.budget import fit
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Observation

_LEAST_ANSWER_TOKENS = 150
_COVERED_SHARE = 0.6


@dataclass(frozen=True)
class Observations:
    observations: list[Observation]
    task: str | None
    doubted: frozenset[int] = frozenset()
    """The entries that dropped observations cited."""


async def observe_with_model(job: ObserverJob, originals: Mapping[int, str], asker: Asker) -> Observations:
    """Raises `ModelFailed`. The block made of the result fits the job's `max_tokens`."""
    excerpts, total_tokens, extracted = await asyncio.to_thread(_prepare, job, originals)
    answers = await asker.ask(excerpts, partial(_question, job, total_tokens, asker))
    # An alert's state is parsed exactly, and reflection follows it by its subject. A model's words cannot replace it.
    alerts = {seq for observation in extracted if observation.subject for seq in observation.sources}
    written = [each for answer in answers for each in answer.observations if not alerts.issuperset(each.sources)]
    doubted = frozenset().union(*(answer.doubted for answer in answers))
    task = next((answer.task for answer in reversed(answers) if answer.task), None)
    merged = sorted([*written, *_left_out(extracted, written, doubted)], key=lambda each: min(each.sources))
    return Observations(fit(merged, job.max_tokens), task)


def _prepare(job: ObserverJob, originals: Mapping[int, str]) -> tuple[list[Excerpt], int, list[Observation]]:
    excerpts = excerpts_of(job.entries, originals)
    return excerpts, sum(excerpt.tokens for excerpt in excerpts), observe(job)


def _question(
    job: ObserverJob, total_tokens: int, asker: Asker, chunk: Sequence[Excerpt], room: Room
) -> Question[Proposals, Observations]:
    tokens = sum(excerpt.tokens for excerpt in chunk)
    limit = min(job.max_tokens, max(2 * _LEAST_ANSWER_TOKENS, min(tokens, job.max_tokens * tokens // total_tokens)))
    wanted = min(limit * 2 // 3, room.answer_tokens, max(_LEAST_ANSWER_TOKENS, tokens // 4))
    parts = [excerpt.render() for excerpt in chunk]
    if recent := _last_lines(job.recent, room.background_tokens):
        parts.insert(0, f"<log>\n{inert(recent)}\n</log>")
    parts.append(f"Write the JSON object for these entries. Keep the texts to at most {wanted} tokens in all.")
    return Question("\n".join(parts), wanted, Proposals, partial(_accept, chunk, limit, asker))


def _accept(chunk: Sequence[Excerpt], max_tokens: int, asker: Asker, reply: Proposals) -> Observations:
    if not reply.observations:
        raise Rejected("it held no observations")
    refuse_loops((proposal.text, *proposal.sources) for proposal in reply.observations)
    # Before the checks, whose work grows with the reply.
    if count_tokens("\n".join(proposal.text for proposal in reply.observations)) > max_tokens:
        raise Rejected("it was too long")
    checker = Checker(chunk, asker.instructions)
    kept: list[Observation] = []
    doubted: set[int] = set()
    reasons: Counter[str] = Counter()
    for proposal in reply.observations:
        try:
            kept.append(checker.observation(proposal))
        except Dropped as reason:
            reasons[str(reason)] += 1
            doubted.update(proposal.sources)
    asker.tally.dropped += reasons
    if reasons.total() > len(kept):
        raise Rejected(f"most observations were dropped, such as one that {reasons.most_common(1)[0][0]}")
    kept = list(dict.fromkeys(kept))
    if count_tokens(render(kept)) > 2 * max_tokens:
        raise Rejected("it was too long")
    return Observations(kept, checker.task(reply.task), frozenset(doubted))


def _left_out(
    extracted: Sequence[Observation], written: Sequence[Observation], doubted: frozenset[int]
) -> list[Observation]:
    """The best evidence that the model's lines lack, and whatever stands in for a line that was dropped."""
    by_source: dict[int, list[tuple[Observation, Wording]]] = defaultdict(list)
    for observation in written:
        worded = observation, Wording(observation.text)
        for seq in observation.sources:
            by_source[seq].append(worded)
    return [
        evidence
        for evidence in extracted
        if evidence.subject
        or (
            (evidence.priority == "high" or not doubted.isdisjoint(evidence.sources))
            and not any(_covers(*line, evidence) for seq in evidence.sources for line in by_source[seq])
        )
    ]


def _covers(observation: Observation, wording: Wording, evidence: Observation) -> bool:
    original = Wording(evidence.text)
    # Filed as anything else, an instruction would not outlast reflection.
    if evidence.kind == "instruction" and (observation.kind != "instruction" or wording.negates != original.negates):
        return False
    if evidence.priority == "high" and observation.priority == "low":
        return False
    return original.share_in(wording) >= _COVERED_SHARE


def _last_lines(text: str, max_tokens: int) -> str:
    kept: list[str] = []
    for line in reversed(text.split("\n")):
        if (max_tokens := max_tokens - count_tokens(line) - 1) < 0:
            break
        kept.append(line)
    return "\n".join(reversed(kept))
