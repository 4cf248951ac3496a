"""Rows of a table or a JSON list: shared fields once, a summary of each column, and the rows, the odd ones first."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

from obsmem_processors.digest.fields import Role, is_trouble, pairs, role_of, short_names
from obsmem_processors.digest.pieces import ERROR, NOTABLE, ORDINARY, Piece, excerpt
from obsmem_processors.digest.values import Values

_ROW_COLUMNS = 7
_CELL_CHARS = 160
_FULL_CHARS = 600
_LISTED_ROWS = 80
_LARGE_RECORD_FIELDS = 40
_MAX_COLUMNS = 300
_FINISHED = frozenset(["Completed", "Succeeded"])  # What has finished is not ready, and need not be.
_PARTICULARS = re.compile(r"(?<!\S)\S*?[\d/\"-]\S*")


@dataclass(slots=True)
class Record:
    line: int
    fields: dict[str, str]
    """Without the empty ones."""
    troubles: tuple[str, ...] = ()
    oddities: tuple[tuple[str, str], ...] = ()
    """Each field that has an unusual value here, with its usual one."""


def pieces(records: list[Record], name: str) -> Iterator[Piece]:
    return _Records(records, name).pieces()


class _Records:
    def __init__(self, records: list[Record], name: str) -> None:
        self._records = records
        self._name = name
        holders: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            for key in record.fields:
                holders[key].append(record)
        self._roles = {key: role_of(key) for key in holders}
        self._shared: dict[str, str] = {}
        self._usual: dict[str, str] = {}
        self._distinct: dict[str, int] = {}
        self._values: dict[str, Values] = {}
        for key, holding in holders.items():
            self._study(key, holding)
        for record in records:
            if record.troubles and not _FINISHED.isdisjoint(record.fields.values()):
                record.troubles = tuple(key for key in record.troubles if "ready" not in key.lower())
        common = [key for key in self._values if len(holders[key]) * 2 >= len(records)][:_MAX_COLUMNS]
        self._identity = self._choose_identity(common)
        common.sort(key=lambda key: (self._roles[key] != Role.STATE, self._roles[key] == Role.NOISE, key.count(".")))
        others = [key for key in common if key not in self._identity]
        depth = min((key.count(".") for key in others if self._roles[key] == Role.STATE), default=0)
        self._states = [key for key in others if self._roles[key] == Role.STATE and key.count(".") <= depth][:5]
        rest = [key for key in others if key not in self._states and self._roles[key] != Role.NOISE]
        rest.sort(key=lambda key: (self._roles[key] != Role.STATE, key.count(".")))
        self._narrow = len(holders) <= _ROW_COLUMNS and not any("." in key for key in holders)
        self._columns = (
            self._identity + self._states + (rest[:_ROW_COLUMNS] if self._narrow or not self._states else [])
        )
        self._extras = [key for key in rest if key not in self._columns][:_ROW_COLUMNS]
        self._names = short_names(list(holders))

    def _study(self, key: str, holding: list[Record]) -> None:
        column = [record.fields[key] for record in holding]
        counts = Counter(column)
        self._distinct[key] = len(counts)
        troubled = {value for value in counts if is_trouble(key, value)}
        for record in holding if troubled else ():
            if record.fields[key] in troubled:
                record.troubles += (key,)
        commonest, count = counts.most_common(1)[0]
        if count * 2 > len(self._records):
            self._usual[key] = commonest
        if count == len(self._records):
            self._shared[key] = commonest
        elif len(holding) > 1:
            self._values[key] = Values(key)
            for outlier in self._values[key].add(column):
                if self._roles[key] != Role.NOISE and (outlier.extreme or key.count(".") < 2):
                    holding[outlier.place].oddities += ((key, outlier.usual),)

    def _choose_identity(self, common: list[str]) -> list[str]:
        """The shallowest name, and its namespace. A name that is made from another one gives way to that."""
        named = sorted((key for key in common if self._roles[key] == Role.NAME), key=lambda key: key.count("."))
        if not named:
            return [key for key in common if self._roles[key] != Role.STATE][:1]
        first = self._records[0].fields
        name = min(named, key=lambda key: (key.lower().endswith("id"), key.count(".")))
        for key in named:
            if first.get(name, "").startswith(first.get(key, "\0") + "."):
                name = key
        ids = [key for key in named if key.lower() == "id" and key != name]
        return [key for key in common if key.lower().endswith("namespace")][:1] + ids + [name]

    def pieces(self) -> Iterator[Piece]:
        columns = " | ".join(self._names[key] for key in self._columns)
        heading = excerpt(f"{self._name}{self._name and ': '}{len(self._records):,} rows of {columns}", 300)
        for piece in chain(self._overview(), self._rows()):
            piece.heading = heading
            yield piece

    def _overview(self) -> Iterator[Piece]:
        line = self._records[0].line
        shared = [key for key in self._shared if self._roles[key] != Role.NOISE]
        shared.sort(key=lambda key: (self._roles[key] == Role.OTHER, key.count(".")))
        if shared:
            named = [(self._names[key], self._shared[key]) for key in shared]
            yield Piece("all: " + pairs(named, 120), NOTABLE + 0.1, line, detail=lambda: "all: " + pairs(named, 500))
        for key in self._columns + self._extras:
            summary = self._values[key].summary(names=key in self._states and self._distinct[key] <= 12)
            if summary and len(self._records) > 8 and self._distinct[key] > 1 and "…" not in summary:
                rank = NOTABLE + 0.05 if key in self._columns or "." not in key else ORDINARY - 0.02
                yield Piece(f"{self._names[key]}: {summary}", rank, line)

    def _rows(self) -> Iterator[Piece]:
        """Rows in the same state stand together: the first in full, the others by name."""
        groups = self._groups()
        # The name of a large record costs little beside the record, so all of those are listed.
        unlisted = len(self._records) if len(self._records[0].fields) >= _LARGE_RECORD_FIELDS else _LISTED_ROWS
        states_seen: set[str] = set()
        troubles_seen: Counter[tuple[str, ...]] = Counter()
        for alike in groups or ([record] for record in self._records):
            repeats = Counter(map(self._gist, alike))
            for record in alike:
                if not (count := repeats.pop(self._gist(record), 0)):
                    continue
                leads = record is alike[0]
                unlisted -= 1
                states = {state for key in self._states if (state := record.fields.get(key, "")).isalpha()}
                if record.troubles:
                    trouble = tuple(_wording(record.fields[key]) for key in record.troubles[:4])
                    troubles_seen[trouble] += 1
                    rank = ERROR + (0.2 if leads else 0.1) / troubles_seen[trouble]
                elif record.oddities:
                    rank = ERROR - 0.03
                elif leads and groups and (len(groups) <= _LISTED_ROWS or not states <= states_seen):
                    rank = NOTABLE + 0.02
                else:
                    rank = ORDINARY + 0.05 if unlisted >= 0 else ORDINARY - 0.1
                states_seen |= states
                row = self._row(record)
                text = row if leads or (self._narrow and not record.troubles) else self._follower(record, alike[0])
                detail = partial(self._detail, record, row, leads)
                yield Piece(text, rank, record.line, count, bool(record.troubles), detail=detail, alone=row)

    def _groups(self) -> list[list[Record]]:
        """Empty if the records have no state to be grouped by."""
        groups: dict[object, list[Record]] = defaultdict(list)
        for place, record in enumerate(self._records if self._states else ()):
            state = tuple(_wording(record.fields.get(key, "")) for key in (*self._states, *record.troubles[:4]))
            groups[place if record.oddities else state].append(record)
        return list(groups.values())

    def _gist(self, record: Record) -> str:
        """Records of one group that agree on this are shown as one."""
        return " ".join(record.fields.get(key, "")[:_CELL_CHARS] for key in (*self._identity, *record.troubles[:4]))

    def _follower(self, record: Record, leader: Record) -> str:
        name = " ".join(excerpt(record.fields.get(key, ""), _CELL_CHARS) for key in self._identity)
        differing = (
            excerpt(value, _CELL_CHARS)
            for key in self._states + [key for key in record.troubles[:4] if key not in self._states]
            if (value := record.fields.get(key, "")).count(" ") > 2 and value != leader.fields.get(key)
        )
        return " | ".join([f"also {name}", *differing])

    def _row(self, record: Record) -> str:
        fields = record.fields
        cells = " | ".join(
            excerpt(fields.get(key, ""), 400 if key in record.troubles else _CELL_CHARS) for key in self._columns
        ).rstrip(" |")
        troubles = sorted(record.troubles, key=lambda key: (fields[key].lower() == "false", " " in fields[key]))
        told = {fields[key]: key for key in reversed(troubles) if key not in self._columns}
        named = [(self._names[key], fields[key]) for key in troubles if told.get(fields[key]) == key]
        # A row in trouble stands out already, and shows its columns anyway.
        odd = [(key, usual) for key, usual in record.oddities if not (troubles and key in (*troubles, *self._columns))]
        named += [(self._names[key], f"{fields[key]} [usually {usual}]") for key, usual in odd]
        if not cells:
            return pairs([(self._names[key], value) for key, value in fields.items()], 300) or "(empty)"
        return f"{cells} | {pairs(named, 300)}" if named else cells

    def _detail(self, record: Record, row: str, leads: bool) -> str:
        unusual = leads and (record.troubles or record.oddities)
        keys = [
            key
            for key in (record.fields if unusual else self._extras)
            if key in record.fields and key not in self._columns and record.fields[key] not in row
            if self._roles[key] != Role.NOISE and not (unusual and self._usual.get(key) == record.fields[key])
        ]
        keys.sort(key=lambda key: self._roles[key] != Role.STATE)
        firsts = {record.fields[key]: key for key in reversed(keys)}
        keys = [key for key in keys if firsts[record.fields[key]] == key]
        more = pairs([(self._names[key], record.fields[key]) for key in keys], _FULL_CHARS if unusual else 160)
        return f"{row} | {more}" if more else row


def _wording(value: str) -> str:
    """What a state says, apart from the names and numbers in it."""
    return _PARTICULARS.sub("", value[:_CELL_CHARS]) if " " in value else value
