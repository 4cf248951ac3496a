"""Puts the candidates from all parts of an output into one ranking."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from obsmem_processors.digest.contrast import MOST_CANDIDATES, Contrasted, contrast
from obsmem_processors.digest.contrast.candidates import NOTABLE, Candidate, CandidateText
from obsmem_processors.digest.records import Lines, RecordPlace, Records, Rows
from obsmem_processors.digest.text import storable
from obsmem_schemas.findings import Finding

_HELD_RECORDS = 100_000
"""Past this many, the words for earlier runs are made at once, so that their records can go."""
_SETTLED = 300


@dataclass(eq=False)
class Run:
    """What is needed to count a run's records, without the records."""

    number: int
    noun: str
    total: int
    sizes: Mapping[int, int] | None
    """None if each candidate is one record, and its members are lines."""
    failing: frozenset[int]

    def left_out(self, shown: "list[RankedCandidate]") -> int:
        if self.sizes is None:
            return self.total - len(shown)
        covered = set[int]().union(*(each.members for each in shown))
        return self.total - len(covered) - sum(self.sizes[index] - 1 for index in covered & self.sizes.keys())

    def failures_left_out(self, shown: "list[RankedCandidate]") -> int:
        return len(self.failing.difference(*(each.members for each in shown if each.reason in ("failure", "cause"))))


class RankedCandidate:
    def __init__(self, run: Run, records: Records, candidate: Candidate) -> None:
        self.run = run
        self.rank, self.reason, self.members = candidate.rank, candidate.reason, candidate.members
        self.count, self.pattern = candidate.count, candidate.pattern
        self.is_bare = isinstance(records, Lines) and not records.owners
        """It has no owner and no fields, which is known without its words."""
        self.is_error = candidate.reason == "failure" and not candidate.is_warning
        self.is_full = candidate.reason == "change" and candidate.rank >= NOTABLE
        """A change means little without its time."""
        self._source: tuple[Records, Candidate] | None = records, candidate
        self._said: dict[bool, CandidateText] = {}

    @property
    def said(self) -> CandidateText:
        if self.is_full not in self._said:
            assert self._source
            self._said[self.is_full] = _storable(self._source[1].say(self.is_full))
        return self._said[self.is_full]

    @cached_property
    def place(self) -> RecordPlace:
        assert self._source
        records, candidate = self._source
        if candidate.part and isinstance(records, Rows) and records.place_of_part:
            return records.place_of_part(candidate.part)
        first = records.place(self.members[0])
        if not candidate.adjacent or len(self.members) == 1:
            return first
        last = records.place(self.members[-1])
        if first.within and last.within:
            return first._replace(within=first.within._replace(last_line=last.within.last_line or last.within.line))
        return first._replace(last_line=last.last_line or last.line)

    @property
    def order(self) -> tuple[int, int, int, int]:
        return self.place.line, self.run.number, self.members[0], -self.count

    @property
    def label(self) -> str:
        """Its line or JSON path, as `recall` takes it."""
        place = self.place
        if place.within:
            return storable(f"{place.path} L{place.within.line}")
        return storable(place.path) if place.shares_line and place.path else f"L{place.line}"

    def line(self, *, owned: bool) -> str:
        times = f" ×{self.count}" if self.count > 1 else ""
        said = self.said
        text = Finding.state(said.text, said.owner, self.count) if owned else said.text
        return f"{self.label}{times} {text}"

    def settle(self) -> None:
        """Writes its brief and its full text now, so that its records can be freed."""
        if self._source:
            self._said = {full: _storable(self._source[1].say(full)) for full in (True, False)}
            self.place, self._source = self.place, None


def _storable(said: CandidateText) -> CandidateText:
    """JSON can spell half a surrogate pair, which no record can hold."""
    if said.text.isascii() and said.owner.isascii() and not said.fields:
        return said
    fields = {storable(name): storable(value) for name, value in said.fields.items()}
    return CandidateText(storable(said.text), storable(said.owner), said.period, fields)


class Ranking:
    def __init__(self, runs: Iterable[Records]) -> None:
        self.runs: list[Run] = []
        self.best: list[RankedCandidate] = []
        """Best first."""
        held = 0
        for records in runs:
            if held > _HELD_RECORDS:
                self.best, held = self._top(_SETTLED), 0
                for each in self.best:
                    each.settle()
            held += self._add(contrast(records))
        self.best = self._top(MOST_CANDIDATES)

    def _add(self, contrasted: Contrasted) -> int:
        records, candidates, total, failing = contrasted
        sizes = records.sizes if isinstance(records, Lines) else {} if isinstance(records, Rows) else None
        self.runs.append(run := Run(len(self.runs), records.noun, total, sizes, failing))
        self.best += (RankedCandidate(run, records, each) for each in candidates)
        return total

    def _top(self, count: int) -> list[RankedCandidate]:
        return nlargest(count, self.best, key=lambda each: each.rank)
