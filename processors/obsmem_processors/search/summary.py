"""Counts all the hits of a grep and digests them, so that one call answers "how many, which, since when"."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from obsmem_processors.digest import findings
from obsmem_processors.phrases import counted
from obsmem_processors.recall import describe_entry, hit_lines
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.limits import MIB

DIGESTED_CHARS = 32 * MIB
_SUMMARY_TOKENS = 2_000
_NAMED_ENTRIES = 5
_CLOCK = re.compile(r"\d\d:\d\d:\d\d")


class _Line(NamedTuple):
    entry: int
    number: int
    text: str

    def __str__(self) -> str:
        return f"#{self.entry} L{self.number} {self.text}"


def grep_summary(originals: Iterable[tuple[Entry, str]], wanted: str) -> str:
    """`originals` come newest first. Empty if there are no hits."""
    entries: list[tuple[str, int]] = []
    runs: list[list[_Line]] = []
    timed: Counter[tuple[str | None, str | None, int]] = Counter()
    size = repeats = 0
    for entry, text in originals:
        lines = [_Line(entry.seq, *found) for found in hit_lines(text, wanted)]
        if not lines:
            continue
        entries.append((describe_entry(entry), len(lines)))
        oldest = lines[0]
        # A log that was fetched twice has the same lines twice. Only a line with a time in it is surely the same one.
        own: Counter[tuple[str | None, str | None, int]] = Counter()
        new = []
        for line in lines:
            key = entry.tool, entry.source, hash(line.text)
            own[key] += _CLOCK.search(line.text) is not None
            if not own[key] or own[key] > timed[key]:
                new.append(line)
        for key, count in (+own).items():
            timed[key] = max(timed[key], count)
        repeats += len(lines) - len(new)
        if size < DIGESTED_CHARS:
            runs.append(new)
            size += sum(len(line.text) for line in new)
    if not entries:
        return ""
    total = sum(count for _, count in entries) - repeats
    digested = [line for run in reversed(runs) for line in run]
    report = [f"{counted(total, 'hit')} for {wanted!r} in {counted(len(entries), 'entry', 'entries')}."]
    if repeats:
        report[0] += f" Not counted: {counted(repeats, 'hit')} that a later entry repeats, with the same time."
    report += (f"{count:,} in {name}" for name, count in entries[:_NAMED_ENTRIES])
    if older := entries[_NAMED_ENTRIES:]:
        report.append(f"{sum(count for _, count in older):,} in {len(older):,} earlier, from {older[-1][0]}")
    report += [f"First: {oldest}", f"Last: {digested[-1]}"]
    report.append("They are:" if len(digested) == total else f"The newest {len(digested):,} are:")
    return "\n".join([*report, *_kinds(digested), ""])


def _kinds(lines: list[_Line]) -> list[str]:
    found = findings("\n".join(line.text for line in lines))
    shown, tokens = [], 0
    for finding in found:
        first = lines[min(finding.line, len(lines)) - 1]
        count = f"×{finding.count} " if finding.count > 1 else ""
        shown.append(f"#{first.entry} L{first.number} {count}{finding.statement}")
        if (tokens := tokens + count_tokens(shown[-1])) > _SUMMARY_TOKENS:
            break
    if len(found) > len(shown):
        shown.append(f"[{counted(len(found) - len(shown), 'more kind')} of line. Narrow the search to see them.]")
    return shown
