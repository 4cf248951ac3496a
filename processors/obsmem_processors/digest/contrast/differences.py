"""Which fields of which records tell of a failure, and which are unlike their peers'."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from obsmem_processors.digest.contrast import fields, kinds
from obsmem_processors.digest.contrast.columns import ABSENT, Column
from obsmem_processors.digest.contrast.fields import FieldRole, role_of
from obsmem_processors.digest.contrast.oddities import LEAST_PEERS, highest, oddities
from obsmem_processors.digest.contrast.table import Table
from obsmem_processors.digest.contrast.templates import Template
from obsmem_processors.digest.records import CHILDREN, FieldName
from obsmem_processors.digest.severity import Severity, judge

_FINISHED = frozenset(["Completed", "Succeeded"])  # What has finished is not ready, and need not be.
_DURATION = re.compile(r"(?i)duration|elapsed|latency|took|^time$")
_PARENT = re.compile(r"(?i)parent|references")
_MOST_GROUPS = 100


class Difference(NamedTuple):
    likeness: object
    """Equal for records that are odd in the same way."""
    remark: str
    strength: float


class Differences:
    def __init__(
        self, table: Table, groups: Sequence[Sequence[int]], changed: Mapping[int, Mapping[FieldName, Column]]
    ) -> None:
        """`changed` has, by each group's first record, the columns whose change in time explains their far values."""
        self._table = table
        self.troubles: dict[int, dict[FieldName, Severity]] = defaultdict(dict)
        """By record, the worst first."""
        self.oddities: dict[int, dict[FieldName, Difference]] = defaultdict(dict)
        rare: dict[FieldName, list[int]] = {name: [] for name in table.holders if name not in table.columns}
        for index, row in enumerate(table.rows if rare else ()):
            for name in rare.keys() & row.keys():
                rare[name].append(index)
        self._find_troubles(rare)
        for members in sorted(groups, key=len, reverse=True)[:_MOST_GROUPS]:
            if len(members) >= LEAST_PEERS:
                self._find_odd_values(members, changed.get(members[0], {}))
                self._find_rare_fields(members, rare)
        self._find_slowest_leaf()

    def _find_troubles(self, rare: dict[FieldName, list[int]]) -> None:
        table = self._table
        in_rule = fields.are_rules(table.names)
        if not table.source.is_judged or (fields.is_setting(table.source.under) and not in_rule):
            return
        under = () if in_rule else table.source.under[-1:]
        for name in table.holders:
            members = rare.get(name, table.everyone)
            column = table.column(name, members)
            if bad := fields.severities((*under, *name), column.counts, in_rule=in_rule):
                for index in compress(members, map(bad.__contains__, column.values)):
                    self.troubles[index][name] = bad[table.rows[index][name]]
        # Text that stands alone among the stanzas, or in the only one, is the tool's own word.
        for index in (
            index for index, row in enumerate(table.rows) if 1 in (len(row), len(table.rows)) and ("",) in row
        ):
            if (severity := max(map(judge, table.rows[index]["",].split("\n")))) >= Severity.TROUBLE:
                self.troubles[index]["",] = severity
        for index, troubles in list(self.troubles.items()):
            row = table.rows[index]
            if not _FINISHED.isdisjoint(row.values()):
                troubles = {name: each for name, each in troubles.items() if "ready" not in ".".join(name).lower()}
            if max(troubles.values(), default=0) == Severity.TROUBLE and fields.is_quiet(row):
                troubles = {name: each for name, each in troubles.items() if role_of(name) != FieldRole.MESSAGE}
            self.troubles[index] = dict(sorted(troubles.items(), key=lambda item: -item[1]))
            if not troubles:
                del self.troubles[index]

    def _find_odd_values(self, members: Sequence[int], changed: Mapping[FieldName, Column]) -> None:
        table = self._table
        for name in table.names:
            if table.is_shared(name) or role_of(name) == FieldRole.NOISE or name in changed:
                continue
            column = table.column(name, members)
            depth = 0.97 ** max(0, len(name) - 3)
            found = [(column, each) for each in oddities(column)]
            if len(column.counts) > 4 and not column.counts[""] and not column.sizes:
                found += [(piece, each) for piece in _pieces(column) for each in oddities(piece)]
            if not found and (column.is_measure or not table.source.joint) and role_of(name) == FieldRole.OTHER:
                for place, value in enumerate(highest(column)):
                    mark = Difference(value, "" if place else "the highest", (0.4 - 0.1 * place) * depth)
                    self.oddities[members[column.values.index(value)]][name] = mark
            for source, oddity in sorted(found, key=lambda pair: pair[1].strength):
                mark = Difference(
                    oddity.values[0],
                    "" if oddity.usual in ("", ABSENT) else f"usually {oddity.usual}",
                    oddity.strength * depth,
                )
                for index in compress(members, map(set(oddity.values).__contains__, source.values)):
                    self.oddities[index][name] = mark

    def _find_rare_fields(self, members: Sequence[int], rare: dict[FieldName, list[int]]) -> None:
        """Marks the records that have a field which their peers lack, unless many records have such fields."""
        peers = set(members)
        holders = {name: peers.intersection(held) for name, held in rare.items() if role_of(name) != FieldRole.NOISE}
        holders = {name: held for name, held in holders.items() if len(held) <= len(members) / 8}
        is_odd = len(set[int]().union(*holders.values())) <= max(2, len(members) / 5)
        for name, held in holders.items():
            for index in held:
                if is_odd or index in self.troubles:
                    self.oddities[index][name] = Difference(None, "", 0.75)

    def _find_slowest_leaf(self) -> None:
        """Marks the slowest leaf of a tree. A parent's time includes its children's, so only a leaf shows the cause."""
        table = self._table
        durations = [name for name in table.names if _DURATION.search(name[-1]) and table.columns[name].is_measure]
        if not durations:
            return
        column = table.columns[durations[0]]
        leaves = [index for index in _leaves(table) if column.values[index] in column.sizes]
        leaves.sort(key=lambda index: column.sizes[column.values[index]])
        if 2 < len(leaves) < len(table.rows):
            *others, slowest = (column.values[index] for index in leaves)
            if column.sizes[slowest] > 2 * column.sizes[others[len(others) // 2]]:
                remark = f"the slowest leaf; the others are {column.range_of(others)}"
                self.oddities[leaves[-1]][durations[0]] = Difference(leaves[-1], remark, 1.0)


def _pieces(column: Column) -> list[Column]:
    """The parts that vary within a field's values, such as a number in a message or the tag of an image."""
    values = column.values
    if " " not in values[0] or any("\n" in value for value in column.counts):
        return [piece for piece in column.pieces() if isinstance(piece, Column) and piece is not column]
    alike = max(kinds.group(values, range(len(values))), key=lambda kind: len(kind.members)).members
    if len(alike) < 0.9 * len(values):
        return []
    # The few that are of another kind stand in as the first, which is no oddity.
    stand_ins = [alike[0]] * len(values)
    for index in alike:
        stand_ins[index] = index
    return Template(values, stand_ins).columns


def _leaves(table: Table) -> list[int]:
    """The records that have no children, and that no other record names as its parent."""
    links = [name for name in table.names if any(map(_PARENT.search, name)) and not table.is_shared(name)]
    parents = {value for name in links for value in table.columns[name].counts if value}
    ids = [name for name in table.names if name not in links and name[-1].lower().endswith("id")]
    own = max(ids, key=lambda name: len(parents & table.columns[name].counts.keys()), default=())
    return [index for index, row in enumerate(table.rows) if row.get(own) not in parents and CHILDREN not in row]
