"""The model Reflector. It edits numbered lines, so what it does not name cannot be garbled."""

import asyncio
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from obsmem_processors.blocks import render
from obsmem_processors.model.asking import Asker, Question, RepliesRejected, Room
from obsmem_processors.model.checks import Dropped
from obsmem_processors.model.grounding import Evidence, ungrounded
from obsmem_processors.model.likeness import Wording
from obsmem_processors.model.prompts import inert
from obsmem_processors.model.replies import TEXT_CHARS, Edit, Edits, Rejected, refuse_loops, refuse_stutter
from obsmem_processors.observer.budget import LINE_TOKENS
from obsmem_processors.observer.repeats import bounded
from obsmem_processors.reflector import reflect
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.jobs import ReflectorJob
from obsmem_schemas.observations import LASTING, Observation

_ROUNDS = 3
_PRIORITIES = ("low", "medium", "high")


@dataclass(frozen=True)
class Line:
    number: int
    observation: Observation
    pinned: bool

    @cached_property
    def labels(self) -> str:
        each = self.observation
        labels = (
            f"{each.time.date()} {each.time:%H:%M}",
            each.until and f"until {each.until.date()} {each.until:%H:%M}",
            each.actor,
            each.tool,
            each.source and f"({each.source})",
            each.kind,
            each.count > 1 and f"×{each.count}",
            each.refers_to and f"about {each.refers_to}",
        )
        return " ".join(label for label in labels if label)

    def render(self) -> str:
        mark = "pinned" if self.pinned else self.observation.priority
        return f"[{self.number}] {mark} " + inert(" ".join(f"{self.labels}: {self.observation.text}".split()))

    @cached_property
    def tokens(self) -> int:
        return count_tokens(self.render()) + 1

    def within(self, max_tokens: int) -> Sequence["Line"]:
        return [self] if self.tokens <= max_tokens else []


@dataclass(frozen=True)
class Change:
    numbers: list[int]
    replacement: Observation | None
    saved_tokens: int


async def reflect_with_model(job: ReflectorJob, asker: Asker) -> list[Observation]:
    """Raises `ModelFailed`. The block made of the result fits the job's `max_tokens`."""
    log = [observation for block in job.blocks for observation in block.observations]
    # With no limit this only merges repeats and each alert's history, which needs no model.
    log = await asyncio.to_thread(reflect, log, sys.maxsize, job.pinned)
    for round_number in range(_ROUNDS):
        tokens = count_tokens(render(log))
        if tokens <= job.max_tokens:
            break
        try:
            log = await _edit(log, tokens, job.max_tokens, job.pinned, asker)
        except RepliesRejected:
            if round_number == 0:
                raise
            break  # It has no more to offer, and its earlier edits were sound.
    return await asyncio.to_thread(reflect, log, job.max_tokens, job.pinned)


async def _edit(
    log: Sequence[Observation], tokens: int, max_tokens: int, pinned: Collection[str], asker: Asker
) -> list[Observation]:
    lines = [Line(number, each, each.id in pinned) for number, each in enumerate(log, 1)]
    answers = await asker.ask(lines, partial(_question, 1 - max_tokens / tokens, asker))
    edited: dict[int, Observation] = dict(enumerate(log, 1))
    # Oldest first and no further than the target, so that an eager model cannot empty the log.
    excess = tokens - max_tokens * 9 // 10
    for change in sorted((change for answer in answers for change in answer), key=lambda each: each.numbers[-1]):
        if excess <= 0:
            break
        excess -= change.saved_tokens
        for number in change.numbers:
            del edited[number]
        if change.replacement:
            edited[change.numbers[0]] = change.replacement
    return [edited[number] for number in sorted(edited)]


def _question(share: float, asker: Asker, chunk: Sequence[Line], room: Room) -> Question[Edits, list[Change]]:
    log = "\n".join(line.render() for line in chunk)
    wanted = min(room.answer_tokens, sum(line.tokens for line in chunk) // 2)
    ending = (
        f"Write the JSON object of edits that makes this log about {min(share + 0.1, 0.9):.0%} shorter. "
        f"Keep the new texts to at most {wanted} tokens in all."
    )
    return Question(f"<log>\n{log}\n</log>\n{ending}", wanted, Edits, partial(_accept, chunk, asker))


def _accept(chunk: Sequence[Line], asker: Asker, reply: Edits) -> list[Change]:
    if not reply.edits and not all(line.pinned or _must_stay(line.observation) for line in chunk):
        raise Rejected("it held no edits")
    refuse_loops((edit.text, *edit.lines) for edit in reply.edits)
    free = {line.number: line for line in chunk if not line.pinned}
    changes = []
    reasons: Counter[str] = Counter()
    for edit in reply.edits:
        try:
            changes.append(change := _change(edit, free))
            for number in change.numbers:
                del free[number]
        except Dropped as reason:
            reasons[str(reason)] += 1
    asker.tally.dropped += reasons
    if reasons.total() > len(changes):
        raise Rejected(f"most edits were dropped, such as one that {reasons.most_common(1)[0][0]}")
    return changes


def _change(edit: Edit, free: dict[int, Line]) -> Change:
    numbers = sorted(set(edit.lines))
    if not numbers or not all(number in free for number in numbers):
        raise Dropped("names a line that is unknown, pinned or already edited")
    lines = [free[number] for number in numbers]
    old = [line.observation for line in lines]
    saved = sum(count_tokens(each.text) + LINE_TOKENS for each in old)
    if not edit.text:
        if any(map(_must_stay, old)):
            raise Dropped("deletes an instruction, a decision or a line of high priority")
        return Change(numbers, None, saved)
    sources = [Evidence(line.observation.text, line.labels) for line in lines]
    refuse_stutter(edit.text, (source.text for source in sources))
    text = " ".join(edit.text.split())
    if len(text) > TEXT_CHARS or (saved := saved - count_tokens(text) - LINE_TOKENS) <= 0:
        raise Dropped("shortens nothing")
    if lacking := ungrounded(text, sources, counts=[sum(each.count for each in old)]):
        raise Dropped(f"holds {lacking} that its lines lack")
    _check_meaning(Wording(text), old, [source.wording for source in sources])
    return Change(numbers, _merged(text, old), saved)


def _must_stay(observation: Observation) -> bool:
    return observation.kind in LASTING or observation.priority == "high"


def _check_meaning(new: Wording, old: Sequence[Observation], wordings: Sequence[Wording]) -> None:
    actors = {each.actor for each in old}
    if len(actors) > 1 and ("user" in actors or ("tool" in actors and any(each.kind in LASTING for each in old))):
        raise Dropped("merges one speaker's words into another's")
    if new.share_in(*wordings) < (0.6 if "user" in actors else 0.3):
        raise Dropped("says something else than its lines")
    if old[-1].kind == "plan" and wordings[-1].intends and not new.intends:
        raise Dropped("reports a plan as done")
    staying = [(each, wording) for each, wording in zip(old, wordings, strict=True) if _must_stay(each)]
    for each, wording in staying:
        # What was superseded need only leave a trace.
        is_current = each is staying[-1][0] and each.kind in LASTING
        if wording.share_in(new) < (0.6 if is_current else 0.3):
            raise Dropped("loses an instruction, a decision or a line of high priority")
        reversed_ = new.negates != wording.negates if len(old) == 1 else wording.negates and not new.negates
        if is_current and reversed_:
            raise Dropped("reverses an instruction or a decision")


def _merged(text: str, old: Sequence[Observation]) -> Observation:
    """It takes the kind of the newest lasting line, or else of the newest, and the least trusted speaker."""
    lead = max(reversed(old), key=lambda each: (each.kind == "instruction", each.kind == "decision"))
    start, end = min(each.time for each in old), max(each.until or each.time for each in old)
    shared = {
        name: getattr(lead, name) if len({getattr(each, name) for each in old}) == 1 else None
        for name in ("source", "tool", "subject")
    }
    return Observation(
        text=text,
        kind=lead.kind,
        actor="tool" if any(each.actor == "tool" for each in old) else lead.actor,
        priority=max((each.priority for each in old), key=_PRIORITIES.index),
        time=start,
        until=end if end > start else None,
        count=lead.count if len(old) == 1 else 1,
        refers_to=lead.refers_to,
        sources=bounded(sorted({seq for each in old for seq in each.sources})),
        rank=max(each.rank for each in old),
        **shared,
    )
