"""Follows alerts from report to report. One line tells how all those of a name stand."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from obsmem_processors.sources import sourced
from obsmem_processors.subjects.alert_wording import describe_alerts, describe_flapping
from obsmem_processors.subjects.bounds import last_within
from obsmem_processors.subjects.senders import truncated_alerts
from obsmem_schemas.entries import Entry
from obsmem_schemas.limits import ALERT_TABLE_BYTES
from obsmem_schemas.observations import Observation
from obsmem_schemas.subjects import Alert, State, Subjects

_MOST_FIRING = 1_000
_MOST_RESOLVED = 200
_MINOR = "minor alerts"
FLAPPING = "flapping:"
"""Starts the pattern of a line that names alerts without a state."""


def subject_of(alert: Alert) -> str:
    return _MINOR if alert.level == "minor" else hashlib.sha256(alert.name.encode()).hexdigest()[:16]


def follow_alerts(table: Subjects, reports: Sequence[Alert]) -> tuple[Subjects, list[Observation]]:
    """The table after these reports, and a line for each subject of which they tell something new."""
    if not reports:
        return table, []
    alerts, untracked = {alert.key: alert for alert in table.alerts}, table.untracked_alerts
    news: dict[str, list[Alert]] = defaultdict(list)
    for report in reports:
        known = alerts.pop(report.key, None)
        alert = alerts[report.key] = _after(known, report)
        if known is None and not alert.firing:
            untracked = max(untracked - 1, 0)
        if known is None or (known.firing, known.summary, known.since) != (alert.firing, alert.summary, alert.since):
            news[subject_of(alert)].append(alert)
    groups: dict[str, list[Alert]] = defaultdict(list)
    for alert in alerts.values():
        groups[subject_of(alert)].append(alert)
    lines = [_line(subject, told, groups[subject] or told, bool(untracked)) for subject, told in news.items()]

    firing = sorted((each for each in alerts.values() if each.firing), key=lambda each: each.level == "urgent")
    resolved = [each for each in alerts.values() if not each.firing]
    keys = {each.key for each in last_within(resolved[-_MOST_RESOLVED:] + firing[-_MOST_FIRING:], ALERT_TABLE_BYTES)}
    kept = tuple(each for each in alerts.values() if each.key in keys)
    untracked += sum(each.key not in keys for each in firing)
    return table.model_copy(update={"alerts": kept, "untracked_alerts": untracked}), lines


def truncation_lines(entries: Iterable[Entry]) -> list[Observation]:
    """A sender may cut a large group short, and then the log's counts are too low."""
    return [
        Observation(
            text=f"The sender left out {count:,} more {name + ' ' if name else ''}alerts (truncatedAlerts)",
            kind="alert",
            actor="tool",
            priority="medium",
            time=entry.time,
            sources=(entry.seq,),
            rank=0.7,
        )
        for entry in entries
        for count, name in [truncated_alerts(entry)]
        if count
    ]


def _after(known: Alert | None, report: Alert) -> Alert:
    if known is None:
        return report.model_copy(update={"name": report.name or "alert"})
    if not report.firing and report.starts_at and known.starts_at and report.starts_at < known.starts_at:
        return known  # The end of an earlier firing, sent late.
    restarted = bool(report.starts_at and known.starts_at and report.starts_at > known.starts_at)
    again = restarted or (report.firing and not known.firing)
    # An alert may resolve and fire again under the same start.
    since = report.since if restarted else report.time if again else known.since
    # Some senders' resolutions hold little more than an id, and their titles change.
    names = {"name": known.name, "labels": report.labels or known.labels}
    level = known.level if report.level == "minor" or not report.labels else report.level
    history = {"since": since, "starts_at": report.starts_at or known.starts_at, "firings": known.firings + again}
    return report.model_copy(update=names | history | {"level": level})


def _line(subject: str, told: Sequence[Alert], group: Sequence[Alert], incomplete: bool) -> Observation:
    firing = [each for each in group if each.firing]
    keys = {each.key for each in told}
    began = min(each.since for each in told)
    # Those that ended before any of these began belong to another outage.
    resolved = [each for each in group if each.ended and (each.key in keys or each.ended >= began)]
    urgent = any(each.level == "urgent" for each in firing or resolved)
    state = State(open=bool(firing), entry=told[-1].entry, name=None if subject == _MINOR else told[-1].name)
    if subject == _MINOR and any(each.firings > 1 for each in group):
        text = describe_flapping(group)
        state = State(open=False, entry=state.entry, pattern=FLAPPING + str(sorted({each.name for each in group})[:50]))
    else:
        text = describe_alerts(firing, resolved, told[-1].time, incomplete)
    minor = subject == _MINOR
    return Observation(
        text=text,
        kind="alert",
        actor="tool",
        priority="low" if minor else "high" if firing and urgent else "medium" if firing or urgent else "low",
        time=told[-1].time,
        **sourced(each.entry for each in told),
        subject=subject,
        state=state,
        rank=0.3 if minor else (0.7 if firing else 0.55) + 0.15 * urgent,
    )
