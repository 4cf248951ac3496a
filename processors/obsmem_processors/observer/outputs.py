"""Observes machine output: a line for each finding that is kept, and a reading with the look's latest state."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from obsmem_processors.digest import Found
from obsmem_processors.observer.calls import Call, hashed, look_of
from obsmem_processors.observer.choice import Chooser, KeptFindings, is_notable, pattern_of
from obsmem_processors.scanning import finder
from obsmem_processors.subjects.merging import merge_repeats
from obsmem_processors.subjects.values import frame_of
from obsmem_schemas.entries import Entry
from obsmem_schemas.findings import Span
from obsmem_schemas.observations import Observation, Priority
from obsmem_schemas.subjects import Reading, State

_is_fatal = finder(
    r"(?i)fatal|panic|critical|emerg|seg(?:mentation )?fault|out ?of ?memory|oomkill|core dump|corrupt"
    r"|data loss|deadlock"
)
_MOST_FATAL = 8
_MOST_READINGS = 4
_MOST_PATTERNS = 100
_MOST_FIELDS = 60
_FIELD_CHARS = 80
_SUMMARY_CHARS = 400
_LEAST_REFERRED_TOKENS = 30
_MANY_LOOKS = 5
_MANY_FINDINGS = 12
_RARE_WARNINGS = 20
_STEADY_WARNING_RANK = 0.35
"""Under that of an error that has passed, which tells more of an incident."""


@dataclass
class Outputs:
    lines: list[Observation] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    looks: dict[int, str] = field(default_factory=dict)
    """The subject of each entry."""


@dataclass(frozen=True, slots=True)
class _Output:
    entry: Entry
    call: Call | None
    choice: KeptFindings

    @property
    def trouble(self) -> bool:
        return any(each.error for each in self.choice.kept)


def observe_outputs(outputs: Sequence[tuple[Entry, Call | None]]) -> Outputs:
    observed, chooser = Outputs(), Chooser()
    histories: dict[str, list[_Output]] = defaultdict(list)
    first_seen: dict[str, tuple[int, Call]] = {}
    for entry, call in outputs:
        output = _Output(entry, call, chooser.choose(entry, call))
        look = None if entry.role != "tool" or (call and call.changes_something) else look_of(entry, call)
        lines = _lines(output, look)
        if _are_examples(output.choice):
            lines[-1] = lines[-1].model_copy(update={"remark": "among others"})
        if call and look and not entry.digested and entry.raw_tokens > _LEAST_REFERRED_TOKENS:
            seq, first = first_seen.setdefault(entry.content, (entry.seq, call))
            if first.look != look:
                # The same thing, asked for in another way, adds nothing at all.
                is_other_thing = not (call.values <= first.values or first.values <= call.values)
                lines = [_same_as(seq, max(lines, key=lambda line: line.rank))] if lines and is_other_thing else []
        observed.lines += lines
        if look:
            histories[look].append(output)
            observed.looks[entry.seq] = look
    lines = merge_repeats(_pooled(observed.lines, histories))
    observed.lines = [line for line in lines if not _is_idle_past(line, histories.get(line.subject or "", ()))]
    observed.readings = [reading for look, history in histories.items() for reading in _readings(look, history)]
    return observed


class _Standing(NamedTuple):
    rank: float
    priority: Priority


def _lines(output: _Output, look: str | None) -> list[Observation]:
    kept = output.choice.kept
    texts = [_text(finding, output.call) for finding in kept]
    standings = _spread([_standing(output, finding, text) for finding, text in zip(kept, texts, strict=True)])
    return [_line(output, look, *each) for each in zip(kept, texts, standings, strict=True)]


def _text(finding: Found, call: Call | None) -> str:
    is_named = call is not None and finding.owner in call.values and (finding.owner or "") in call.brief
    return " ".join((finding.text if is_named else finding.statement).split())


def _standing(output: _Output, finding: Found, text: str) -> _Standing:
    call, whole = output.call, output.choice.whole
    fatal = finding.error and _is_fatal(text)
    notable = finding.error or (is_notable(finding) and not whole)
    is_change = call is not None and call.changes_something
    if finding.reason == "failure" and not finding.error and finding.count > _RARE_WARNINGS:
        rank = _STEADY_WARNING_RANK
    elif notable:
        rank = 0.25 + 0.45 * finding.rank + 0.12 * fatal
    else:
        rank = 0.3 + (0.08 * bool(call) if whole else 0.1 * finding.rank)
    priority: Priority = "high" if fatal else "medium" if notable or is_change else "low"
    return _Standing(round(max(rank, 0.55 * is_change), 3), priority)


def _spread(standings: list[_Standing]) -> list[_Standing]:
    """Lowers the rank of each further finding of one output, so that every output's best comes first."""
    for place, number in enumerate(sorted(range(len(standings)), key=lambda n: -standings[n].rank)):
        rank, priority = standings[number]
        if place and (priority != "high" or place >= _MOST_FATAL):
            lowered = round(rank - 0.02 * min(place, 8), 3)
            standings[number] = _Standing(lowered, "medium" if priority == "high" else priority)
    return standings


def _line(output: _Output, look: str | None, finding: Found, text: str, standing: _Standing) -> Observation:
    entry, call, whole = output.entry, output.call, output.choice.whole
    is_change = call is not None and call.changes_something
    times = {} if whole else {"since": finding.since, "until": finding.until}
    state = State(open=finding.error, entry=entry.seq, pattern=pattern_of(finding), whole=whole, **times)
    return Observation(
        text=text,
        kind="error" if finding.error else "action" if call else "output",
        actor="tool" if entry.role == "system" else entry.role,
        priority=standing.priority,
        time=entry.time,
        count=finding.count,
        sources=(call.entry.seq, entry.seq) if call else (entry.seq,),
        spans=(Span(entry=entry.seq) if whole else finding.span_in(entry.seq),),
        source=entry.source,
        tool=entry.tool or (call.call.name if call else None),
        arguments=call.brief if call else None,
        # The released version's digest showed one record for all that it counted.
        remark="one example" if finding.count > 1 and finding.reason is None else None,
        subject=look,
        state=state if look else None,
        marks=("change",) if is_change and (whole or finding is output.choice.kept[0]) else (),
        rank=standing.rank,
    )


def _are_examples(choice: KeptFindings) -> bool:
    """A few ordinary records of many, which must not pass for all that there are."""
    is_part = not choice.whole and len(choice.found) > _MANY_FINDINGS > len(choice.kept) > 0
    return (
        is_part and not is_notable(choice.kept[-1]) and all(each.count == 1 and not each.error for each in choice.kept)
    )


def _same_as(seq: int, best: Observation) -> Observation:
    assert best.state
    state = best.state.model_copy(update={"since": None, "until": None})
    return best.model_copy(update={"text": f"the same output as #{seq}", "count": 1, "state": state, "rank": 0.25})


def _pooled(lines: list[Observation], histories: dict[str, list[_Output]]) -> list[Observation]:
    """Many calls of one tool with answers of one pattern, such as a lookup for each order, share a line."""

    def pool(line: Observation) -> tuple[object, ...] | None:
        state = line.state
        is_lone = state and state.whole and line.arguments and len(histories[line.subject or ""]) == 1
        return (line.tool, line.source, state.pattern, frame_of(line.arguments or "")) if state and is_lone else None

    sizes = Counter(map(pool, lines))
    return [
        line.model_copy(update={"text": f"({line.arguments}) {line.text}", "arguments": None, "subject": hashed(key)})
        if (key := pool(line)) and sizes[key] >= _MANY_LOOKS and line.kind != "error"
        else line
        for line in lines
    ]


def _is_idle_past(line: Observation, history: Sequence[_Output]) -> bool:
    """Whether it is a long answer that showed no trouble, to a call that has since been made again."""
    if not history or not line.state or line.arguments is None or line.state.entry == history[-1].entry.seq:
        return False
    return line.state.whole and not line.state.open and len(line.text) > _SUMMARY_CHARS


def _readings(look: str, history: Sequence[_Output]) -> list[Reading]:
    """The first, the last few, and the last that showed trouble."""
    troubled = [number for number, output in enumerate(history) if output.trouble]
    numbers = sorted({0, *troubled[-1:], *range(len(history))[1 - _MOST_READINGS :]})
    turn = next((n + 1 for n in reversed(range(len(history))) if history[n].trouble != history[-1].trouble), 0)
    return [_reading(look, history[number], history[min(turn, number)].entry) for number in numbers]


def _reading(look: str, output: _Output, since: Entry) -> Reading:
    entry, call, choice = output.entry, output.call, output.choice
    best = max(choice.kept, key=lambda each: (each.error, each.rank), default=None)
    summary = " ".join(f"{f'×{best.count} ' * (best.count > 1)}{best.statement}".split()) if best else "nothing of note"
    if len(summary) > _SUMMARY_CHARS:
        errors = (each.statement for each in choice.found if each.error and len(each.statement) <= _SUMMARY_CHARS)
        summary = next(errors, f"errors; recall entry {entry.seq}") if output.trouble else "no errors"
    patterns = dict.fromkeys(map(pattern_of, choice.kept if choice.whole else (*choice.kept, *choice.found)))
    return Reading(
        subject=look,
        tool=entry.tool or (call.call.name if call else None),
        source=entry.source,
        arguments=call.brief if call else None,
        entry=entry.seq,
        time=entry.time,
        trouble=output.trouble,
        since=since.time,
        summary=summary,
        patterns=tuple(patterns)[:_MOST_PATTERNS] or ("",),
        fields=_fields(choice.found, is_called=call is not None),
    )


def _fields(found: Sequence[Found], *, is_called: bool) -> dict[str, dict[str, str]]:
    """The values that a thing has, as against those of events. Without a call, only an owner tells which thing."""
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for finding in found:
        if finding.fields and (finding.owner or (is_called and finding.since is None)):
            for name, value in finding.fields.items():
                values[finding.owner or "", name].add(value)
    single = ((owner, name, min(each)) for (owner, name), each in values.items() if len(each) == 1)
    fields: dict[str, dict[str, str]] = defaultdict(dict)
    for owner, name, value in islice((each for each in single if max(map(len, each)) <= _FIELD_CHARS), _MOST_FIELDS):
        fields[owner][name] = value
    return fields
