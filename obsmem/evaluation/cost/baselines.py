"""What agents do without obsmem. These need only the size of each message."""

from collections import deque

from obsmem.evaluation.cost.billing import Piece, Prompt, tokens_of
from obsmem.evaluation.cost.terms import Assumptions
from obsmem_schemas.entries import Entry

_SUMMARY_REQUEST = Piece("summarise", 100)
_SUMMARY_TOKENS = 4_000
_SUMMARY_RATIO = 10


class FullHistory:
    """Every message until the window is full. From then on the oldest go, no more than must."""

    def __init__(self, terms: Assumptions) -> None:
        self._terms = terms
        self._system: list[Piece] = []
        self._recalled: list[Piece] = []
        """What stands for the messages that are gone."""
        self._old: deque[Piece] = deque()
        self._new: list[Piece] = []
        """The messages that no prompt has held yet."""

    def add(self, entry: Entry) -> None:
        if entry.role == "system":
            self._system = [Piece(entry.content, entry.raw_tokens)]
            return
        most = self._terms.cut_tokens if entry.role == "tool" else None
        self._new.append(Piece(entry.seq, min(entry.raw_tokens, most or entry.raw_tokens)))

    def prompt(self) -> Prompt:
        excess = self._excess()
        while excess > 0 and self._old:
            excess -= self._old.popleft().tokens
        for pieces in (self._new, self._recalled):
            excess = _cut_largest(pieces, excess)
        self._old += self._new
        self._new = []
        return self._seen()

    def _seen(self) -> Prompt:
        pieces = [*self._system, *self._recalled, *self._old]
        return Prompt(pieces, (len(self._system), len(pieces)))

    def _excess(self) -> int:
        return sum(map(tokens_of, (self._system, self._recalled, self._old, self._new))) - self._terms.prompt_tokens


class Compaction(FullHistory):
    """When the window is full, the agent's model replaces all that it has seen by a summary."""

    def compact(self) -> tuple[Prompt, int] | None:
        """The request for a summary and the tokens of its reply, if one is needed before the next call."""
        if not self._old or self._excess() <= 0:
            return None
        seen = self._seen()
        summary_tokens = min(tokens_of(self._old) // _SUMMARY_RATIO + tokens_of(self._recalled), _SUMMARY_TOKENS)
        summary_tokens = min(summary_tokens, self._terms.window_tokens // _SUMMARY_RATIO)
        self._recalled = [Piece(("summary", self._old[-1].key), summary_tokens)]
        self._old.clear()
        return Prompt([*seen.pieces, _SUMMARY_REQUEST], seen.marks), summary_tokens


class Retrieval(FullHistory):
    """Each of the user's turns starts afresh, with passages retrieved from all that came before."""

    _earlier_tokens = 0

    def add(self, entry: Entry) -> None:
        if entry.role == "user" and self._old:
            # What arrived since the agent last spoke belongs to the new turn.
            self._earlier_tokens += tokens_of(self._old)
            self._recalled = [Piece(("passages", entry.seq), min(self._earlier_tokens, self._terms.retrieval_tokens))]
            self._old.clear()
        super().add(entry)


def _cut_largest(pieces: list[Piece], excess: int) -> int:
    """Returns the excess that is left."""
    for index in sorted(range(len(pieces)), key=lambda index: -pieces[index].tokens) if excess > 0 else ():
        cut = min(excess, pieces[index].tokens)
        pieces[index] = pieces[index]._replace(tokens=pieces[index].tokens - cut)
        excess -= cut
    return excess
