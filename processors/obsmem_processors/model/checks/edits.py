"""Turns a model's edit into a change of the log, or says why the edit is dropped."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from obsmem_processors.model.background import date_of
from obsmem_processors.model.checks.evidence import Dropped, Grounds
from obsmem_processors.model.checks.facts import check_facts, one_line
from obsmem_processors.model.checks.likeness import Wording
from obsmem_processors.model.checks.observations import may_outdate
from obsmem_processors.model.checks.written_dates import WrittenDate, without_dates, written_dates
from obsmem_processors.model.lines import NumberedLine
from obsmem_processors.model.replies import Edit
from obsmem_processors.observer.budget import LINE_TOKENS
from obsmem_processors.sources import joined_sources
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.observations import LASTING, Observation

_PRIORITIES = ("low", "medium", "high")
_MOST_SPANS = 8
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_CLAUSE_END = re.compile(r"(?=;|(?<![A-Z][a-z])(?<!\b\w)\.(?: [^a-z]|\Z)|[。；]|,? (?:and|then|but|und) |, (?!\d{4}))")


@dataclass(frozen=True)
class Change:
    numbers: list[int]
    replacement: Observation | None
    outdated_by: int | None = None


def change_of(edit: Edit, lines: Mapping[int, NumberedLine]) -> Change:
    """Raises `Dropped` if the edit fails a check."""
    if not edit.lines or not all(number in lines and not lines[number].pinned for number in edit.lines):
        raise Dropped("names a line that is unknown or pinned")
    named = [lines[number] for number in edit.lines]
    old = [line.observation for line in named]
    if not edit.text:
        newer = lines.get(edit.outdated_by or 0)
        if newer and all(_outdates(newer, line) for line in named):
            return Change(edit.lines, None, newer.number)
        if any(map(must_stay, old)):
            raise Dropped("deletes an instruction, a decision or a line of high priority that no later line outdates")
        return Change(edit.lines, None)
    if any(each.subject and (each.kind == "alert" or each.remark) for each in old):
        raise Dropped("rewords a line that is marked fixed")
    if len({each.subject and (each.subject, each.sources[-1]) for each in old}) > 1:
        raise Dropped("merges a state with a line that has another mark or none")
    cited = [line.evidence for line in named]
    text = one_line(edit.text, cited)
    _check_meaning(Wording(text), named)
    elsewhere = [line.evidence for line in lines.values() if line.number not in edit.lines]
    check_facts(
        text,
        Grounds(cited, (), elsewhere, [sum(each.count for each in old)]),
        is_order=old[-1].kind in LASTING,
    )
    merged = _merged(text, old)
    if count_tokens(f"{merged.text} {date_of(merged) or ''}") + LINE_TOKENS >= sum(line.log_tokens for line in named):
        raise Dropped("shortens nothing")
    return Change(edit.lines, merged)


def must_stay(observation: Observation) -> bool:
    return observation.kind in LASTING or observation.priority == "high"


def _outdates(newer: NumberedLine, line: NumberedLine) -> bool:
    new, old = newer.observation, line.observation
    is_entitled = may_outdate(new.actor, old.actor) or (old.kind not in LASTING and old.actor != "user")
    return newer.number > line.number and is_entitled and newer.evidence.wording.shares_a_topic(line.evidence.wording)


def _check_meaning(new: Wording, lines: Sequence[NumberedLine]) -> None:
    old, wordings = [line.observation for line in lines], [Wording(line.observation.text) for line in lines]
    actors = {each.actor for each in old}
    if len(actors) > 1 and ("user" in actors or ("tool" in actors and any(each.kind in LASTING for each in old))):
        raise Dropped("merges one speaker's words into another's")
    if len({(each.thread, each.valid_until) for each in old if each.kind == "instruction"}) > 1:
        raise Dropped("merges instructions that hold for different times or threads")
    if Wording(without_dates(new.text)).share_in(*(Wording(line.evidence.text) for line in lines)) < (
        0.6 if "user" in actors else 0.3
    ):
        raise Dropped("says something else than its lines")
    if (
        old[-1].kind == "plan"
        and wordings[-1].intends
        and not new.intends
        and (len(old) == 1 or wordings[-1].share_in(new) >= 0.5)
    ):
        raise Dropped("reports a plan as done")
    staying = [(each, wording) for each, wording in zip(old, wordings, strict=True) if must_stay(each)]
    for each, wording in staying:
        # What was superseded need only leave a trace.
        is_current = each is staying[-1][0] and each.kind in LASTING
        if wording.share_in(new) < (0.6 if is_current else 0.3):
            raise Dropped("loses an instruction, a decision or a line of high priority")


def _merged(text: str, old: Sequence[Observation]) -> Observation:
    """One line for several.

    It has the kind of their newest instruction, decision or error, and the least trusted speaker.
    """
    lead = max(reversed(old), key=lambda each: [each.kind == kind for kind in ("instruction", "decision", "error")])
    start, end = min(each.time for each in old), max(each.until or each.time for each in old)
    is_one_date = len({date_of(each) for each in old}) == 1
    unshared = (
        name for name in ("source", "tool", "arguments", "thread") if len({getattr(each, name) for each in old}) > 1
    )
    return lead.model_copy(
        update={
            "id": lead.id if lead.subject else "",  # A later state supersedes it by this.
            "text": text if is_one_date else _with_dates(text, old),
            "actor": "tool" if any(each.actor == "tool" for each in old) else lead.actor,
            "priority": max((each.priority for each in old), key=_PRIORITIES.index),
            "time": start,
            "until": end if end > start else None,
            "count": lead.count if len(old) == 1 else 1,
            "spans": tuple(dict.fromkeys(span for each in old for span in each.spans))[-_MOST_SPANS:],
            "supersedes": tuple(dict.fromkeys(name for each in old for name in each.supersedes)),
            "marks": tuple(
                dict.fromkeys(mark for each in old for mark in each.marks if mark != "guess" or each is old[-1])
            ),
            "rank": max(each.rank for each in old),
            **joined_sources(old),
            **dict.fromkeys([*unshared, *(() if is_one_date else ("refers_to", "period"))]),
        }
    )


def _states(text: str, observation: Observation) -> bool:
    """Whether the text has its date, or the first day of that."""
    first = observation.period.first if observation.period else observation.refers_to
    dates = (each for _, readings in written_dates(text.lower()) for each in readings)
    is_written = first and any(
        each.day and each.may_be(WrittenDate(first.year, first.month, first.day)) for each in dates
    )
    return bool(is_written) or str(date_of(observation)) in text


def _with_dates(text: str, old: Sequence[Observation]) -> str:
    """Each event keeps its own date. One that the model left out goes after the clause that tells of the event."""
    clauses = _CLAUSE_END.split(text)
    wordings = [Wording(clause) for clause in clauses]
    for each in old:
        if (day := date_of(each)) and not _states(text, each):
            own = Wording(each.text).stems.difference(
                *(Wording(other.text).stems for other in old if date_of(other) != day)
            )
            shared = [len(own & wording.stems) for wording in wordings]
            at = shared.index(max(shared))
            if shared[at] and not _YEAR.search(clauses[at]) and not any(written_dates(clauses[at].lower())):
                clauses[at] += f" ({day})"
    return "".join(clauses)
