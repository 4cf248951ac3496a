"""The line that says how the alerts of one subject stand."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from obsmem_processors.blocks import moment
from obsmem_processors.prose.words import shorten
from obsmem_schemas.subjects import Alert

_NAMED_FIRING = 12
_NAMED_RESOLVED = 4
_MEMBER_CHARS = 120
_LABELS_CHARS = 400


def title(alert: Alert) -> str:
    return alert.name + _braced(alert.labels)


def describe_alerts(firing: Sequence[Alert], resolved: Sequence[Alert], now: datetime, incomplete: bool) -> str:
    """`incomplete` says that more may be firing than the table had room for."""
    alerts = [*firing, *resolved]
    if len(alerts) == 1 and not incomplete:
        return _describe_one(alerts[0], now)
    shared = {k: v for k, v in alerts[0].labels.items() if all(each.labels.get(k) == v for each in alerts)}
    names = {each.name for each in alerts}
    lead = (min(names) if len(names) == 1 else "Minor alerts") + _braced(shared)

    def listed(some: Sequence[Alert], most: int) -> str:
        members = [_member(each, shared, with_name=len(names) > 1) for each in some[:most]]
        return ", ".join(filter(None, members)) + (f" and {len(some) - most} more" if len(some) > most else "")

    parts = []
    if resolved:
        ended = max(each.ended or each.time for each in resolved)
        which = listed(resolved, _NAMED_RESOLVED) if len(resolved) <= _NAMED_RESOLVED else ""
        began = "" if firing else f" (first started {moment(min(each.since for each in resolved), now)})"
        parts.append(f"{len(resolved)} resolved by {moment(ended, now)}{began}" + (f": {which}" if which else ""))
    starts: dict[str, list[Alert]] = defaultdict(list)
    for alert in sorted(firing, key=lambda each: each.since):
        starts[moment(alert.since, now)].append(alert)
    count = f"{'at least ' * incomplete}{len(firing)} {'still ' * bool(resolved)}firing"
    if len(starts) == 1 or len(firing) > _NAMED_FIRING:
        since = f"{'' if len(starts) == 1 else ', the first'} since {next(iter(starts))}"
        parts.append(f"{count}{since}: {listed(firing, _NAMED_FIRING)}")
    elif firing:
        each_start = (f"{listed(some, _NAMED_FIRING)} since {start}" for start, some in starts.items())
        parts.append(f"{count}: {', '.join(each_start)}")
    if (most := max(each.firings for each in alerts)) > 2:
        parts.append(f"flapping, up to {most} times each")
    example = max(firing or resolved, key=lambda each: each.entry)
    is_shared = all(each.summary == example.summary for each in alerts)
    if example.summary and (firing or is_shared):
        parts.append(example.summary if is_shared else f"one says: {example.summary}")
    return f"{lead}: {'; '.join(parts)}"


def describe_flapping(alerts: Sequence[Alert]) -> str:
    """States nothing that could go out of date, so the log need not follow each change."""
    names = sorted({each.name for each in alerts})
    more = f" and {len(names) - _NAMED_FIRING} more" if len(names) > _NAMED_FIRING else ""
    return f"Minor alerts come and go, and their changes are no longer logged: {', '.join(names[:_NAMED_FIRING])}{more}"


def _describe_one(alert: Alert, now: datetime) -> str:
    if alert.ended:
        state = f"resolved at {moment(alert.ended, now)}{_lasting(' after', alert.since, alert.ended)}"
    else:
        state = f"firing since {moment(alert.since, now)}{_lasting(', for', alert.since, now)}"
    if alert.firings > 1:
        state += f", {'flapping, ' * (alert.firings > 2)}fired {alert.firings} times"
    return f"{title(alert)}: {state}" + (f": {alert.summary}" if alert.summary else "")


def _member(alert: Alert, shared: dict[str, str], *, with_name: bool) -> str:
    own = [value for name, value in alert.labels.items() if name not in shared]
    return shorten("/".join([alert.name] * with_name + own), _MEMBER_CHARS)


def _braced(labels: dict[str, str]) -> str:
    listed = ", ".join(f"{name}={value}" for name, value in labels.items())
    return f" {{{shorten(listed, _LABELS_CHARS)}}}" if labels else ""


def _lasting(lead: str, start: datetime, end: datetime) -> str:
    hours, minutes = divmod(int((end - start).total_seconds() // 60), 60)
    if hours < 0 or not (hours or minutes):
        return ""
    parts = [(hours // 24, "d"), (hours % 24, "h")] if hours >= 48 else [(hours, "h"), (minutes, "m")]
    return f"{lead} {' '.join(f'{number}{unit}' for number, unit in parts if number)}"
