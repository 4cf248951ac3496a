"""Which fields of a table are worth showing, and in what order."""

import re

from obsmem_processors.digest.contrast.columns import Column
from obsmem_processors.digest.contrast.fields import FieldRole, role_of
from obsmem_processors.digest.contrast.table import Table
from obsmem_processors.digest.records import FieldName


def showing_order(table: Table, name: FieldName) -> float:
    """Lowest for what an engineer would look at first."""
    column = table.columns[name]
    is_state, is_time = role_of(name) in (FieldRole.STATE, FieldRole.MESSAGE), column.is_time
    return (
        len(name) - 1.5 * is_state - column.is_measure + 3 * is_time + 4 * (1 - table.holders[name] / len(table.rows))
    )


def is_telling(column: Column) -> bool:
    """Whether a column has numbers or repeated values. Ids that differ in every record tell nothing."""
    if len(column.values) <= 2:
        return any(column.counts)
    return (bool(column.sizes) or 2 * len(column.counts) <= len(column.values) + 2) and any(column.counts)


def is_numbered(names: Column) -> bool:
    """Whether names differ only in their numbers, as `worker-1` and `worker-2` do. Those need no list."""
    return len({re.sub(r"\d+", "", name) for name in names.counts}) == 1


def repeats_owner(table: Table, row: dict[FieldName, str], name: FieldName) -> bool:
    """Whether a field only says again what the record's name does."""
    owner, value = row.get(table.owner or (), "").lower(), row.get(name, "").lower()
    return len(owner) > 3 and (owner[:12] in value or (len(value) > 3 and value[-6:].rpartition("=")[2] in owner))
