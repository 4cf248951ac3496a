"""Keeps what a model may not leave out: a user's explicit instruction, and a fatal error."""

import re
from collections.abc import Sequence

from obsmem_processors.alerts import is_alert
from obsmem_processors.model.background import LogLine
from obsmem_processors.model.checks.likeness import Wording
from obsmem_processors.model.checks.observations import RANKS
from obsmem_processors.model.excerpts import ShownEntry
from obsmem_processors.observer import observe
from obsmem_processors.observer.choice import is_small
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import ObserverJob
from obsmem_schemas.observations import Observation

_FATAL = re.compile(
    r"\b(?:fatal|panic|crit(?:ical)?|emerg(?:ency)?|segfault|segmentation fault|oomkilled)\b", re.IGNORECASE
)
_COURTESY = re.compile(
    r"\b(?:thank|thx|cheers|welcome|hi\b|hello|hey|bye|ok|great|good|sure|got it|let me know|glad|happy to"
    r"|anything else|danke|gern|hallo|merci|gracias|grazie|obrigad|спасибо)|谢|你好|ありがと|감사"
)
_COURTESY_WORDS = 3
_CLOSE_SHARE = 0.8


def with_safety_net(written: Sequence[Observation], job: ObserverJob) -> list[Observation]:
    """Adds the instructions and fatal errors that the model did not cite, in the source's own words.

    The lines on alerts are added too, so that the budget allows for them.
    """
    cited = {seq for each in written for first, last in each.ranges for seq in range(first, last + 1)}
    lines = list(written)
    entries = tuple(each for each in job.entries if not (each.seq in cited and _is_large_output(each)))
    for each in observe(job.model_copy(update={"entries": entries})) if entries else ():
        is_fatal = each.kind == "error" and bool(_FATAL.search(each.text))
        if each.kind == "alert" or ((is_fatal or each.kind == "instruction") and cited.isdisjoint(each.sources)):
            lines.append(each.model_copy(update={"rank": min(each.rank, RANKS["high"])}) if is_fatal else each)
        elif each.kind == "instruction":
            lines = [_as_instruction(line, each) for line in lines]
    return sorted(lines, key=lambda each: max(each.sources))


def says_nothing(chunk: Sequence[ShownEntry], background: Sequence[LogLine]) -> bool:
    """Whether a reply may rightly be empty: each sentence is a courtesy, next to wordless, or in the log already."""
    known = {stem for line in background for stem in line.evidence.wording.stems}
    return all(
        len(sentence.stems - known) <= (_COURTESY_WORDS if _COURTESY.search(sentence.text) else 0)
        for excerpt in chunk
        for sentence in excerpt.evidence.wording.sentences
        if len(sentence.text.split()) > 1 or len(sentence.text) > 12
    )


def _is_large_output(entry: Entry) -> bool:
    return bool(entry.findings) or (entry.role == "tool" and not is_small(entry) and not is_alert(entry.content))


def _as_instruction(line: Observation, instruction: Observation) -> Observation:
    """A line that is nearly an instruction's own words must outlast reflection as the instruction would."""
    if line.actor != "user" or set(line.sources).isdisjoint(instruction.sources):
        return line
    ours, theirs = Wording(line.text), Wording(instruction.text)
    if min(ours.share_in(theirs), theirs.share_in(ours)) < _CLOSE_SHARE:
        return line
    return line.model_copy(update={"kind": "instruction", "priority": "high", "rank": instruction.rank})
