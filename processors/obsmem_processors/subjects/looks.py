"""Compares a look's readings with what the log shows of it. The same look again is news only where it differs."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from obsmem_processors.sources import sourced
from obsmem_processors.subjects.bounds import last_within
from obsmem_processors.subjects.merging import covers, is_counted, records
from obsmem_processors.subjects.values import timeless
from obsmem_schemas.findings import Span
from obsmem_schemas.limits import LOOK_TABLE_BYTES
from obsmem_schemas.observations import Observation
from obsmem_schemas.subjects import Reading, State

CHANGES = "changes"
"""The pattern of a line that says how values changed."""

_MOST_TROUBLED = 50
_MOST_CLEAN = 100
_MOST_CHANGES = 6
_RECOVERY_RANK = 0.6


def follow_look(
    known: Reading | None, readings: Sequence[Reading], shown: Sequence[Observation], lines: Sequence[Observation]
) -> tuple[Reading, list[Observation]]:
    """The look's latest state, and the lines to append. `shown` are the log's current lines about it."""
    latest = readings[-1]
    by_pattern: dict[str | None, list[Observation]] = defaultdict(list)
    by_entry: dict[int, list[Observation]] = defaultdict(list)
    for old in shown:
        by_pattern[(state := _state(old)).pattern].append(old)
        by_entry[state.entry].append(old)
    is_called = latest.arguments is not None
    history = [known, *readings] if known else readings
    troubled = [each.entry for each in history if each.trouble]

    news = [line for line in lines if not _is_repeat(line, by_pattern[_state(line).pattern], is_called)]
    newest = [line for line in lines if _state(line).entry == latest.entry]
    for line in news:
        by_entry[_state(line).entry].append(line)
    earlier = sorted(entry for entry in by_entry if entry < latest.entry)
    # A call's reading replaces the one before. Without a call, outputs only follow each other.
    before = [line for entry in (earlier if is_called else earlier[-1:]) for line in by_entry[entry]]
    patterns = {*latest.patterns, CHANGES}
    past = [each for each in before if _state(each).pattern not in patterns]
    if past and not any(_state(line).entry == latest.entry for line in news):
        news.append(max(newest, key=lambda line: line.rank) if newest else _line_of(latest, latest.summary))
    news = [_following(line, by_pattern[_state(line).pattern]) for line in news]

    first = next((n for n, line in enumerate(news) if _state(line).entry == latest.entry), None)
    if first is not None and is_called:
        changes: dict[str, object] = {"supersedes": (*news[first].supersedes, *(each.id for each in past))}
        if troubled and not latest.trouble:
            remark = f"without the errors of #{troubled[-1]}"
            changes |= {"remark": remark, "rank": max(news[first].rank, _RECOVERY_RANK), "priority": "medium"}
        news[first] = news[first].model_copy(update=changes)
    if changed := _changes(history):
        news.append(_line_of(latest, changed, CHANGES))
    since = known.since if known and all(each.trouble == known.trouble for each in readings) else latest.since
    return latest.model_copy(update={"since": since}), news


def bounded(looks: Sequence[Reading]) -> tuple[Reading, ...]:
    troubled, clean = [each for each in looks if each.trouble], [each for each in looks if not each.trouble]
    kept = last_within(clean[-_MOST_CLEAN:] + troubled[-_MOST_TROUBLED:], LOOK_TABLE_BYTES)
    return tuple(sorted(kept, key=lambda each: each.entry))


def _is_repeat(line: Observation, alike: Sequence[Observation], is_called: bool) -> bool:
    state = _state(line)
    if state.whole and state.open and not is_called:
        return False  # A stream's error has happened again.
    if alike and state.until is None:
        last = _state(alike[-1]).entry
        alike = [old for old in alike if _state(old).entry == last]
    return any(covers(old, line) for old in reversed(alike))


def _following(line: Observation, alike: Sequence[Observation]) -> Observation:
    """The line, marked with how it relates to the log's earlier lines of its pattern, such as superseding one."""
    if not alike:
        return line
    old, before, now = alike[-1], _state(alike[-1]), _state(line)
    if before.since is None or before.until is None or now.since is None or now.whole:
        is_update = line.arguments is not None and (now.whole or not now.open)
        return line.model_copy(update={"supersedes": (old.id,)}) if is_update or covers(old, line) else line
    if covers(line, old):
        new = line.count - records(old)
        # A list of values with their counts holds only for the whole.
        if new <= 0 or "×" in line.text or not is_counted(old):
            remark = f"{new:,} new since #{before.entry}" if new > 0 else None
            return line.model_copy(update={"supersedes": (old.id,), "remark": remark})
        state = now.model_copy(update={"records": line.count})
        remark = f"new since #{before.entry}; {line.count:,} in all"
        return line.model_copy(update={"count": new, "state": state, "remark": remark})
    if now.since <= before.until and line.count > 1 and records(old) > 1:
        return line.model_copy(update={"remark": f"overlaps #{before.entry}; do not add"})
    return line


def _changes(history: Sequence[Reading]) -> str:
    """`web-1: memory: 100Mi -> 150Mi`, for the fields that the latest reading shares with those before."""
    changes = []
    for owner, fields in history[-1].fields.items():
        for name in fields:
            values: list[str] = []
            for value in filter(None, (each.fields.get(owner, {}).get(name) for each in history)):
                if not values or timeless(f"{name} {value}") != timeless(f"{name} {values[-1]}"):
                    values.append(value)
            if len(values) > 1:
                changes.append((owner, f"{name}: {' -> '.join(values)}"))
    told = [
        f"{owner}: " * bool(owner) + ", ".join(change for _, change in its)
        for owner, its in groupby(changes[:_MOST_CHANGES], key=lambda pair: pair[0])
    ]
    more = [f"and {len(changes) - _MOST_CHANGES} more changes"] if len(changes) > _MOST_CHANGES else []
    return "; ".join(told + more)


def _line_of(reading: Reading, text: str, pattern: str | None = None) -> Observation:
    is_error = reading.trouble and pattern is None
    return Observation(
        text=text,
        kind="error" if is_error else "output",
        actor="tool",
        priority="medium",
        time=reading.time,
        **sourced([reading.entry]),
        spans=(Span(entry=reading.entry),),
        source=reading.source,
        tool=reading.tool,
        arguments=reading.arguments,
        subject=reading.subject,
        state=State(open=is_error, entry=reading.entry, pattern=pattern or reading.patterns[0]),
        rank=_RECOVERY_RANK if pattern else 0.45,
    )


def _state(line: Observation) -> State:
    assert line.state
    return line.state
