"""The template of a kind of line: the words that all its lines have, and a column for each part that varies."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from obsmem_processors.digest import times
from obsmem_processors.digest.contrast import kinds
from obsmem_processors.digest.contrast.columns import Column, Part
from obsmem_processors.digest.text import short_ids, storable
from obsmem_processors.scanning import finder

_MOST_FIELDS = 150
_AFTER_TIME = re.compile(r"[\]\",|:]* ?(?:- (?=[A-Z]{4,8} - ))?")
_BEFORE_TIME = re.compile(r"(?:\[|[\w@]+=\"?|\"[\w@]+\": ?\"?)?$")
_PROCESS_IDS = re.compile(r"(?: *\d+ )*(?=.*[A-Za-z])")
_LONG_LOGGER = re.compile(r"(?<![\w.])(?:[a-z]\w*\.){3,}(?=[A-Z][\w$]*:? )(?!\w*(?:Exception|Error))")
_may_end_name = finder(r"[\[=\":] ?$")
_may_have_logger = finder(r"\.[0-9A-Za-z_]+\.[0-9A-Za-z_]+\.[A-Z]")
_CALENDAR = re.compile(r"\d{10}|\d{4}.\d\d.\d\d")
_WORDY = re.compile(r"[A-Za-z]{3}")


class TimeExtent(NamedTuple):
    """A line's own time, and the stretch to leave out with it: its name, its brackets and the process ids after it."""

    time: re.Match[str]
    start: int
    end: int


@lru_cache(maxsize=256)  # The first line of a kind is asked about several times.
def time_extent(line: str) -> TimeExtent | None:
    if not (found := times.time_in(line)) or line.count(" ", 0, found.start()) > 5 or found.end() == len(line):
        return None
    before = _BEFORE_TIME.search(line, 0, found.start()) if _may_end_name(line[: found.start()]) else None
    after = _AFTER_TIME.match(line, found.end())
    start, end = before.start() if before else found.start(), after.end() if after else found.end()
    if line[end : end + 8].lstrip()[:1].isdigit():
        if (again := times.TIME.match(line, end)) and (after := _AFTER_TIME.match(line, again.end())):
            end = after.end()  # Whatever collected the log added a time of its own.
        end = ids.end() if (ids := _PROCESS_IDS.match(line, end)) else end
    if line[start : start + 1] in "IWEF" and line[start + 1 : start + 2].isdigit():
        start, end = start + 1, end - (line[end - 1] == " ")  # The letter is its level.
    return TimeExtent(found, start, end)


def message(line: str) -> str:
    """The line without its time, and without ids and long names of loggers before its words."""
    if extent := time_extent(line):
        _, start, end = extent
        line = line[:start] + line[end:] if start == 1 or _WORDY.search(line, 0, start) else line[end:]
        line = _short_logger(line)
    return short_ids(line).strip()


def _short_logger(text: str) -> str:
    return _LONG_LOGGER.sub("…", text, 1) if _may_have_logger(text) else text


class Template:
    def __init__(self, texts: Sequence[str], members: Sequence[int], *, timed: bool = False) -> None:
        self.parts: list[Part] = []
        self.stamps: list[str] = []
        """Each line's time, if they have one."""
        example = texts[members[0]]
        time, start, end = (timed and time_extent(example)) or (None, 0, 0)
        time_start, time_end = time.span() if time else (0, 0)
        find = storable(example).replace("->", "  ").find
        clock = []
        copied = field_end = 0
        label, before = "", list[str]()
        for place, values in enumerate(kinds.columns(texts, members)):
            first, glue_start = values[0], field_end
            field_start = find(first, glue_start)
            field_end = field_start + len(first)
            if field_start < end and field_end > start:
                if field_start < time_end and field_end > time_start:
                    clock.append(values)
                self._add(example[copied : start if glue_start <= start else glue_start])
                copied = max(end, field_end)
            elif place == _MOST_FIELDS:
                self._add(example[copied:glue_start] + " …")
                copied = len(example)
                break
            elif values[-1] == first and values.count(first) == len(values):
                label = first if first[0].isalpha() else label if first == ":" else ""
            else:
                glue = example[max(copied, glue_start) : field_start]
                self._add(example[copied:field_start])
                copied = field_end
                label = "" if "(" in glue or "," in glue else label
                if values == before or (field_end <= start and _CALENDAR.fullmatch(first)):
                    self._add("<*>")  # The same again, or the date in another spelling.
                    continue
                is_process = glue == "[" and example[field_end : field_end + 1] == "]"
                for piece in Column(label, values, is_id=is_process).pieces():
                    self._add(piece)
                label, before = "", values
        self._add(example[copied:])
        if time and clock:
            self.stamps = clock[0] if len(clock) == 1 else list(map(" ".join, zip(*clock, strict=True)))
            if (spelled := " ".join(time[0].split())) != self.stamps[0]:
                self.stamps = _trimmed(self.stamps, spelled)
        self.columns = [part for part in self.parts if isinstance(part, Column)]
        for place, part in enumerate(self.parts):
            if isinstance(part, str):
                self.parts[place] = _short_logger(short_ids(part)) if time else short_ids(part)

    def _add(self, part: Part) -> None:
        if isinstance(part, str) and self.parts and isinstance(last := self.parts[-1], str):
            self.parts[-1] = last + part
        elif part:
            self.parts.append(part)


def _trimmed(stamps: list[str], first: str) -> list[str]:
    """The times without what else their fields hold, such as a colon."""
    if first in stamps[0] and len(set(map(len, stamps))) == 1:
        start = stamps[0].index(first)
        return [stamp[start : start + len(first)] for stamp in stamps]
    trimmed = {stamp: found[0] if (found := times.TIME.search(stamp)) else stamp for stamp in set(stamps)}
    return list(map(trimmed.__getitem__, stamps)) if first in stamps[0] else []
