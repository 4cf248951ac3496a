"""Divides records into groups of peers: records of one type and message, which it makes sense to compare."""

from collections import defaultdict
from collections.abc import Sequence

from obsmem_processors.digest.contrast import fields, kinds
from obsmem_processors.digest.contrast.fields import FieldRole, role_of
from obsmem_processors.digest.contrast.table import Table
from obsmem_processors.digest.records import FieldName

LARGE_RECORD_FIELDS = 20
_SORTS = frozenset({"kind", "type", "level", "severity", "event", "op"})


def groups(table: Table) -> tuple[list[FieldName], list[Sequence[int]]]:
    """The fields that divide the records, and the groups of peers that result."""
    rows = table.rows
    sorts: list[FieldName] = [name for name in table.names if len(name) == 1 and name[0].lower() in _SORTS]
    split_by = [name for name in sorts if 1 < len(table.columns[name].counts) <= 12][:2]
    keys: list[object] = list(zip(*(table.columns[name].values for name in split_by), strict=True)) or [()] * len(rows)
    messages = [name for name in table.names if role_of(name) == FieldRole.MESSAGE and not table.is_shared(name)]
    messages = [name for name in messages if len(name) <= 2 and name not in split_by and not fields.is_setting(name)]
    named = max((name for name in messages if name[-1]), key=lambda name: (-len(name), table.holders[name]), default=())
    for name in [name for name in messages if name == named or not name[-1]]:
        kind_of = _kinds_of(list(table.columns[name].counts))
        if len(set(kind_of.values())) <= max(len(rows) / 3, 30 if len(rows[0]) >= LARGE_RECORD_FIELDS else 12):
            keys = list(zip(keys, map(kind_of.get, table.columns[name].values), strict=True))
            split_by.append(name)
    groups: dict[object, list[int]] = defaultdict(list)
    for index, key in enumerate(keys):
        groups[key].append(index)
    return split_by, list(groups.values())


def _kinds_of(texts: list[str]) -> dict[str, object]:
    """The kind of each text. Texts of several lines, such as stacks, are one kind if they differ only in numbers."""
    kind_of: dict[str, object] = {text: kinds.without_numbers(text) for text in texts if "\n" in text}
    single = [index for index, text in enumerate(texts) if text not in kind_of]
    return kind_of | {texts[index]: kind.members[0] for kind in kinds.group(texts, single) for index in kind.members}
