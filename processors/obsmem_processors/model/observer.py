"""The model Observer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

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
from obsmem_schemas.observations import LASTING, Observation

_LEAST_ANSWER_TOKENS = 150
_LOOSE_SHARE = 0.6
_CLOSE_SHARE = 0.95


@dataclass(frozen=True)
class Observations:
    observations: list[Observation]
    task: str | None
    doubted: frozenset[int] = frozenset()
    """The entries that dropped observations cited."""


async def observe_with_model(job: ObserverJob, originals: Mapping[int, str], asker: Asker) -> Observations:
    """Raises `ModelFailed`. The block made of the result fits the job's `max_tokens`."""
    # Not in a thread: tiktoken gives up the GIL at every count, and threads then spend their time handing it over.
    excerpts, total_tokens, extracted = _prepare(job, originals)
    answers = await asker.ask(excerpts, partial(_question, job, total_tokens, asker))
    written = [observation for answer in answers for observation in answer.observations]
    doubted = frozenset().union(*(answer.doubted for answer in answers))
    task = next((answer.task for answer in reversed(answers) if answer.task), None)
    return Observations(fit(_with_evidence(written, extracted, doubted), job.max_tokens), task)


def _prepare(job: ObserverJob, originals: Mapping[int, str]) -> tuple[list[Excerpt], int, list[Observation]]:
    excerpts = excerpts_of(job.entries, originals)
    extracted = observe(job.model_copy(update={"entries": tuple(excerpt.entry for excerpt in excerpts)}))
    return excerpts, sum(excerpt.tokens for excerpt in excerpts), extracted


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


def _with_evidence(
    written: Sequence[Observation], extracted: Sequence[Observation], doubted: frozenset[int]
) -> list[Observation]:
    """Adds the best evidence that the model's lines lack, and the source's own words where a line was dropped."""
    # An alert's state is parsed exactly, and reflection follows it by its subject. A model's words cannot replace it.
    alerts = [each for each in extracted if each.subject]
    alert_entries = {seq for each in alerts for seq in each.sources}
    # The model may choose among an output's errors, but may not pass over all of them.
    troubled = {seq for each in written if each.kind == "error" for seq in each.sources}
    wanted = {
        each: Wording(each.text)
        for each in extracted
        if not each.subject
        and (
            each.priority == "high"
            or (each.kind == "error" and troubled.isdisjoint(each.sources))
            or not doubted.isdisjoint(each.sources)
        )
    }
    lines = []
    covered: set[Observation] = set()
    for line in written:
        if not alert_entries.issuperset(line.sources):
            recorded = _recorded_by(line, wanted)
            covered.update(recorded)
            lines.append(reduce(_ranked_as, recorded, line))
    left_out = [each for each in wanted if each not in covered]
    return sorted([*lines, *alerts, *left_out], key=lambda each: max(each.sources))


def _recorded_by(line: Observation, evidence: Mapping[Observation, Wording]) -> list[Observation]:
    """A loose match counts only for the evidence that it fits best, so that one error cannot hide a similar one."""
    wording, sources = Wording(line.text), set(line.sources)
    shares = {
        each: original.share_in(wording)
        for each, original in evidence.items()
        if not sources.isdisjoint(each.sources)
        and (each.kind not in LASTING or (each.actor == line.actor and original.negates <= wording.negates))
    }
    best = max(shares, key=shares.__getitem__, default=None)
    return [each for each, share in shares.items() if share >= (_LOOSE_SHARE if each is best else _CLOSE_SHARE)]


def _ranked_as(line: Observation, evidence: Observation) -> Observation:
    """The model's line must outlast reflection as well as the evidence that it stands for would have."""
    if evidence.priority != "high":
        return line
    kind = evidence.kind if evidence.kind in LASTING and line.kind != "instruction" else line.kind
    return line.model_copy(update={"kind": kind, "priority": "high", "rank": max(line.rank, evidence.rank)})


def _last_lines(text: str, max_tokens: int) -> str:
    kept: list[str] = []
    for line in reversed(text.split("\n")):
        if (max_tokens := max_tokens - count_tokens(line) - 1) < 0:
            break
        kept.append(line)
    return "\n".join(reversed(kept))
