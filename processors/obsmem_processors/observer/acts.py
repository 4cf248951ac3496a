"""Tells what each sentence does in a conversation, such as ordering or concluding, given what came before it."""

from datetime import datetime
from typing import NamedTuple

from obsmem_processors.observer import cues, manners, marks
from obsmem_processors.observer.endings import order_end, sets_a_rule
from obsmem_schemas.entries import Entry
from obsmem_schemas.observations import Kind, Mark

BRIEF_CHARS = 600
_EPISODE_ENTRIES = 12
"""For so many entries after a change or a technical word, what is said is taken to be about that."""


class Act(NamedTuple):
    kind: Kind
    marks: tuple[Mark, ...] = ()
    valid_until: datetime | None = None
    proposes: bool = False
    idle: bool = False
    """Small talk or narration, which is kept only if another passage needs it."""


STATEMENT = Act("statement")
_SMALL_TALK = Act("statement", ("small_talk",), idle=True)


class ActTracker:
    def __init__(self, *, with_tools: bool) -> None:
        self._with_tools = with_tools
        self._technical_until = self._outcome_until = -1
        self._corrected = -1
        """The entry whose speaker took something back, and has yet to say what holds instead."""

    def act(self, entry: Entry, said: cues.CueText, *, answers: bool) -> Act:
        after_change = entry.seq <= self._outcome_until
        if manners.is_small_talk(said, answers=answers or after_change):
            return _SMALL_TALK
        operates = marks.speaks_of_an_operation(said)
        if (operates or "root" in said.words) and marks.is_technical(said):
            self._technical_until = entry.seq + _EPISODE_ENTRIES
        # An essay gives reasons and hedges without concluding or guessing anything.
        by_agent = entry.role != "user" and (self._with_tools or len(entry.content) <= BRIEF_CHARS)
        at_work = by_agent or self._with_tools or entry.seq <= self._technical_until
        is_worth_a_look = at_work and (operates or after_change or marks.may_opine(said))
        found = marks.marks_of(said, by_agent=by_agent, after_change=after_change) if is_worth_a_look else ()
        act = _by_user(said, found, entry.time) if entry.role == "user" else _by_assistant(said, found, by_agent)
        if self._corrected == entry.seq and act == STATEMENT:
            act = Act("decision", ("conclusion",))
        if act.marks:
            self._corrected = entry.seq if act.marks == ("correction",) and act.kind == "decision" else -1
        if "helped" in act.marks or "no_help" in act.marks:
            self._outcome_until = -1
        elif "change" in act.marks or (operates and at_work and marks.announces_change(said)):
            self._outcome_until = entry.seq + _EPISODE_ENTRIES
        return act


def _by_user(said: cues.CueText, found: tuple[Mark, ...], given: datetime) -> Act:
    kind = cues.user_kind(said)
    end = order_end(said, given)
    if end and kind != "instruction" and sets_a_rule(said, wanted=kind in ("request", "decision")):
        kind = "instruction"
    if kind == "instruction" or (kind == "decision" and not found):
        replaces = cues.REPLACING.marks(said) or cues.lifts_a_rule(said)
        return Act(kind, ("correction",) if replaces else (), end)
    return _marked(found) if found and kind != "request" else Act(kind)


def _by_assistant(said: cues.CueText, found: tuple[Mark, ...], working: bool) -> Act:
    narrates = manners.is_narration(said)
    if found and not (narrates and found == ("conclusion",)):
        return _marked(found)
    if said.asks or narrates:
        return Act("request" if said.asks else "plan", idle=narrates)
    if marks.is_proposal(said):
        return Act("plan", proposes=True)
    return Act(cues.assistant_kind(said, working=working))


def _marked(found: tuple[Mark, ...]) -> Act:
    return Act("statement" if found == ("guess",) else "decision", found)
