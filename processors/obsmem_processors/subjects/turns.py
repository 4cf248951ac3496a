"""Which subjects opened, changed or closed between two versions of a log.

It compares the session's own table, since `Log.state` is cut to a length, and what falls off it has not closed.
"""

from collections.abc import Iterator, Mapping

from obsmem_processors.subjects.alerts import subject_of
from obsmem_processors.subjects.appending import current_lines, latest_ids
from obsmem_processors.subjects.open import alert_subject, look_subject, order_subject, orders_in_force
from obsmem_schemas.context import Log
from obsmem_schemas.feed import Status
from obsmem_schemas.subjects import Alert, OpenSubject, Reading

StatusChange = tuple[OpenSubject, Status]


def turns(old: Log, new: Log) -> Iterator[StatusChange]:
    if old.subjects is not new.subjects:
        newest_first = (line for block in reversed(new.blocks) for line in reversed(block.observations))
        subjects = [*map(subject_of, new.subjects.alerts), *(each.subject for each in new.subjects.looks)]
        lines = latest_ids(newest_first, subjects)
        yield from _alerts(old, new, lines)
        yield from _looks(old, new, lines)
    if _listed_orders(old) != _listed_orders(new):
        yield from _orders(old, new)


def _alerts(old: Log, new: Log, lines: Mapping[str, str]) -> Iterator[StatusChange]:
    earlier = {each.key: each for each in old.subjects.alerts}
    for alert in new.subjects.alerts:
        if _alert_state(earlier.pop(alert.key, None)) != _alert_state(alert):
            yield alert_subject(alert, lines.get(subject_of(alert))), "open" if alert.firing else "closed"
    yield from ((alert_subject(each, None), "dropped") for each in earlier.values() if each.firing)


def _looks(old: Log, new: Log, lines: Mapping[str, str]) -> Iterator[StatusChange]:
    earlier = {each.subject: each for each in old.subjects.looks}
    for look in new.subjects.looks:
        if _trouble(earlier.pop(look.subject, None)) != _trouble(look):
            yield look_subject(look, lines.get(look.subject)), "open" if look.trouble else "closed"
    yield from ((look_subject(each, None), "dropped") for each in earlier.values() if each.trouble)


def _orders(old: Log, new: Log) -> Iterator[StatusChange]:
    before, after = (
        {each.id: order_subject(each) for each in orders_in_force(current_lines(log.blocks))} for log in (old, new)
    )
    standing = {line.id for block in new.blocks for line in block.observations}
    for name, order in before.items():
        if name not in after:
            yield order, "closed" if name in standing else "dropped"
    yield from ((order, "open") for name, order in after.items() if name not in before)


def _listed_orders(log: Log) -> list[str]:
    return [each.subject for each in log.state if each.kind == "order"]


def _alert_state(alert: Alert | None) -> object:
    return alert and (alert.firing, alert.since, alert.summary)


def _trouble(look: Reading | None) -> object:
    return (look.since, look.summary) if look and look.trouble else None
