"""Makes an observation of a model's proposal, or says why it is dropped."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from obsmem_processors.model.background import LogLine
from obsmem_processors.model.checks.dates import referred_period
from obsmem_processors.model.checks.evidence import Dropped, Grounds
from obsmem_processors.model.checks.facts import check_facts, one_line
from obsmem_processors.model.checks.likeness import Wording
from obsmem_processors.model.checks.speakers import check_origin, speaker_of
from obsmem_processors.model.excerpts import ShownEntry
from obsmem_processors.model.replies import Proposal
from obsmem_processors.observer.cues import CueText
from obsmem_processors.observer.endings import order_end
from obsmem_processors.prose.sentences import sentences
from obsmem_processors.prose.words import words
from obsmem_processors.sources import sourced
from obsmem_schemas.observations import LASTING, Actor, Kind, Observation

RANKS = {"high": 0.8, "medium": 0.5, "low": 0.2}
_LASTING_RANKS = {"instruction": 1.0, "decision": 0.9}
_TRUST = ("tool", "assistant", "user")
_NEIGHBOURS = (-2, -1, 0, 1)
_MOST_SPANS = 3
_TASK_CHARS = 300
_TRIED_CHARS = 1_000
_TRIED_SENTENCES = 3


class Checker:
    """Judges the proposals made of one request."""

    def __init__(self, excerpts: Sequence[ShownEntry], background: Sequence[LogLine], prompt: str) -> None:
        self._excerpts = excerpts
        self._background = background
        self._prompt = prompt
        self._by_seq: dict[int, list[ShownEntry]] = defaultdict(list)
        for excerpt in excerpts:
            self._by_seq[excerpt.entry.seq].append(excerpt)

    def cited(self, seqs: Iterable[int]) -> list[ShownEntry]:
        return [excerpt for seq in sorted(seqs) for excerpt in self._by_seq.get(seq, ())]

    def observation(self, proposal: Proposal) -> Observation:
        """The observation that a proposal amounts to. Raises `Dropped` if it fails a check."""
        if not (cited := self.cited(proposal.sources)):
            raise Dropped("cites no entry of the request")
        text = one_line(proposal.text, [excerpt.evidence for excerpt in cited])
        wording = Wording(text)
        actor, kind = speaker_of(wording, proposal.actor, proposal.kind, cited)
        # Others' words may explain what a user approved, but they are no part of a user's rule.
        trusted = _TRUST[2:] if kind == "instruction" else _TRUST[1:] if actor == "user" else _TRUST
        cited = [excerpt for excerpt in cited if excerpt.actor in trusted]
        check_origin(wording, actor, kind, cited, self._excerpts, self._prompt)
        grounds = self.grounds(wording, cited, with_tools=kind != "instruction")
        check_facts(text, grounds, is_order=kind in (*LASTING, "request"))
        _check_done(wording, kind, cited)
        own = [excerpt for excerpt in cited if excerpt.actor == actor]
        first, last = own[0].entry, own[-1].entry
        period = referred_period(proposal.date, proposal.date_words, grounds)
        return Observation(
            text=text,
            kind=kind,
            actor=actor,
            priority="high" if kind == "instruction" else proposal.priority,
            time=first.time,
            until=last.time if last.time > first.time else None,
            refers_to=period.first if period and period.first == period.last else None,
            period=period if period and period.first != period.last else None,
            valid_until=order_end(CueText(text, words(text)), last.time) if kind == "instruction" else None,
            **sourced(excerpt.entry.seq for excerpt in cited),
            spans=tuple(dict.fromkeys(excerpt.span_of(wording) for excerpt in own[:_MOST_SPANS])),
            source=first.source if len({each.entry.source for each in own}) == 1 else None,
            tool=first.tool if len({each.entry.tool for each in own}) == 1 else None,
            supersedes=self._replaced(proposal.replaces, wording, actor),
            marks=(proposal.mark,) if proposal.mark else (),
            rank=_LASTING_RANKS.get(kind, RANKS[proposal.priority]),
        )

    def sound_start(self, proposal: Proposal) -> Observation | None:
        """Saves what it can of a dropped proposal: its first sentences, if they pass the checks by themselves."""
        ends = [end for _, end, _ in sentences(proposal.text[:_TRIED_CHARS])]
        for end in reversed(ends[:-1][:_TRIED_SENTENCES]):
            with suppress(Dropped):
                # The date, the mark and what it replaces may belong to the part that is cut.
                start = proposal.model_dump(include={"sources", "actor", "kind", "priority"})
                return self.observation(Proposal(**start, text=proposal.text[:end]))
        return None

    def task(self, task: str | None) -> str | None:
        """The task that the model named, if the conversation supports it. An agent will take it as its goal."""
        spoken = [excerpt for excerpt in self._excerpts if excerpt.actor != "tool"]
        if not task or len(task) > _TASK_CHARS or not (wording := Wording(task)).stems:
            return None
        try:
            check_origin(
                wording, "user", "request", spoken, [e for e in self._excerpts if e.actor != "assistant"], self._prompt
            )
            check_facts(task, self.grounds(wording, spoken, with_tools=False))
        except Dropped:
            return None
        return " ".join(task.split()) if wording.share_in(*(each.evidence.wording for each in spoken)) >= 0.3 else None

    def grounds(self, claim: Wording, cited: Sequence[ShownEntry], *, with_tools: bool = True) -> Grounds:
        seqs = {excerpt.entry.seq for excerpt in cited}
        near = {seq + step for seq in seqs for step in _NEIGHBOURS}
        others = [
            each for each in self._excerpts if each.entry.seq not in seqs and (with_tools or each.actor != "tool")
        ]
        log = [line.evidence for line in self._background if with_tools or line.actor != "tool"]
        actors = [excerpt.actor for excerpt in cited]
        counts = [*map(actors.count, set(actors)), sum(len(excerpt.entry.tool_calls or ()) for excerpt in cited)]
        return Grounds(
            cited=[excerpt.evidence for excerpt in cited],
            beside=[
                *(each.evidence for each in others if each.entry.seq in near),
                *(each for each in log if claim.shares_a_topic(each.wording)),
            ],
            elsewhere=[*(each.evidence for each in others if each.entry.seq not in near), *log],
            counts=[count for count in counts if count],
        )

    def _replaced(self, numbers: Sequence[int], claim: Wording, actor: Actor) -> tuple[str, ...]:
        """The lines that a claim may supersede: those on the same matter, from a speaker of no more authority."""
        lines = (self._background[number - 1] for number in numbers if 0 < number <= len(self._background))
        return tuple(
            line.id
            for line in lines
            if line.id and may_outdate(actor, line.actor) and claim.shares_a_topic(line.evidence.wording)
        )


def may_outdate(new: Actor, old: Actor) -> bool:
    return _TRUST.index(new) >= _TRUST.index(old)


def _check_done(claim: Wording, kind: Kind, cited: Sequence[ShownEntry]) -> None:
    """Drops a claim that reports as done what its source only plans."""
    if kind != "action" or claim.intends or any(excerpt.actor == "tool" for excerpt in cited):
        return
    said = (sentence for excerpt in cited for sentence in excerpt.evidence.wording.sentences)
    restated = [each for each in said if each.stems and min(each.share_in(claim), claim.share_in(each)) >= 0.7]
    if restated and all(each.intends for each in restated):
        raise Dropped("reports a plan as done")
