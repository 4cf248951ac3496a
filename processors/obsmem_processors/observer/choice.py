"""What is kept of one output: all of a small one, and of any other its best findings, each whole."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from obsmem_processors.digest import Found, draft_findings, findings, shape_of, without_times
from obsmem_processors.observer.budget import LINE_TOKENS
from obsmem_processors.observer.calls import Call, hashed
from obsmem_processors.subjects.values import frame_of, timeless
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.entries import Entry
from obsmem_schemas.findings import Finding

_NOTABLE_RANK = 0.5
_FILLER_RANK = 0.3
_MOST_FOUND = 40
_MOST_USUAL = 2
_USUAL_TOKENS = 160
_SMALL_TOKENS = 260
_REPETITIVE_LINES = 6
_LINE_CHARS = 400
_MISSES = 8
"""So many findings in a row that don't fit end the search for one that does."""
_PLAIN_NUMBER = re.compile(r"[1-9](?<!\d\d)(?!(?<=[45])\d\d(?!\d))\d*")
_LAYOUT = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[-=_*─━]{5,}|^std(?:out|err):\s*?$", re.MULTILINE)
_WORD = re.compile(r"^[^\[]*[^\W\d_]{3}|^\[")
_BANNER_LINES = 10
_STARTING = re.compile(r"(?i)\b(?:(?:listening|running|serving) (?:on|at)|start-?up|started server)\b")
_LINE_NUMBER = re.compile(r"\n {0,6}(\d{1,6})[:\t ]")
_UNDERLINED = re.compile(r"\n *+\|[ _|]*+[\^~]")
_LISTING_CHARS = 3_000
_LISTING_LINES = 5


@dataclass(frozen=True, slots=True)
class KeptFindings:
    found: Sequence[Found]
    """All its findings, best first."""
    kept: Sequence[Found]
    whole: bool
    """One finding is kept, and it is the whole output."""


class Chooser:
    def __init__(self) -> None:
        self._judged: dict[tuple[str | None, str], Sequence[Finding]] = {}

    def choose(self, entry: Entry, call: Call | None) -> KeptFindings:
        found: Sequence[Found]
        if "\n" in entry.content and _is_listing(entry.content):
            stored = entry.findings or (() if entry.digested else findings(entry.content, tool=entry.tool))
            found = [each.model_copy(update={"error": False, "rank": min(each.rank, _FILLER_RANK)}) for each in stored]
        else:
            found = entry.findings or (() if entry.digested else self._findings(entry))
        if is_small(entry) and not _is_repetitive(entry.content, found):
            return KeptFindings(found, [_whole(entry, found)], whole=True)
        return KeptFindings(found, _best(found, _telling(found, call), entry.raw_tokens), whole=False)

    def _findings(self, entry: Entry) -> Sequence[Found]:
        """An output's findings. Small one-line outputs that differ only in times and plain numbers are digested once.

        Those findings only judge an output that is kept whole. Their words may be another output's.
        """
        text = entry.content
        if not is_small(entry):
            return draft_findings(text, tool=entry.tool, most=_MOST_FOUND)
        if len(text) > _LINE_CHARS or not text.isprintable() or entry.call_id:
            return draft_findings(text, tool=entry.tool)
        if (key := (entry.tool, _PLAIN_NUMBER.sub("1", without_times(text)))) not in self._judged:
            found = findings(text, tool=entry.tool)
            self._judged[key] = [each.model_copy(update={"fields": None}) for each in found]
        return self._judged[key]


def is_small(entry: Entry) -> bool:
    return not entry.digested and entry.raw_tokens <= _SMALL_TOKENS


def is_notable(finding: Found) -> bool:
    return finding.error or (finding.rank >= _NOTABLE_RANK and finding.reason != "usual")


def pattern_of(finding: Found) -> str:
    """A hash that is equal for findings that are alike. The first release stored no patterns, so its text serves."""
    return hashed(finding.owner, finding.pattern or timeless(finding.text))


def _whole(entry: Entry, found: Sequence[Found]) -> Finding:
    lines = [" ".join(line.split()) for line in _LAYOUT.sub("", entry.content).splitlines()]
    joint = " " if entry.content.lstrip().startswith(("{", "[\n")) and len(lines) > 1 and len(lines[0]) < 3 else " | "
    text = joint.join(filter(None, lines)) or "no output"
    return Finding(
        text=text,
        rank=max((each.rank for each in found), default=0),
        line=1,
        error=any(each.error for each in found),
        pattern=hashed(frame_of(text)),
    )


def _telling(found: Sequence[Found], call: Call | None) -> Callable[[Found], bool]:
    """A test for the findings that say something. It needs their words, so ask it only of those that may be kept."""

    def is_own(each: Found) -> bool:
        return each.error or not (call and call.is_echo(each.statement))

    def is_worded(each: Found) -> bool:
        return each.error or (is_own(each) and _WORD.search(each.statement) is not None)

    # Next to words, a line of bare numbers is a progress bar.
    tells = is_worded if any(map(is_worded, found)) else is_own
    if max((each.count for each in found), default=0) > _BANNER_LINES:
        return lambda each: tells(each) and not _is_banner(each)
    return tells


def _best(found: Sequence[Found], tells: Callable[[Found], bool], raw_tokens: int) -> list[Found]:
    """The findings to keep.

    Notable ones get room by the square root of the output's size, and usual ones part of that.
    """
    root = math.sqrt(raw_tokens)
    explained = (each for each in found if each.reason in ("failure", "cause") and is_notable(each) and tells(each))
    if any(each.reason == "cause" for each in found) and len({each.reason for each in explained}) == 2:
        # Beside a failure and its cause, what is merely rare or usual in one thing's description is noise.
        owners = {each.owner for each in found if each.error} - {None}
        found = [each for each in found if each.reason not in ("rare", "usual") or each.owner not in owners]
    notable = filter(tells, filter(is_notable, found))
    kept, spent = _within(notable, max(min(6 * root, raw_tokens / 4), raw_tokens / 40, 150))
    usual = (each for each in found if not is_notable(each) and each.rank >= _FILLER_RANK and tells(each))
    kept += _within(islice(usual, _MOST_USUAL), min(3 * root, _USUAL_TOKENS) - spent)[0]
    return sorted(kept or islice(filter(tells, found), 1), key=lambda each: each.line)


def _within(found: Iterable[Found], room: float) -> tuple[list[Found], int]:
    kept: list[Found] = []
    spent = misses = 0
    for finding in found if room > LINE_TOKENS else ():
        if kept and kept[-1].statement == finding.statement:
            continue
        if spent + (tokens := count_tokens(finding.statement) + LINE_TOKENS) <= room or (finding.error and not kept):
            kept.append(finding)
            spent, misses = spent + tokens, 0
        elif (misses := misses + 1) == _MISSES:
            break
        if room - spent <= LINE_TOKENS:
            break
    return kept, spent


def _is_banner(finding: Found) -> bool:
    """Whether it is a program's start-up message, which is rare in its log but no news."""
    is_early = finding.reason in ("rare", "usual") and finding.count <= 2 and finding.line <= _BANNER_LINES
    return is_early and _STARTING.search(finding.text) is not None


def _is_repetitive(text: str, found: Sequence[Found]) -> bool:
    """Mostly log lines of a few kinds, such as healthy requests. The rows of a table or a list each name a thing."""
    repeats = sum(each.count - 1 for each in found if each.since is not None or "<" not in each.text)
    return repeats >= max(_REPETITIVE_LINES, text.count("\n") / 2)


def _is_listing(text: str) -> bool:
    """Whether it is a file shown with line numbers. There, `except ValueError` is no error."""
    numbers = [int(number) for number in _LINE_NUMBER.findall(text, 0, _LISTING_CHARS)]
    is_numbered = sum(after == before + 1 for before, after in pairwise(numbers)) >= _LISTING_LINES
    # So are a table's ids, and the lines that a compiler quotes.
    return is_numbered and not _UNDERLINED.search(text) and shape_of(text) != "table"
