"""Contrast for records of named fields: what they share once, then those that fail or differ."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from obsmem_processors.digest.contrast import changes, lone, peers, series
from obsmem_processors.digest.contrast.candidates import (
    FAILURE,
    NOTABLE,
    ORDINARY,
    Candidate,
    CandidateText,
    fade,
    note,
    odd_rank,
)
from obsmem_processors.digest.contrast.columns import Column
from obsmem_processors.digest.contrast.differences import Differences
from obsmem_processors.digest.contrast.fields import FieldRole, distinct, is_warning, names_of_parts, role_of
from obsmem_processors.digest.contrast.oddities import LEAST_PEERS
from obsmem_processors.digest.contrast.relevance import is_numbered, is_telling, repeats_owner, showing_order
from obsmem_processors.digest.contrast.table import Table
from obsmem_processors.digest.records import FieldName, Rows
from obsmem_processors.digest.text import wording

_BRIEF_FIELDS, _FULL_FIELDS = 7, 14
_FIELDS_PER_LINE = 8
_MOST_LISTED = 300
_MOST_READ = 60
_MOST_CLASSES = 500


def contrast(rows: Rows) -> list[Candidate]:
    table = Table(rows)
    if len(rows.rows) == 1:
        return list(lone.contrast(table))
    if (readings := series.by_owner(table)) is not None:
        return list(series.contrast(table, readings))
    return _Contrast(table).candidates()


class _Contrast:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._split_by, self._groups = peers.groups(table)
        rare = sum(len(members) <= 2 for members in self._groups)
        self._are_rare_groups_few = rare <= min(len(table.rows) / 10, 10)
        self._told: dict[int, dict[FieldName, Column]] = {}
        """The columns that changed in time, by the first record of their group."""
        self._rhythms: dict[int, str] = {}
        self._columns = sorted(
            (name for name in table.names if role_of(name) < FieldRole.DETAIL),
            key=lambda name: 0 if table.is_narrow else showing_order(table, name),
        )
        depth = min((len(name) for name in table.names if role_of(name) == FieldRole.STATE), default=0)
        self._states = [name for name in table.names if role_of(name) == FieldRole.STATE and len(name) == depth][:4]
        namespaces = [name for name in table.names if name[-1].lower() == "namespace" and not table.is_shared(name)]
        self._states += namespaces[:1]

    def candidates(self) -> list[Candidate]:
        table = self._table
        usual = [self._overview(members) for members in self._groups]
        differences = Differences(table, self._groups, self._told)
        failing = list(self._failures(differences))
        troubled = {table.rows[index].get(table.owner or ()) for each in failing for index in each.members[:50]}
        kept = []
        for each in usual:
            if all(index in differences.troubles for index in each.members):
                continue
            if each.reason == "rare" and table.owner and table.rows[each.members[0]].get(table.owner) in troubled:
                each.rank, each.reason = FAILURE - 0.02, "cause"
            kept.append(each)
        odd = list(self._odd(differences))
        fade(odd, after=6, step=0.025, floor=ORDINARY - 0.1)
        shown = {each.members[0] for each in (*failing, *odd, *kept) if each.count == 1}
        routine = [*kept, *self._shared(), *self._one_by_one(shown)]
        if role_of((*table.source.under, "", "")) >= FieldRole.DETAIL and table.source.under:
            for each in (*routine, *odd):
                each.rank /= 5
        return [*routine, *failing, *odd]

    def _overview(self, members: Sequence[int]) -> Candidate:
        table = self._table
        is_rare = len(members) <= 2 < len(self._groups) or len(members) == 1
        rank = ORDINARY + 0.15 if is_rare or len(members) < len(table.rows) / 20 else NOTABLE + 0.02
        if is_rare and self._are_rare_groups_few:
            rank = NOTABLE + 0.06
        rank = ORDINARY - 0.05 if len(table.rows) <= 3 and not is_rare else rank  # So few are best read one by one.
        pattern = table.source.under, *(wording(table.rows[members[0]].get(name, "")) for name in self._split_by)
        each = Candidate(rank, "rare" if is_rare else "usual", members, partial(self._say_group, members), pattern)
        stamps = table.stamps(members) if len(members) >= changes.LEAST_POINTS else []
        if stamps:
            ordered = [members[place] for place in changes.time_order(stamps)]
            stamps = table.stamps(ordered)
            when = partial(series.when, table, ordered, stamps)
            columns = {name: table.column(name, ordered) for name in self._columns[:_FULL_FIELDS]}
            for column in columns.values():
                column.story = changes.story(column, when)
            self._told[members[0]] = told = {name: column for name, column in columns.items() if column.story}
            self._rhythms[members[0]] = changes.rhythm(stamps, table.end)
            if told or self._rhythms[members[0]]:
                each.rank, each.reason = 0.69 if any(each.is_measure for each in told.values()) else 0.6, "change"
        return each

    def _say_group(self, members: Sequence[int], full: bool) -> CandidateText:
        table, told = self._table, self._told.get(members[0], {})
        varying = [name for name in self._columns if table.is_narrow or not table.is_shared(name)]
        varying = [name for name in varying if 2 * table.holders[name] >= len(members)]
        limit = _FULL_FIELDS if full or (table.is_narrow and len(self._groups) == 1) else _BRIEF_FIELDS
        brief = [*self._states, *self._split_by, *told]
        more = list(
            islice((each for each in varying if each not in brief and is_telling(table.column(each, members))), limit)
        )
        is_large = len(table.rows[members[0]]) >= peers.LARGE_RECORD_FIELDS
        if len(self._groups) > 1 and is_large:
            del more[3 * full :]
        names = [*brief, *more]
        names.sort(key=lambda name: table.names.index(name) if table.is_narrow else 0)
        owners_room = self._room_for_names(members) if is_large or len(members) <= LEAST_PEERS or not more else 0
        if table.owner and len(members) > LEAST_PEERS and is_numbered(table.column(table.owner, members[:50])):
            owners_room = 0
        said = table.say(members, names, 100 if full else 60, owners_room=owners_room, told=told)
        if rhythm := self._rhythms.get(members[0]):
            said.text += note(rhythm)
        return said

    def _room_for_names(self, members: Sequence[int]) -> int:
        """The name of a large record costs little beside the record."""
        return min(max(len(members) * len(self._table.rows[members[0]]), 160), 2_000)

    def _shared(self) -> Iterator[Candidate]:
        """The fields that all records have alike, where the overview has no room for them."""
        table = self._table
        names = [name for name in self._columns if table.is_shared(name) and name not in self._states]
        names.sort(key=lambda name: (role_of(name) > FieldRole.MESSAGE, len(name)))
        for place in range(0, 0 if table.is_narrow else len(names), _FIELDS_PER_LINE):
            part = names[place : place + _FIELDS_PER_LINE]
            rank = max(ORDINARY + 0.05 - 0.01 * place, 0.07)
            yield Candidate(rank, "usual", table.everyone, partial(self._say_shared, part), tuple(part))

    def _say_shared(self, names: list[FieldName], full: bool) -> CandidateText:
        return self._table.say(self._table.everyone, names, 100, brief=True)

    def _failures(self, differences: Differences) -> Iterator[Candidate]:
        classes: dict[tuple[tuple[FieldName, str], ...], list[int]] = defaultdict(list)
        for index, troubles in sorted(differences.troubles.items()):
            row = self._table.rows[index]
            named = [*islice(troubles, 4), *self._split_by]
            key = tuple((name, wording(row.get(name, ""))) for name in named)
            classes[key if key in classes or len(classes) < _MOST_CLASSES else key[:1]].append(index)
        seen: Counter[object] = Counter()
        for key, members in classes.items():
            troubles = differences.troubles[members[0]]
            worst = max(troubles.values())
            seen[lead := (next(iter(troubles)), worst)] += 1
            rank = FAILURE + 0.03 * worst + 0.1 / len(members) ** 0.3 / seen[lead] ** 0.3
            say = partial(self._say_marked, members, differences)
            warns = all(is_warning(self._table.rows[index]) for index in members)
            yield Candidate(rank, "failure", members, say, key, is_warning=warns)

    def _odd(self, differences: Differences) -> Iterator[Candidate]:
        classes: dict[object, list[int]] = defaultdict(list)
        for index, marks in sorted(differences.oddities.items()):
            if index not in differences.troubles:
                classes[tuple((name, mark.likeness) for name, mark in marks.items())].append(index)
        for key, alike in classes.items():
            marks = differences.oddities[alike[0]]
            strength = min(1.0, max(mark.strength for mark in marks.values()) + 0.02 * (len(marks) - 1))
            for members in [[index] for index in alike] if len(alike) <= 3 else [alike]:
                say = partial(self._say_marked, members, differences)
                yield Candidate(odd_rank(strength), "odd", members, say, key)

    def _say_marked(self, members: Sequence[int], differences: Differences, full: bool) -> CandidateText:
        """What is wrong or odd first; then what else is not as in most records."""
        table, row = self._table, self._table.rows[members[0]]
        troubles, marks = differences.troubles.get(members[0], {}), differences.oddities.get(members[0], {})
        odd = sorted(marks, key=lambda name: (-marks[name].strength, role_of(name)))
        states = [name for name in self._states if not table.is_shared(name)]
        leading = [*states, *self._split_by, *names_of_parts(row, troubles), *distinct(row, troubles)[:6]]
        leading += distinct(row, odd)[: 10 if full else 5]
        is_narrow = table.is_narrow and not table.source.joint
        others = [name for name in self._columns if is_narrow or not table.is_usual(name, row.get(name, ""))]
        others = [name for name in others if name not in leading and is_telling(table.column(name, members))]
        others = [name for name in others if is_narrow or not repeats_owner(table, row, name)]
        others = [name for name in others if len(row.get(name, "")) < 100 or role_of(name) == FieldRole.MESSAGE]
        names = leading + distinct(row, others)[: 12 if is_narrow else 6 if full else 2]
        if table.is_narrow:
            names.sort(key=list(table.holders).index)
        remarks = {name: marks[name].remark for name in odd[: 1 if troubles else 2] if name not in troubles}
        remarks = {
            name: remark
            for name, remark in remarks.items()
            if all(name in differences.oddities.get(index, ()) for index in members)
        }
        said = table.say(
            members, names, 160 if full else 80, owners_room=self._room_for_names(members) + 240 * full, remarks=remarks
        )
        stamps = table.stamps(members) if troubles else []
        if stamps and (rhythm := changes.rhythm(stamps, "")):
            said.text += note(rhythm)
        return said

    def _one_by_one(self, shown: set[int]) -> Iterator[Candidate]:
        """A candidate for each row. They rank high if the rows differ in wording; otherwise one is an example."""
        table = self._table
        worded = [each.values[:50] for each in table.columns.values() if " " in each.values[0] and not each.is_time]
        has_news = any(2 * len(set(map(wording, values))) > len(values) for values in worded)
        wanted = _MOST_READ // 2 if has_news else LEAST_PEERS * (len(table.rows) < LEAST_PEERS)
        listed = _MOST_LISTED if has_news or len(table.rows) <= _MOST_READ else int(len(self._groups) == 1)
        has_fields = any(name != table.owner and not table.is_shared(name) for name in self._columns)
        for index in table.everyone[:_MOST_LISTED] if has_fields or not table.owner else ():
            rank = (ORDINARY + 0.02 if index < wanted else 0.22 if index < listed else 0.05) - index / 10_000
            if index not in shown:
                say = partial(self._say_row, index, "the first, as an example" if index < listed == 1 else "")
                yield Candidate(rank, "usual", [index], say, table.source.under)

    def _say_row(self, index: int, remark: str, full: bool) -> CandidateText:
        table = self._table
        names = [name for name in self._columns if name in table.rows[index] and not table.is_shared(name)]
        names = [name for name in names if table.is_narrow or not repeats_owner(table, table.rows[index], name)]
        names = names[: _FULL_FIELDS if full or table.is_narrow else _BRIEF_FIELDS]
        said = table.say([index], names, 100 if full else 0)
        said.text += note(remark)
        return said
