"""A set of lines of one kind, and the single line that sums them up."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from obsmem_processors.digest import times
from obsmem_processors.digest.contrast import changes
from obsmem_processors.digest.contrast.candidates import CandidateText, note
from obsmem_processors.digest.contrast.columns import Column, say
from obsmem_processors.digest.contrast.templates import Template, message, time_extent
from obsmem_processors.digest.records import Lines
from obsmem_processors.digest.severity import alarm_at
from obsmem_processors.digest.text import BREAK, excerpt

FEW = 8
_BRIEF_CHARS, _MATTERING_CHARS, _FULL_CHARS = 240, 400, 800


class Alike:
    def __init__(self, lines: Lines, members: Sequence[int], *, timed: bool, matters: bool) -> None:
        """If they `matter`, the names that vary are listed: each may be a thing that broke."""
        self.lines = lines
        self.members = members
        self.rhythm = ""
        self._timed = timed
        self.matters = matters

    def some(self, members: Sequence[int]) -> "Alike":
        return Alike(self.lines, members, timed=self._timed, matters=True)

    @cached_property
    def template(self) -> Template:
        return Template(self.lines.texts, self.members, timed=self._timed)

    def find_changes(self, *, with_rhythm: bool) -> None:
        if len(self.members) < changes.LEAST_POINTS:
            return
        stamps = self.template.stamps
        order = changes.time_order(stamps) if stamps else range(len(self.members))
        is_in_order = isinstance(order, range)
        stamps = stamps if is_in_order else [stamps[place] for place in order]

        def when(position: int) -> str:
            place = self.lines.place(self.members[order[position]])
            time = f", {times.shown(stamps[position], after=stamps[0])}" if stamps else ""
            return f"L{(place.within or place).line}{time}"

        for column in self.template.columns:
            ordered = column if is_in_order else Column(column.label, [column.values[place] for place in order])
            column.story = "" if column.is_filler else changes.story(ordered, when)
        if stamps and with_rhythm:
            ending = (extent.time[0] for extent in map(time_extent, reversed(self.lines.texts[-20:])) if extent)
            self.rhythm = changes.rhythm(stamps, next(ending, ""))

    def say(self, full: bool, focus: str = "") -> CandidateText:
        """Sums the lines up. A long line is cut around `focus`, or else around the word that tells of a failure."""
        chars = _FULL_CHARS if full else _MATTERING_CHARS if self.matters else _BRIEF_CHARS
        owner, owners = self._owners()
        if len(self.members) > 1:
            period = times.period(self.template.stamps) if self.template.stamps and full else None
            notes = filter(None, [owners, *([str(period), self.rhythm] if period else [])])
            return CandidateText(self._counted(full, chars) + note("; ".join(notes)), owner, period)
        line = self.lines.texts[self.members[0]].strip()
        extent = time_extent(line) if self._timed else None
        text = message(line) if extent and not full else line
        at = text.find(focus) if focus else alarm_at(text) if len(text) > chars else 0
        return CandidateText(
            excerpt(text, chars + 200 * (BREAK in text), at), owner, extent and times.period([extent.time[0]])
        )

    def _counted(self, full: bool, chars: int) -> str:
        parts = self.template.parts
        is_list = len(parts) == 1
        room = (400 if self.matters else 80) * (full or is_list) // max(1, len(self.template.columns) // 2)
        names = bool(room) and (is_list or (self.matters and len(self.members) <= FEW))
        pieces = [
            excerpt(part, chars, alarm_at(part) if len(part) > chars else 0)
            if isinstance(part, str)
            else say([part], room, names=names)
            for part in parts
        ]
        # Only whole parts go, or values would stand outside their brackets.
        cut = len(pieces)
        while sum(map(len, pieces)) > 2 * chars and len(pieces) > 2:
            del pieces[cut := len(pieces) // 2]
        return "".join([*pieces[:cut], " … " * (len(pieces) < len(parts)), *pieces[cut:]]).strip()

    def _owners(self) -> tuple[str, str]:
        """The owner of them all, or else a note of their several owners."""
        if not self.lines.owners:
            return "", ""
        owners = list(map(self.lines.owners, self.members))
        shared = [part[0] for part in zip(*owners, strict=False) if len(set(part)) == 1]
        if shared and owners[0][: len(shared)] == tuple(shared):
            return " › ".join(shared), ""
        outermost = Counter(owner[0] for owner in owners if owner)
        if outermost.total() < len(self.members):
            return "", ""
        *named, last = outermost if len(outermost) <= 3 else [next(iter(outermost)), f"{len(outermost) - 1:,} others"]
        return "", f"in {'; '.join(named)} and {last}"
