"""Each subject that a session follows, with the states that its log still holds."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from obsmem_processors.subjects.alerts import subject_of
from obsmem_processors.subjects.present import open_now, with_tail_observed
from obsmem_schemas.base import Value
from obsmem_schemas.context import Snapshot
from obsmem_schemas.observations import Observation
from obsmem_schemas.subjects import OpenSubject

_KINDS = ("alert", "look", "order")
_MOST_STATES = 20
_MOST_CLOSED = 30


class Timeline(Value):
    subject: str
    kind: Literal["alert", "look", "order"]
    name: str
    open: list[OpenSubject]
    """Several alerts may share a name. Empty once it has closed."""
    states: list[Observation]
    """The latest, oldest first. Those of the tail have no id yet."""


def timelines(snapshot: Snapshot, now: datetime) -> list[Timeline]:
    """What is open, most pressing first; then what was open and has closed, latest first."""
    unobserved = [entry for entry in snapshot.tail if entry.seq > snapshot.log.observed_through]
    log = with_tail_observed(snapshot.log, unobserved, now)
    known = {line.id for block in snapshot.log.blocks for line in block.observations}
    lines = {line.id: line for block in log.blocks for line in block.observations}
    states = _states(lines.values())

    alerts = {alert.key: alert for alert in log.subjects.alerts}
    opened: dict[str, list[OpenSubject]] = defaultdict(list)
    pressing_first = open_now(log, (), now)[::-1]
    for each in sorted(pressing_first, key=lambda each: _KINDS.index(each.kind)):
        opened[subject_of(alerts[each.subject]) if each.kind == "alert" else each.subject].append(each)
        if each.kind == "order":
            order = lines[each.subject]
            states[order.id] = [*(lines[old] for old in order.supersedes if old in lines), order]

    def timeline(subject: str) -> Timeline:
        members, past = opened.get(subject, []), states.get(subject, [])[-_MOST_STATES:]
        kind = members[0].kind if members else "alert" if past[-1].kind == "alert" else "look"
        if members and (kind != "alert" or len(members) == 1):
            name = members[0].name
        elif members:
            name = ", ".join(dict.fromkeys(alerts[each.subject].name for each in members))
        else:
            name = _name_in(past[-1])
        shown = [line if line.id in known else line.model_copy(update={"id": ""}) for line in past]
        return Timeline(subject=subject, kind=kind, name=name, open=members, states=shown)

    closed = [subject for subject, past in states.items() if subject not in opened and past and _has_closed(past)]
    closed.sort(key=lambda subject: max(states[subject][-1].sources), reverse=True)
    return [timeline(subject) for subject in (*opened, *closed[:_MOST_CLOSED])]


def _states(lines: Iterable[Observation]) -> dict[str, list[Observation]]:
    """For each subject, the one line that best tells each report of it."""
    reports: dict[tuple[int, str], list[Observation]] = defaultdict(list)
    for line in lines:
        if line.subject and line.state:
            reports[line.state.entry, line.subject].append(line)
    states: dict[str, list[Observation]] = defaultdict(list)
    errors: dict[str, set[str]] = defaultdict(set)
    for (_, subject), its in sorted(reports.items()):
        errors[subject] |= {line.id for line in its if _is_open(line)}
        errors[subject] -= {old for line in its for old in line.supersedes}
        best = max(its, key=lambda line: (_is_open(line), bool(line.supersedes), line.rank))
        # The log does not repeat a call's errors, so a routine line alone does not show that they are over.
        if _is_open(best) or not errors[subject] or best.arguments is None:
            states[subject].append(best)
    return states


def _is_open(line: Observation) -> bool:
    return line.state is not None and line.state.open


def _has_closed(states: list[Observation]) -> bool:
    """An alert may fire and resolve within one line. A look that never showed trouble was never open."""
    return not _is_open(states[-1]) and (states[-1].kind == "alert" or any(map(_is_open, states)))


def _name_in(line: Observation) -> str:
    if line.kind == "alert":
        return (line.state and line.state.name) or "Minor alerts"
    arguments = "" if line.arguments is None else f"({line.arguments})"
    return " ".join(filter(None, [(line.tool or "tool") + arguments, line.source]))
