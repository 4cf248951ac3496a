"""Ranks the records of any reader by how they differ from their peers.

Failures come first, then their causes, odd records and changes in time, then rare kinds, then what is usual.
"""

from collections.abc import Iterator
from functools import partial
from heapq import nlargest
from typing import NamedTuple

from obsmem_processors.digest.contrast import lines, rows
from obsmem_processors.digest.contrast.candidates import FAILURE, NOTABLE, ORDINARY, Candidate, CandidateText
from obsmem_processors.digest.records import Lines, Outline, Prose, Records, Rows
from obsmem_processors.digest.severity import Severity, judge
from obsmem_processors.prose import ranked_sentences

MOST_CANDIDATES = 2_000
_ALARMING_WORTH = 0.9


class Contrasted(NamedTuple):
    records: Records
    candidates: list[Candidate]
    """The best, in any order."""
    total: int
    """How many of `records.noun` there are."""
    failing: frozenset[int]


def contrast(records: Records) -> Contrasted:
    match records:
        case Lines():
            found = lines.contrast(records)
            total = sum(map(bool, records.texts)) + sum(size - 1 for size in records.sizes.values())
        case Rows():
            found, total = rows.contrast(records), len(records.rows)
        case Outline() | Prose():
            # These are streamed, and each is numbered by its line.
            counted = enumerate(_headings(records) if isinstance(records, Outline) else _sentences(records), 1)
            total, found = 0, []
            for total, each in counted:
                found.append(each)
                if total % (4 * MOST_CANDIDATES) == 0:
                    found = _best(found)
    failing = frozenset(index for each in found if each.reason == "failure" for index in each.members[: each.count])
    return Contrasted(records, _best(found), total, failing)


def _best(found: list[Candidate]) -> list[Candidate]:
    return found if len(found) <= MOST_CANDIDATES else nlargest(MOST_CANDIDATES, found, key=lambda each: each.rank)


def _headings(outline: Outline) -> Iterator[Candidate]:
    for line, text, depth in outline.headings:
        rank = NOTABLE + 0.04 - 0.07 * depth if depth < 4 else 0.8 / depth
        yield Candidate(rank, "usual", [line], partial(_verbatim, text), text)


def _sentences(prose: Prose) -> Iterator[Candidate]:
    for each in ranked_sentences(prose.paragraphs):
        say, lines = partial(_verbatim, each.text), range(each.line, each.last_line + 1)
        if each.worth >= _ALARMING_WORTH and judge(each.text) >= Severity.ERROR:
            yield Candidate(FAILURE + 0.1, "failure", lines, say, each.text, adjacent=True)
        else:
            # Furniture, such as a page's menu, is filler.
            rank = ORDINARY + (FAILURE - ORDINARY - 0.01) * each.worth if each.worth > 0.1 else 2 * each.worth
            yield Candidate(rank, "rare", lines, say, each.text, adjacent=True)


def _verbatim(text: str, full: bool) -> CandidateText:
    return CandidateText(text)
