"""The template of a kind of line: the words that all its lines have, and a column for each part that varies."""

import re
from collections.abc import Sequence

from obsmem_processors.digest import times
from obsmem_processors.digest.contrast import kinds
from obsmem_processors.digest.contrast.columns import Column, Part
from obsmem_processors.digest.text import short_ids

_MOST_FIELDS = 150
_AFTER_TIME = re.compile(r"[\]\",|:]* ?(?:- (?=[A-Z]{4,8} - ))?")
_BEFORE_TIME = re.compile(r"(?:\[|[\w@]+=\"?|\"[\w@]+\": ?\"?)?$")
_PROCESS_IDS = re.compile(r"(?: *\d+ )*(?=.*[A-Za-z])")
_LONG_LOGGER = re.compile(r"(?<![\w.])(?:[a-z]\w*\.){3,}(?=[A-Z][\w$]*:? )(?!\w*(?:Exception|Error))")
_CALENDAR = re.compile(r"\d{10}|\d{4}.\d\d.\d\d")
_WORDY = re.compile(r"[A-Za-z]{3}")


def time_extent(line: str) -> tuple[re.Match[str], int, int] | None:
    """A line's own time, and the stretch to leave out with it: its name, its brackets and the process ids after it."""
    if not (found := times.time_in(line)) or line.count(" ", 0, found.start()) > 5 or found.end() == len(line):
        return None
    before, after = _BEFORE_TIME.search(line, 0, found.start()), _AFTER_TIME.match(line, found.end())
    start, end = before.start() if before else found.start(), after.end() if after else found.end()
    if line[end : end + 8].lstrip()[:1].isdigit():
        if (again := times.TIME.match(line, end)) and (after := _AFTER_TIME.match(line, again.end())):
            end = after.end()  # Whatever collected the log added a time of its own.
        end = ids.end() if (ids := _PROCESS_IDS.match(line, end)) else end
    if line[start : start + 1] in "IWEF" and line[start + 1 : start + 2].isdigit():
        start, end = start + 1, end - (line[end - 1] == " ")  # The letter is its level.
    return found, start, end


def message(line: str) -> str:
    """The line without its time, and without ids and long names of loggers before its words."""
    if extent := time_extent(line):
        _, start, end = extent
        line = line[:start] + line[end:] if start == 1 or _WORDY.search(line, 0, start) else line[end:]
        line = _LONG_LOGGER.sub("…", line, 1)
    return short_ids(line).strip()


class Template:
    def __init__(self, texts: Sequence[str], members: Sequence[int], *, timed: bool = False) -> None:
        self.parts: list[Part] = []
        self.stamps: list[str] = []
        """Each line's time, if they have one."""
        example = texts[members[0]]
        extent = time_extent(example) if timed else None
        time, start, end = extent or (None, 0, 0)
        clock = []
        position, label, before = 0, "", list[str]()
        count = len(members)
        for place, (field, values) in enumerate(
            zip(kinds.FIELD.finditer(example), kinds.columns(texts, members), strict=False)
        ):
            if time and field.start() < time.end() and field.end() > time.start():
                clock.append(values)
            if field.end() > start and field.start() < end:
                if position <= start:
                    self._add(example[position:start])
                position = max(end, field.end())
                continue
            if place == _MOST_FIELDS:
                self._add(" …")
                position = len(example)
                break
            glue, position = example[position : field.start()], field.end()
            if values[-1] == values[0] and values.count(values[0]) == count:
                self._add(glue + values[0])
                label = values[0] if values[0][:1].isalpha() else label * (values[0] == ":")
                continue
            self._add(glue)
            label = "" if "(" in glue or "," in glue else label
            is_process = glue == "[" and example[position : position + 1] == "]"
            if values == before or (field.end() <= start and _CALENDAR.fullmatch(values[0])):
                self._add("<*>")  # The same again, or the date in another spelling.
                continue
            for piece in Column(label, values, is_id=is_process).pieces():
                self._add(piece)
            label, before = "", values
        self._add(example[position:])
        if time and clock:
            self.stamps = clock[0] if len(clock) == 1 else list(map(" ".join, zip(*clock, strict=True)))
            if (spelled := " ".join(time[0].split())) != self.stamps[0]:
                self.stamps = _trimmed(self.stamps, spelled)
        self.parts = [short_ids(part) if isinstance(part, str) else part for part in self.parts]
        if time:
            self.parts = [_LONG_LOGGER.sub("…", part, 1) if isinstance(part, str) else part for part in self.parts]
        self.columns = [part for part in self.parts if isinstance(part, Column)]

    def _add(self, part: Part) -> None:
        if isinstance(part, str) and self.parts and isinstance(last := self.parts[-1], str):
            self.parts[-1] = last + part
        elif part != "":
            self.parts.append(part)


def _trimmed(stamps: list[str], first: str) -> list[str]:
    """The times without what else their fields hold, such as a colon."""
    if first in stamps[0] and len(set(map(len, stamps))) == 1:
        start = stamps[0].index(first)
        return [stamp[start : start + len(first)] for stamp in stamps]
    trimmed = {stamp: found[0] if (found := times.TIME.search(stamp)) else stamp for stamp in set(stamps)}
    return list(map(trimmed.__getitem__, stamps)) if first in stamps[0] else []
