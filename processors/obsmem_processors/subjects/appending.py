"""Compares a job's result with the log that it joins, so that its block holds only what is news.

Jobs run in parallel, and each knows only its own entries. So states are compared here, where results come in order.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from obsmem_processors.blocks import in_order, make_block, with_ids
from obsmem_processors.subjects import looks, statements
from obsmem_processors.subjects.alerts import FLAPPING, follow_alerts, subject_of
from obsmem_processors.subjects.senders import is_ignored
from obsmem_schemas.context import Log
from obsmem_schemas.jobs import Observed
from obsmem_schemas.observations import Block, Observation
from obsmem_schemas.subjects import Alert, Reading, State, Subjects

_MOST_NAMED = 4


def current_lines(blocks: Iterable[Block]) -> list[Observation]:
    """The log without what is out of date."""
    return without_outdated([line for block in blocks for line in block.observations])


def without_outdated(lines: list[Observation]) -> list[Observation]:
    outdated = {name for line in lines for name in line.supersedes}
    return [line for line in lines if line.id not in outdated] if outdated else lines


def latest_ids(newest_first: Iterable[Observation], subjects: Iterable[str]) -> dict[str, str]:
    """The id of the latest line about each subject that has one. It reads no further back than it must."""
    ids, wanted = {}, set(subjects)
    for line in newest_first:
        if not wanted:
            break
        if line.subject in wanted:
            wanted.remove(line.subject)
            ids[line.subject] = line.id
    return ids


def reconciled(log: Log, result: Observed, ignored_alerts: Sequence[str] = ()) -> tuple[Block, Subjects]:
    """The block to append, which holds only what is news, and the table after it."""
    block, current = result.block, current_lines(log.blocks)
    shown, given = _by_subject(current), _by_subject(block.observations)
    table, lines = _alert_news(log.subjects, result.alerts, ignored_alerts, shown, block.observations)

    known = {reading.subject: reading for reading in table.looks}
    readings: dict[str, list[Reading]] = defaultdict(list)
    for reading in result.readings:
        readings[reading.subject].append(reading)
    for subject, each in readings.items():
        earlier = [line if line.state else _with_state(line) for line in shown[subject]]
        known[subject], news = looks.follow_look(known.pop(subject, None), each, earlier, given[subject])
        lines += news
    table = table.model_copy(update={"looks": looks.bounded(list(known.values()))})

    others = [line for line in block.observations if line.subject not in readings and not _is_alert_line(line)]
    lines += _said_news(others, current)
    places = {line.id: place for place, line in enumerate(block.observations)}
    lines = in_order(sorted(lines, key=lambda line: places.get(line.id, len(places))))
    if tuple(lines) != block.observations:
        named = with_ids(block.id, lines, taken=places)
        block = make_block(block.id, block.first, block.last, named, block.author)
    replaced = {name for line in lines if "note" in line.marks for name in line.supersedes}
    return block, without_subjects(table, [line for line in current if line.id in replaced] if replaced else [])


def without_subjects(table: Subjects, lines: Collection[Observation]) -> Subjects:
    """Forgets the states that these lines reported, since somebody has struck or replaced them."""
    if not lines:
        return table
    entries = {line.subject: line.state.entry for line in lines if line.state}
    alerts = tuple(each for each in table.alerts if each.entry > entries.get(subject_of(each), 0))
    kept = tuple(each for each in table.looks if each.entry > entries.get(each.subject, 0))
    return table.model_copy(update={"alerts": alerts, "looks": kept})


def _alert_news(
    table: Subjects,
    reports: Sequence[Alert],
    ignored: Sequence[str],
    shown: dict[str, list[Observation]],
    given: Sequence[Observation],
) -> tuple[Subjects, list[Observation]]:
    if ignored:
        reports = [each for each in reports if not is_ignored(each, ignored)]
        table = table.model_copy(update={"alerts": tuple(e for e in table.alerts if not is_ignored(e, ignored))})
    table, lines = follow_alerts(table, reports)
    by_key: dict[str, list[Observation]] = defaultdict(list)
    for alert in reports:
        by_key[subject_of(alert)] += shown.pop(alert.key, ())  # The first release had a line for each alert.
    chosen = {seq for line in given if _is_alert_line(line) for seq in line.sources}
    news = []
    for line in lines:
        assert line.subject and line.state
        earlier = shown[line.subject] + by_key[line.subject]
        pattern = line.state.pattern or ""
        if pattern.startswith(FLAPPING) and any(old.state and old.state.pattern == pattern for old in earlier):
            continue
        # An alert for which the Observer had no room still gets a line, if the log would otherwise be out of date.
        if earlier or chosen.intersection(line.sources):
            news.append(line.model_copy(update={"supersedes": tuple(old.id for old in earlier)}))
    return table, news


def _said_news(lines: Sequence[Observation], log: Sequence[Observation]) -> list[Observation]:
    if not lines:
        return []
    news: list[Observation] = []
    known = {line.id: line for line in log}
    said = statements.Statements(line for line in log if not line.subject)
    for line in lines:
        if not line.subject and said.hold(line):
            continue
        named = (name for name in line.supersedes if name in known and statements.may_supersede(line, known[name]))
        outdated = tuple(dict.fromkeys([*named, *said.outdated_by(line)]))
        if outdated != line.supersedes:
            line = line.model_copy(update={"supersedes": outdated})
        if outdated and not line.subject:
            entries = sorted({max(old.sources) for old in (*log, *news) if old.id in outdated})
            line = line.model_copy(update={"remark": f"replaces #{','.join(map(str, entries[-_MOST_NAMED:]))}"})
        said.add(line)
        news.append(line)
    return news


def _with_state(line: Observation) -> Observation:
    """During an upgrade, a worker of the released version keeps a line's subject and drops its state."""
    return line.model_copy(update={"state": State(open=line.kind == "error", entry=max(line.sources))})


def _is_alert_line(line: Observation) -> bool:
    return line.kind == "alert" and line.state is not None


def _by_subject(lines: Iterable[Observation]) -> dict[str, list[Observation]]:
    found: dict[str, list[Observation]] = defaultdict(list)
    for line in lines:
        if line.subject:
            found[line.subject].append(line)
    return found
