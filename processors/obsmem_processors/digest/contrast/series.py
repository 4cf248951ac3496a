"""Contrast for readings over time: which series stepped, climbed, spiked, stopped or lies far from the others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from obsmem_processors.digest import times
from obsmem_processors.digest.contrast import changes
from obsmem_processors.digest.contrast.candidates import NOTABLE, ORDINARY, Candidate, CandidateText, fade, note
from obsmem_processors.digest.contrast.columns import Column
from obsmem_processors.digest.contrast.fields import FieldRole, role_of
from obsmem_processors.digest.contrast.oddities import oddities
from obsmem_processors.digest.contrast.table import Table
from obsmem_processors.digest.records import FieldName

_MOST_SPIKES = 3
_MOST_LISTED = 12


def by_owner(table: Table) -> list[list[int]] | None:
    """The points of each series. None unless the records are only labels, a time and numbers."""
    labels = [name for name in table.names if name != table.time and not _is_reading(table, name)]
    if len(table.names) < len(table.holders) or len(labels) + bool(table.time) == len(table.names):
        return None
    if not table.source.are_points and (
        not table.time or any(role_of(name) in (FieldRole.STATE, FieldRole.MESSAGE) for name in labels)
    ):
        return None
    series: dict[object, list[int]] = defaultdict(list)
    keys = zip(*(table.columns[name].values for name in labels), strict=True) if labels else [()] * len(table.rows)
    for index, key in enumerate(keys):
        series[key].append(index)
    if not table.source.are_points:
        stamps = table.stamps(next(iter(series.values())))
        if len(series) * changes.LEAST_POINTS > len(table.rows) or len(set(stamps)) < len(stamps):
            return None
    table.owner = next((name for name in labels if not table.is_shared(name)), None) if len(series) > 1 else None
    return list(series.values())


def _is_reading(table: Table, name: FieldName) -> bool:
    column = table.columns[name]
    if table.source.are_points:
        return name == table.names[-1]
    return bool(column.sizes) and not column.is_time


def when(table: Table, members: Sequence[int], stamps: Sequence[str], position: int) -> str:
    place = table.source.place(members[position])
    where = place.path if place.shares_line else f"L{(place.within or place).line}"
    time = times.shown(stamps[position], after=stamps[0]) if stamps else ""
    return time if place.shares_line and time else ", ".join(filter(None, (where, time)))


def contrast(table: Table, series: list[list[int]]) -> Iterator[Candidate]:
    readings = [name for name in table.names if name != table.time and _is_reading(table, name)]
    labels = [name for name in table.names if name not in readings]
    apart = _far_from_the_others(table, series, readings)
    notable, quiet = [], []
    for number, members in enumerate(series):
        if stamps := table.stamps(members):
            members = [members[place] for place in changes.time_order(stamps)]
            stamps = table.stamps(members)
        told = {name: table.column(name, members) for name in readings}
        notes = [changes.rhythm(stamps, table.end)]
        for name, column in told.items():
            column.is_measure = True
            column.story = changes.story(column, partial(when, table, members, stamps))
            for oddity in oddities(column):
                places = [column.values.index(value) for value in oddity.values[:_MOST_SPIKES]]
                spikes = ", ".join(f"{column.values[at]} at {when(table, members, stamps, at)}" for at in places)
                notes.append(f"{table.label(name)} is usually {oddity.usual}, but {spikes}")
        changed = any(column.story for column in told.values())
        remarks = "; ".join(filter(None, [*notes, "" if changed else apart.get(number, "")]))
        say = partial(_say, table, members, [*labels, *readings], told, remarks, 1)
        pattern = tuple(table.rows[members[0]].get(name) for name in labels if name != table.time)
        if remarks or changed:
            notable.append(Candidate(0.69, "change", members, say, pattern, series=1))
        else:
            quiet.append(
                Candidate(
                    (0.2 if len(series) <= _MOST_LISTED else 0.05) - number / 100_000,
                    "usual",
                    members,
                    say,
                    pattern,
                    series=1,
                )
            )
    fade(notable, after=8, step=0.02, floor=ORDINARY - 0.05)
    if quiet:
        once = {name: table.column(name, [each.members[0] for each in quiet]) for name in labels if name != table.time}
        members = sorted(chain.from_iterable(each.members for each in quiet))
        say = partial(_say, table, members, [*labels, *readings], once, "no step, climb or spike", len(quiet))
        yield Candidate(NOTABLE + 0.02, "usual", members, say, table.source.under, series=len(quiet))
    yield from notable + (quiet if len(quiet) > 1 else [])


def _far_from_the_others(table: Table, series: list[list[int]], readings: list[FieldName]) -> dict[int, str]:
    found: dict[int, str] = {}
    for name in readings:
        column = table.columns[name]
        values = (
            sorted(filter(column.sizes.__contains__, table.column(name, each).values), key=column.sizes.__getitem__)
            for each in series
        )
        middles = Column("value", [each[len(each) // 2] if each else "" for each in values])
        for oddity in oddities(middles):
            remark = f"in the other series, {table.label(name)} is about {oddity.usual}"
            found |= {number: remark for number, value in enumerate(middles.values) if value in oddity.values}
    return found


def _say(
    table: Table,
    members: Sequence[int],
    names: list[FieldName],
    told: dict[FieldName, Column],
    remarks: str,
    series: int,
    full: bool,
) -> CandidateText:
    said = table.say(members, names, 120 if full else 60, told=told, counted=series > 1)
    said.text += note("; ".join(filter(None, [f"{len(members):,} points", remarks])))
    return said
