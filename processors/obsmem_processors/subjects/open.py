"""What is open: the orders in force, the looks that last showed trouble, and the alerts that are firing."""

from collections.abc import Sequence

from obsmem_processors.blocks import stands_at
from obsmem_processors.subjects.alert_wording import title
from obsmem_processors.subjects.alerts import subject_of
from obsmem_processors.subjects.appending import current_lines, latest_ids
from obsmem_processors.subjects.lifting import only_lifts
from obsmem_schemas.observations import Block, Observation
from obsmem_schemas.subjects import Alert, OpenSubject, Reading, Subjects

_MOST_ALERTS = 200
_MOST_ORDERS = 50
_LEVELS = ("minor", "usual", "urgent")


def open_subjects(blocks: Sequence[Block], table: Subjects) -> tuple[OpenSubject, ...]:
    """Of each kind, the most pressing or the newest comes last."""
    lines = current_lines(blocks)
    firing = sorted((each for each in table.alerts if each.firing), key=lambda each: _LEVELS.index(each.level))
    troubled = [each for each in table.looks if each.trouble]
    ids = latest_ids(reversed(lines), [*(each.subject for each in troubled), *map(subject_of, firing)])
    return (
        *(look_subject(each, ids.get(each.subject)) for each in troubled),
        *(alert_subject(each, ids.get(subject_of(each))) for each in firing[-_MOST_ALERTS:]),
        *map(order_subject, orders_in_force(lines)[-_MOST_ORDERS:]),
    )


def orders_in_force(lines: Sequence[Observation]) -> list[Observation]:
    """`lines` are the log's current ones."""
    if not (orders := [line for line in lines if line.kind == "instruction" and _is_order(line)]):
        return []
    now = max(map(stands_at, lines))
    return [line for line in orders if line.valid_until is None or line.valid_until > now]


def _is_order(instruction: Observation) -> bool:
    return instruction.actor == "user" and ("correction" not in instruction.marks or not only_lifts(instruction.text))


def order_subject(line: Observation) -> OpenSubject:
    return OpenSubject(
        kind="order",
        subject=line.id,
        name=line.source or line.actor,
        text=line.text,
        since=line.time,
        time=line.until or line.time,
        entry=max(line.sources),
        observation=line.id,
        valid_until=line.valid_until,
    )


def look_subject(reading: Reading, observation: str | None) -> OpenSubject:
    arguments = "" if reading.arguments is None else f"({reading.arguments})"
    return OpenSubject(
        kind="look",
        subject=reading.subject,
        name=" ".join(filter(None, [(reading.tool or "tool") + arguments, reading.source])),
        text=reading.summary,
        since=reading.since,
        time=reading.time,
        entry=reading.entry,
        observation=observation,
    )


def alert_subject(alert: Alert, observation: str | None) -> OpenSubject:
    return OpenSubject(
        kind="alert",
        subject=alert.key,
        name=title(alert),
        text=alert.summary,
        since=alert.since,
        time=alert.time,
        entry=alert.entry,
        observation=observation,
    )
