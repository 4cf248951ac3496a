"""The model Reflector. It edits numbered lines, so what it does not name cannot be garbled."""

import asyncio
import sys
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from obsmem_processors import blocks
from obsmem_processors.model.asking import Asker, ModelQuestion, RepliesRejected, Room
from obsmem_processors.model.checks.edits import Change, change_of, must_stay
from obsmem_processors.model.checks.evidence import Dropped
from obsmem_processors.model.lines import NumberedLine
from obsmem_processors.model.replies import Edits, Rejected, refuse_loops
from obsmem_processors.reflector import reflect
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.jobs import ReflectorJob
from obsmem_schemas.observations import Observation

_ROUNDS = 5
_MOST_CUT = 0.35
"""Asked for more at once, a model deletes what it could have merged."""
_MARGIN = 0.05
"""Asked for beyond the need, so that one more round is seldom wanted."""
_MOST_FAILURES_TOLD = 10


@dataclass(frozen=True)
class Failure:
    lines: list[Observation]
    reason: str


@dataclass(frozen=True)
class Verdict:
    changes: list[Change]
    failures: list[Failure]


async def reflect_with_model(job: ReflectorJob, asker: Asker) -> list[Observation]:
    """Raises `ModelFailed`. The block made of the result fits the job's `max_tokens`."""
    log = [observation for block in job.blocks for observation in block.observations]
    # With no limit this only merges repeats, which needs no model.
    log = await asyncio.to_thread(reflect, log, sys.maxsize, job.pinned)
    failures: list[Failure] = []
    for round_number in range(_ROUNDS):
        lines = _numbered(log, job.pinned)
        tokens = _tokens(log)
        if tokens <= job.max_tokens:
            break
        cut = min(1 - job.max_tokens / tokens + _MARGIN, _MOST_CUT)
        try:
            verdicts = await asker.ask(lines, partial(_question, cut, failures, asker))
        except RepliesRejected:
            if round_number == 0:
                raise
            break  # It has no more to offer, and its earlier edits were sound.
        if not (changes := [change for verdict in verdicts for change in verdict.changes]):
            break
        log = _edited(log, changes, job.max_tokens)
        failures = [failure for verdict in verdicts for failure in verdict.failures]
    fitted = await asyncio.to_thread(reflect, log, job.max_tokens, job.pinned)
    asker.tally.evicted += len(log) - len(fitted)
    return fitted


def _numbered(log: Sequence[Observation], pinned: Collection[str]) -> list[NumberedLine]:
    rendered = zip(log, blocks.lines(log), strict=True)
    # A day's heading stays when its first line goes.
    return [
        NumberedLine(number, each, each.id in pinned, count_tokens(text.rpartition("\n")[2]) + 1)
        for number, (each, text) in enumerate(rendered, 1)
    ]


def _edited(log: Sequence[Observation], changes: Sequence[Change], max_tokens: int) -> list[Observation]:
    """Applies edits only until the log fits, so that a model cannot empty it: outdated lines first, then old ones."""
    ordered = sorted(changes, key=lambda each: (not each.outdated_by, each.numbers[-1]))

    def after(count: int) -> list[Observation]:
        edited = dict(enumerate(log, 1))
        for change in ordered[:count]:
            for number in change.numbers:
                del edited[number]
            if change.replacement:
                edited[change.numbers[-1]] = change.replacement
        return blocks.in_order(edited[number] for number in sorted(edited))

    outdated = sum(bool(change.outdated_by) for change in ordered)
    return after(bisect_left(range(len(ordered)), True, outdated, key=lambda n: _tokens(after(n)) <= max_tokens))


def _tokens(log: Sequence[Observation]) -> int:
    return count_tokens(blocks.render(log))


def _question(
    cut: float, failures: Sequence[Failure], asker: Asker, chunk: Sequence[NumberedLine], room: Room
) -> ModelQuestion[Edits, Verdict]:
    log = "\n".join(line.render() for line in chunk)
    tokens = sum(line.log_tokens for line in chunk)
    wanted = min(room.answer_tokens, tokens * 2 // 3)
    ending = (
        f"Write the JSON object of edits that makes this log about {cut:.0%} shorter: it takes {tokens} tokens, and "
        f"should lose {cut * tokens:.0f}. Keep the new texts to at most {wanted} tokens in all."
    )
    text = "\n".join(filter(None, (f"<log>\n{log}\n</log>", _told(failures, chunk), ending)))
    return ModelQuestion(text, wanted, Edits, partial(_accept, chunk, asker))


def _told(failures: Sequence[Failure], chunk: Sequence[NumberedLine]) -> str:
    """The edits that failed, by the numbers that their lines have now."""
    numbers = {line.observation: line.number for line in chunk}
    told = [
        f"- The edit of lines {[numbers[each] for each in failure.lines]} {failure.reason}."
        for failure in failures
        if failure.lines and all(each in numbers for each in failure.lines)
    ]
    return "\n".join(["These edits of yours were discarded:", *told[:_MOST_FAILURES_TOLD]]) if told else ""


def _accept(chunk: Sequence[NumberedLine], asker: Asker, reply: Edits) -> Verdict:
    if not reply.edits and not all(line.pinned or must_stay(line.observation) for line in chunk):
        raise Rejected("it held no edits")
    refuse_loops((edit.text, *edit.lines) for edit in reply.edits if edit.lines)
    lines = {line.number: line for line in chunk}
    changes: list[Change] = []
    failures = []
    for edit in reply.edits:
        try:
            _check_beside(change := change_of(edit, lines), changes)
            changes.append(change)
        except Dropped as reason:
            asker.tally.dropped["edit", str(reason)] += 1
            failures.append(Failure(_observations(edit.lines, lines), str(reason)))
    if failures and not changes:
        raise Rejected(f"every edit was dropped, such as one that {failures[0].reason}", _told(failures, chunk))
    return Verdict(changes, failures)


def _check_beside(change: Change, earlier: Sequence[Change]) -> None:
    numbers = set(change.numbers)
    for other in earlier:
        if not numbers.isdisjoint(other.numbers):
            raise Dropped("names a line that another edit has")
        for outdated, deleted in ((change, other), (other, change)):
            if outdated.outdated_by in deleted.numbers and not (deleted.replacement or deleted.outdated_by):
                raise Dropped("deletes both a line and the one that outdates it")


def _observations(numbers: Sequence[int], lines: Mapping[int, NumberedLine]) -> list[Observation]:
    return [lines[number].observation for number in numbers if number in lines]
