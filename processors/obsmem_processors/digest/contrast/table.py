"""Records of named fields, seen as columns, and the text that sums up any set of those records."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, repeat

from obsmem_processors.digest import times
from obsmem_processors.digest.contrast import fields, kinds
from obsmem_processors.digest.contrast.candidates import CandidateText, note
from obsmem_processors.digest.contrast.columns import Column, Part, say, spelled
from obsmem_processors.digest.contrast.fields import FieldRole, role_of
from obsmem_processors.digest.contrast.templates import Template
from obsmem_processors.digest.records import ADDED_NAMES, TIME, FieldName, Rows
from obsmem_processors.digest.severity import Severity, alarm_at, judge
from obsmem_processors.digest.text import BREAK, excerpt, short_ids

_MOST_COLUMNS = 300
_VALUE_CHARS = 160
_MESSAGE_CHARS = 400
_TEXT_LINES = 5
_LEAST_STEPS = 6


class Table:
    def __init__(self, source: Rows) -> None:
        self.source = source
        self.rows = source.rows
        self.everyone = range(len(self.rows))
        self.holders = Counter(chain.from_iterable(self.rows))
        common = {name for name, held in self.holders.most_common(_MOST_COLUMNS) if held > len(self.rows) / 20}
        self.names = [
            name for name in self.holders if name in common and (self.holders[name] > 1 or len(self.rows) < 8)
        ]
        """Of the fields that are no rarity, in the source's order."""
        self.columns = {name: self._gather(name, self.rows) for name in self.names}
        self.is_narrow = len(self.holders) <= 12
        self.owner = source.owner or self._choose_owner()
        self.time = next((name for name in self.names if self._is_time(name)), None)

    def column(self, name: FieldName, members: Sequence[int]) -> Column:
        if name in self.columns and len(members) == len(self.rows) and list(members) == list(self.everyone):
            return self.columns[name]
        return self._gather(name, map(self.rows.__getitem__, members))

    @staticmethod
    def _gather(name: FieldName, rows: Iterable[dict[FieldName, str]]) -> Column:
        return Column(name[-1], list(map(dict.get, rows, repeat(name), repeat(""))))

    def is_shared(self, name: FieldName) -> bool:
        return name in self.columns and len(self.columns[name].counts) == 1

    def is_usual(self, name: FieldName, value: str) -> bool:
        return name in self.columns and 2 * self.columns[name].counts[value] > len(self.rows) > 1

    def stamps(self, members: Sequence[int]) -> list[str]:
        """The times of these records. Empty unless each has one."""
        stamps = self.column(self.time, members).values if self.time else []
        return stamps if all(stamps) else []

    def _is_time(self, name: FieldName) -> bool:
        if self.source.are_points:
            return name == TIME
        column = self.columns[name]
        if column.counts[""] or not (role_of(name) == FieldRole.TIME or (len(name) == 1 and name == self.names[0])):
            return False
        if not times.COARSE.fullmatch(column.values[0]):
            return column.is_time
        # Days and minutes count only if the records start with them, and are in their order.
        is_sorted = name == self.names[0] and column.values in (ordered := sorted(column.values), ordered[::-1])
        return is_sorted and len(column.counts) >= _LEAST_STEPS and all(map(times.COARSE.fullmatch, column.counts))

    def _choose_owner(self) -> FieldName | None:
        """The shallowest name that tells records apart. A name that is made from another one gives way to that."""
        held = [name for name in self.names if 2 * self.holders[name] > len(self.rows)]
        telling = [name for name in held if len(self.rows) == 1 or not self.is_shared(name)]
        named = [name for name in telling if role_of(name) == FieldRole.NAME and name[-1].lower() != "namespace"]
        worded = [name for name in named if not self.columns[name].values[0].isdigit()]
        worded = [name for name in worded if len(name) <= 2 or len(self.rows) > 1]
        unique = (
            name
            for name in telling[:3]
            if role_of(name) == FieldRole.OTHER and len(self.columns[name].counts) > max(2, 0.9 * len(self.rows))
            if not (self.columns[name].sizes or self.columns[name].is_time)
            if len(example := self.columns[name].values[0]) < 80 and "  " not in example
        )
        if not worded:
            return next(chain(unique, named), None)
        owner, first = min(worded, key=self._worth_as_owner), self.rows[0]
        return next((name for name in worded if first.get(owner, "").startswith(first.get(name, "\0") + ".")), owner)

    def _worth_as_owner(self, name: FieldName) -> tuple[bool, bool, int]:
        """Lowest for the best."""
        return 20 * len(self.columns[name].counts) < len(self.rows), name[-1].lower() in ("id", "key"), len(name)

    @cached_property
    def end(self) -> str:
        """The latest time of any record."""
        stamps = self.stamps(self.everyone)
        return times.period(stamps).last if stamps else ""

    @cached_property
    def labels(self) -> dict[FieldName, str]:
        """Short labels for the commonest fields. Any other field is shown by its whole path."""
        return fields.short_names([name for name, _ in self.holders.most_common(3 * _MOST_COLUMNS)])

    @property
    def _time_label(self) -> str:
        """The time at which a thing was made or started must not pass for the time of its failure."""
        return self.label(self.time) if self.time and re.search("(?i)creat|start|due|expir", self.time[-1]) else ""

    def label(self, name: FieldName) -> str:
        if name[-1] == "" and name[:-1] in self.holders:
            return ""  # It stands under a field that is shown with its own value.
        return self.labels.get(name) or ".".join(filter(None, name))[-80:]

    def say(
        self,
        members: Sequence[int],
        names: Iterable[FieldName],
        room: int,
        *,
        owners_room: int = 0,
        remarks: dict[FieldName, str] | None = None,
        told: dict[FieldName, Column] | None = None,
        brief: bool = False,
        counted: bool = True,
    ) -> CandidateText:
        """These fields, summed up over just these records. `told` has the columns whose changes are known.

        If `brief`, neither their names nor their times are told.
        """
        if len(members) == 1 and self.source.sources:
            return CandidateText(excerpt(self.source.sources[members[0]].strip(), _MESSAGE_CHARS))
        counted = counted and len(members) > 1
        owner = (told or {}).get(self.owner) or self.column(self.owner, members) if self.owner else None
        said = CandidateText(
            "",
            spelled(owner.values[0].rstrip("."), 120) if owner and len(owner.counts) == 1 and owner.values[0] else "",
        )
        pairs = []
        if owner and self.owner and len(owner.counts) > 1 and not brief:
            named = owner.summary(owners_room or room, names=owners_room > 0)
            pairs += [f"{note(self.owner[-1])[2:]} {named}"] * (named != "<*>")
        for name in dict.fromkeys(names):
            column = (told or {}).get(name) or self.column(name, members)
            is_absent = column.counts[""] == len(members)
            if (
                name == self.owner
                or (name == self.time and len(self.rows) > 1)
                or (is_absent and name not in (remarks or ()))
            ):
                continue
            if len(column.counts) == 1 and not is_absent:
                said.fields[".".join(filter(None, (*self.source.under, *name)))] = column.values[0][:_VALUE_CHARS]
            remark = note((remarks or {}).get(name, ""))[1:]
            pairs.append(self._pair(name, column, _value(name, column, room), counted=counted) + remark)
        said.text = (", " if self.source.joint == ": " else " ").join(pairs) or spelled(said.owner, 120)
        is_timed = not brief and self.time and (not self.is_shared(self.time) or len(members) == len(self.rows))
        if is_timed and len(self.rows) > 1 and (stamps := self.stamps(members)):
            said.period = times.period(stamps)
            said.text += note(self._time_label, str(said.period))
        return said

    def _pair(self, name: FieldName, column: Column, value: str, *, counted: bool) -> str:
        """Outside brackets, a counted line has only words that each of its records has."""
        label, joint = self.label(name), self.source.joint
        if not label:
            return value
        if counted and (not joint or label != name[-1] or column.counts[""] or name in ADDED_NAMES):
            return f"{note(label)[2:]} {value}"
        return f"{label}{joint or '='}{value}"


def _value(name: FieldName, column: Column, room: int) -> str:
    example = column.values[0]
    if len(column.counts) == 1:
        return _whole(name, example, _TEXT_LINES if room else 1)
    if column.story or column.counts[""] or column.sizes or column.is_time:
        return column.summary(room)
    if " " not in example and "\n" not in example:
        return say(column.pieces(), room) if len(column.counts) > 4 else column.summary(room)
    # Messages are laid out as lines of one kind, if they are one.
    texts = [_whole(name, value, _TEXT_LINES) for value in column.values[:5_000]]
    grouped = kinds.group(texts, range(len(texts)), least_merged=2) if len(texts) == len(column.values) else []
    parts: list[Part] = [Column("", texts) if grouped else column]
    if len(grouped) == 1 and len(grouped[0].members) == len(texts):
        parts = Template(texts, grouped[0].members).parts
    return say(parts, room)


def _whole(name: FieldName, value: str, most_lines: int) -> str:
    """One value on one line. Of a text, the lines that tell of a failure, or else its first."""
    if "\n" in value:
        lines = list(filter(None, value.split("\n")))
        worst = [place for place, line in enumerate(lines[:2_000]) if judge(line) >= Severity.TROUBLE]
        worst = [] if fields.is_setting(name) else worst
        places = (worst or range(len(lines)))[:most_lines]
        shown = [" ".join(lines[place].split()) for place in places]
        value = BREAK.join(shown + ["…"] * (len(shown) < len(lines)))
    chars = _MESSAGE_CHARS if role_of(name) in (FieldRole.MESSAGE, FieldRole.STATE) else _VALUE_CHARS
    if times.EPOCH.fullmatch(value) and role_of(name) == FieldRole.TIME:
        return times.shown(value)
    return excerpt(short_ids(value), chars, alarm_at(value) if len(value) > chars else 0) if value else spelled("", 9)
