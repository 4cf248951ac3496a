"""Separates a log line's message from the time, host and process ids before it."""

import re
from collections import Counter
from collections.abc import Sequence

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d?:\d\d?:\d\d?(?:[.,:]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d\b| UTC| [AP]M)?"
TIME = re.compile(
    rf"(?=[\dADFJMNOSTW])(?<![\w.:/-])(?:"
    rf"(?:\d{{2,8}}(?:[-/.]\w{{2,3}}){{0,2}}(?:/\d{{4}})?[T _:-]|(?:\w{{3}} )?{_MONTH} +\d\d?,? (?:\d{{4}} )?)?{_CLOCK}"
    rf"(?: 20\d\d(?=\]))?|\d{{4}}-\d\d-\d\d-\d\d\.\d\d\.\d\d[.\d]*|^\d{{6}} \d{{6}}\b|(?<=^\[) *\d+\.\d{{6}}(?=\]))"
)
_TIME_WITHIN_CHARS = 100
_WORD = re.compile(r"(?<![\w.-])[A-Za-z]{2,}(?![\w.-])")
_LEVEL = re.compile(r"(?i)\W*(?:[vdiwef]|trace|debug|info|notice|warn(?:ing)?|err(?:or)?|fatal|severe|critical)\W*")
_DIGIT = re.compile(r"\d")
_DATE = re.compile(r".*?[T _:-](?=\d\d?:\d\d?:\d)")
_MAX_FIELDS = 4


def time_of(line: str) -> re.Match[str] | None:
    return TIME.search(line, 0, _TIME_WITHIN_CHARS)


class Headers:
    """The layout of one log's headers, learnt from lines of different kinds."""

    def __init__(self, examples: Sequence[str]) -> None:
        rests = [_after(found).split()[:_MAX_FIELDS] for found in map(time_of, examples) if found]
        self.timed = len(rests) * 4 >= len(examples)
        self._fields: list[str | None] = []
        """For each field after the time: its constant text, or None for a number or an id."""
        for place in range(_MAX_FIELDS if len(rests) >= 8 else 0):
            column = [rest[place] if place < len(rest) else "" for rest in rests]
            commonest, count = Counter(column).most_common(1)[0]
            if count >= 0.8 * len(rests) and commonest and not _LEVEL.fullmatch(commonest):
                self._fields.append(commonest)
            elif sum(map(_is_id, column)) >= 0.8 * len(rests):
                self._fields.append(None)
            else:
                break

    def message(self, line: str) -> str:
        """The line without its header, but with its indentation."""
        if not self.timed or not (found := time_of(line)):
            return line
        before, rest = line[: found.start()], _after(found)
        if before.endswith('"') or before.count(" ") > 5:
            return line
        for constant in self._fields:
            field, _, after = rest.lstrip().partition(" ")
            if not after or not (field == constant if constant else _is_id(field)):
                break
            rest = after
        if before.endswith("="):
            before = before.rpartition(" ")[0]
        return f"{before.rstrip(' [')} {rest}" if _WORD.search(before) else rest


def span(first_line: str, last_line: str) -> str:
    """From the time of one line to that of another, without repeating the date."""
    if not (first := time_of(first_line)) or not (last := time_of(last_line)):
        return ""
    start, end = sorted((first[0], last[0])) if first[0][:4].isdigit() else (first[0], last[0])
    date = _DATE.match(start)
    return f"at {start}" if start == end else f"{start} to {end.removeprefix(date[0] if date else '')}"


def _after(time: re.Match[str]) -> str:
    """What follows a time, and a second one if the log's collector added its own."""
    rest = time.string[time.end() :].removeprefix("]").removeprefix(",").removeprefix("|").removeprefix(" ")
    return rest[again.end() :].removeprefix(" ") if rest[:1].isdigit() and (again := TIME.match(rest)) else rest


def _is_id(field: str) -> bool:
    return bool(_DIGIT.search(field)) and not field.endswith(":") and "=" not in field and "|" not in field
