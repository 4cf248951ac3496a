"""Single lines that stand out among those of their kind: the odd, the slowest and the last."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress

from obsmem_processors.digest import times
from obsmem_processors.digest.contrast import causes, numbers
from obsmem_processors.digest.contrast.alike import FEW, Alike
from obsmem_processors.digest.contrast.candidates import FAILURE, NOTABLE, Candidate, CandidateText, note, odd_rank
from obsmem_processors.digest.contrast.columns import Column, spelled
from obsmem_processors.digest.contrast.oddities import Oddity, oddities
from obsmem_processors.digest.records import Lines
from obsmem_processors.scanning import finder

is_slow = finder(
    r"(?:ed in|took|duration|latency|elapsed)[=: ]+"
    r"(?:(?:[5-9]|[1-9][0-9]+)(?:\.[0-9]+)? ?s(?:ec|$|[^a-z])|[0-9]{5,} ?ms)"
)
_DURATION = re.compile(r"(?<![\w.])(\d{1,12}(?:\.\d+)?) ?(ms|[nuµ]?s|min)\b")
_SEPARATELY = 3
_DETAIL_LINES, _DETAIL_CHARS = 5, 160


def odd_lines(kind: Alike, pattern: object) -> Iterator[Candidate]:
    found = [(oddity, column) for column in kind.template.columns for oddity in oddities(column)]
    taken: set[int] = set()
    for oddity, column in sorted(found, key=lambda pair: -pair[0].strength)[:FEW]:
        are_odd = list(map(set(oddity.values).__contains__, column.values))
        values = dict(zip(compress(kind.members, are_odd), compress(column.values, are_odd), strict=True))
        members = list(values)
        is_one_of_several = len(column.counts) <= FEW and sum(each is column for _, each in found) > 1
        is_listed = is_one_of_several or (kind.matters and len(column.counts) == 2)
        if taken.issuperset(members) or (is_listed and len(members) > _SEPARATELY):
            continue  # The kind's own line lists those.
        parts = [[each] for each in members if each not in taken] if len(members) <= _SEPARATELY else [members]
        taken.update(members)
        odd_pattern = pattern, kind.template.columns.index(column)
        rank = odd_rank(oddity.strength * (0.3 if column.is_time else 1))
        for part in parts:
            own = oddity if len(part) > 1 else oddity._replace(values=[values[part[0]]])
            yield Candidate(rank, "odd", part, partial(_say_odd, kind.some(part), column, own), odd_pattern)


def _say_odd(odd: Alike, column: Column, oddity: Oddity, full: bool) -> CandidateText:
    own = oddity.values
    said = odd.say(full, focus=own[0])
    if oddity.usual:
        values = column.range_of(own) if own[0] in column.sizes else spelled(own[0], 40)
        said.text += note(f"usually {oddity.usual}, not {values}")
    return said


def slowest(kind: Alike, pattern: object, others: Sequence[Alike]) -> Iterator[Candidate]:
    """The slowest line of a kind whose lines are all slow, so that none is an outlier.

    It comes with the line before it that says what was being done, if there is one.
    """
    are_slow = all(is_slow(kind.lines.texts[index]) for index in kind.members[:3])
    if are_slow and (column := next((each for each in kind.template.columns if each.is_measure), None)):
        worst = kind.members[column.values.index(max(column.sizes, key=column.sizes.__getitem__))]
        steps = {index for each in others if len(each.members) == len(kind.members) for index in each.members}
        run = [*[index for index in range(worst - 3, worst) if index in steps][-1:], worst]
        say = partial(_say_run, kind.lines, run, f"the slowest of {len(kind.members):,}")
        yield Candidate(NOTABLE + 0.12, "odd", run, say, (pattern, "slowest"), adjacent=True)


def slowest_leaf(lines: Lines) -> Iterator[Candidate]:
    """The slowest leaf of a tree. A parent's time includes its children's, so only a leaf shows where it went."""
    timed = [
        (max(numbers.seconds_of(*each) for each in found), index)
        for index in lines.leaves
        if (found := _DURATION.findall(lines.texts[index]))
    ]
    if 2 * len(timed) > len(lines.leaves):
        leaf = max(timed)[1]
        run = [leaf, *[index for index in lines.leaves[leaf] if _is_detail(lines.texts[index])][:_DETAIL_LINES]]
        say = partial(_say_run, lines, run, f"the slowest of {len(timed):,} leaves")
        yield Candidate(FAILURE - 0.005, "odd", run, say, adjacent=True)


def _is_detail(text: str) -> bool:
    return len(text) < _DETAIL_CHARS and not text.endswith(":") and not times.time_in(text)


def _say_run(lines: Lines, run: Sequence[int], remark: str, full: bool) -> CandidateText:
    said = causes.say(lines, run, full)
    said.text += note(remark)
    return said


def last_failure(kind: Alike, pattern: object) -> Iterator[Candidate]:
    """The last line of a failure that names too many paths to list. It often names the one that mattered."""
    if any(len(each.counts) > 3 * FEW and "/" in each.values[-1] for each in kind.template.columns):
        last = kind.some(kind.members[-1:])
        yield Candidate(NOTABLE - 0.02, "rare", last.members, last.say, (pattern, "last"))
