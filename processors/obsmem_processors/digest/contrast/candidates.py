"""A candidate is a possible finding, with a rank. Its text is written only if the digest may have room for it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from obsmem_processors.digest.records import FieldName
from obsmem_processors.digest.times import TimeRange
from obsmem_schemas.findings import Reason

# The floor of each band of ranks. What is under ORDINARY is filler, shown only while the digest is short.
FAILURE = 0.7
NOTABLE = 0.5
ORDINARY = 0.3
TRIVIAL = 0.06
"""What is under this is shown only to fill a budget that the caller set."""


@dataclass(slots=True)
class CandidateText:
    """A candidate's words."""

    text: str
    owner: str = ""
    period: TimeRange | None = None
    fields: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Candidate:
    rank: float
    reason: Reason
    members: Sequence[int]
    """The records that it stands for, in order."""
    say: Callable[[bool], CandidateText]
    """In full or in brief. Both are true."""
    pattern: Hashable = None
    """Equal for records of the same kind in any output."""
    adjacent: bool = False
    """The members are lines that follow each other, and not repeats."""
    series: int = 0
    """How many series the members are the points of."""
    part: FieldName = ()
    """The part of a lone record that it tells of."""
    is_warning: bool = False
    """Worded like a failure, though its program logged it as a warning."""

    @property
    def count(self) -> int:
        return 1 if self.adjacent else self.series or len(self.members)


def odd_rank(strength: float) -> float:
    """The rank of an odd record. The oddest ranks just under a failure."""
    return ORDINARY + (FAILURE - ORDINARY - 0.01) * strength


def note(*words: str) -> str:
    """Puts the digest's own remark in square brackets, to tell it from the source's words."""
    text = " ".join(filter(None, words)).replace("[", "(").replace("]", ")")
    return text and f"  [{text}]"


def fade(candidates: Sequence[Candidate], *, after: int, step: float, floor: float) -> None:
    """Lowers the rank of all but the `after` best, each by a further `step`. What is common does not stand out."""
    for place, candidate in enumerate(sorted(candidates, key=lambda each: -each.rank)[after:], 1):
        candidate.rank = max(candidate.rank - step * place, min(floor, candidate.rank))
