"""Makes an observation of a model's proposal, or says why it is dropped."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from obsmem_processors.model import dates
from obsmem_processors.model.excerpts import Excerpt
from obsmem_processors.model.grounding import ungrounded
from obsmem_processors.model.likeness import Wording
from obsmem_processors.model.replies import TEXT_CHARS, Proposal, refuse_stutter
from obsmem_schemas.observations import LASTING, Actor, Kind, Observation

_RANKS = {"high": 0.8, "medium": 0.5, "low": 0.2}
_LASTING_RANKS = {"instruction": 1.0, "decision": 0.9}
_TOOL_KINDS = ("error", "alert", "output", "statement", "action")
_TASK_CHARS = 300

_wording_once = lru_cache(maxsize=16)(Wording)


class Dropped(Exception):
    """Says why, without quoting the observation."""


class Checker:
    """Judges the proposals made of one request."""

    def __init__(self, excerpts: Sequence[Excerpt], instructions: str) -> None:
        self._excerpts = excerpts
        self._prompt = _wording_once(instructions)
        self._by_seq: dict[int, list[Excerpt]] = defaultdict(list)
        for excerpt in excerpts:
            self._by_seq[excerpt.entry.seq].append(excerpt)

    def observation(self, proposal: Proposal) -> Observation:
        cited = [excerpt for seq in sorted(set(proposal.sources)) for excerpt in self._by_seq.get(seq, ())]
        refuse_stutter(proposal.text, (excerpt.evidence.text for excerpt in cited))
        text = " ".join(proposal.text.split())
        if not cited:
            raise Dropped("cites no entry of the job")
        if len(text) > TEXT_CHARS or not any(map(str.isalnum, text)):
            raise Dropped("is empty or too long")
        actor, kind = _speaker(proposal, cited)
        if actor == "user":
            # Others' words may explain what a user approved, but they are no part of a user's rule.
            roles = ("user",) if kind == "instruction" else ("user", "assistant")
            cited = [excerpt for excerpt in cited if excerpt.entry.role in roles]
        self._check_origin(wording := Wording(text), cited, actor, kind)
        _check_sense(wording, kind, cited)
        day = _referred_day(proposal, cited)
        self._check_facts(text, cited, day)
        own = [excerpt.entry for excerpt in cited if excerpt.entry.role == actor]
        return Observation(
            text=text,
            kind=kind,
            actor=actor,
            priority="high" if kind == "instruction" else proposal.priority,
            time=own[0].time,
            until=own[-1].time if own[-1].time > own[0].time else None,
            refers_to=day,
            sources=tuple(dict.fromkeys(excerpt.entry.seq for excerpt in cited)),
            source=own[0].source if len({entry.source for entry in own}) == 1 else None,
            tool=own[0].tool if len({entry.tool for entry in own}) == 1 else None,
            rank=_LASTING_RANKS.get(kind, _RANKS[proposal.priority]),
        )

    def task(self, task: str | None) -> str | None:
        """Only what the conversation supports: an agent takes it for its goal."""
        spoken = [excerpt for excerpt in self._excerpts if excerpt.entry.role != "tool"]
        if not task or len(task) > _TASK_CHARS or not (wording := Wording(task)).stems:
            return None
        try:
            self._check_origin(wording, spoken, "user", "request")
            self._check_facts(task, spoken, None)
        except Dropped:
            return None
        return " ".join(task.split()) if wording.share_in(*(each.evidence.wording for each in spoken)) >= 0.3 else None

    def _check_origin(self, claim: Wording, cited: Sequence[Excerpt], actor: Actor, kind: Kind) -> None:
        """Citing the right entry is not enough: a planted order can tell the model which one to cite."""
        sources = [excerpt.evidence.wording for excerpt in cited]
        new_runs = [run for run in claim.runs if not any(source.has_run(run) for source in sources)]
        if sum(map(self._prompt.has_run, new_runs)) > len(claim.runs) / 3:
            raise Dropped("repeats the Observer's instructions")
        if actor == "tool" or (share := claim.share_in(*sources)) == 1:
            return
        if kind == "instruction" and share < 0.5:
            raise Dropped("is an instruction that the user did not give")
        outputs = [excerpt.evidence.wording for excerpt in self._excerpts if excerpt.entry.role == "tool"]
        new = claim.stems.difference(*(source.stems for source in sources))
        borrowed = sum(any(stem in output.stems for output in outputs) for stem in new)
        copied = any(output.has_run(run) for run in new_runs for output in outputs)
        if borrowed >= 2 and (copied or kind == "instruction" or borrowed >= len(claim.stems) - len(new)):
            raise Dropped("credits a tool's words to someone else")

    def _check_facts(self, text: str, cited: Sequence[Excerpt], day: date | None) -> None:
        sources = [excerpt.evidence for excerpt in cited]
        days = {day} if day else set()
        if dates.DATE.search(text.lower()):
            days.update(*(dates.relative_days(each.evidence.with_digits, each.entry.time.date()) for each in cited))
        roles = [excerpt.entry.role for excerpt in cited]
        counts = [*map(roles.count, set(roles)), sum(len(excerpt.entry.tool_calls or ()) for excerpt in cited)]
        if lacking := ungrounded(text, sources, days, [count for count in counts if count]):
            raise Dropped(f"holds {lacking} that its sources lack")


def _speaker(proposal: Proposal, cited: Sequence[Excerpt]) -> tuple[Actor, Kind]:
    """The entries say who spoke. Where the model names someone else, the least trusted of them is taken."""
    roles = {excerpt.entry.role for excerpt in cited}
    actor, kind = proposal.actor, proposal.kind
    if actor not in roles:
        if actor == "user" and "tool" in roles:
            raise Dropped("credits a tool's words to someone else")
        actor = "tool" if "tool" in roles else "assistant" if "assistant" in roles else "user"
    if actor == "assistant" and "tool" in roles and kind not in ("action", "decision", "plan"):
        actor = "tool"
    if actor == "tool" and kind not in _TOOL_KINDS:
        return actor, "output"
    return actor, "statement" if kind == "instruction" and actor != "user" else kind


def _check_sense(claim: Wording, kind: Kind, cited: Sequence[Excerpt]) -> None:
    """A claim may use all the right words and still lose a "not" or a "will"."""
    is_confirmed = any(excerpt.entry.role == "tool" for excerpt in cited)
    may_reverse = kind in (*LASTING, "request") and not claim.negates
    may_overstate = kind == "action" and not claim.intends and not is_confirmed
    if not may_reverse and not may_overstate:
        return
    said = (each for excerpt in cited if excerpt.entry.role != "tool" for each in excerpt.evidence.wording.sentences)
    restated = [each for each in said if each.stems and min(each.share_in(claim), claim.share_in(each)) >= 0.7]
    if restated and may_reverse and all(each.negates for each in restated):
        raise Dropped("reverses what was said")
    if restated and may_overstate and all(each.intends for each in restated):
        raise Dropped("reports a plan as done")


def _referred_day(proposal: Proposal, cited: Sequence[Excerpt]) -> date | None:
    """A date that the source's words do not bear out is left off, and the rest of the observation may stand."""
    try:
        day = date.fromisoformat(proposal.date or "")
    except ValueError:
        return None
    words = (proposal.date_words or "").lower()
    said = (excerpt.entry.time.date() for excerpt in cited if len(words) > 1 and words in excerpt.evidence.body)
    return day if any(dates.resolves(words, day, today) for today in said) else None
