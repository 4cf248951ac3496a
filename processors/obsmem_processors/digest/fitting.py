"""Chooses the pieces that fit a budget, and prints them."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, replace

from obsmem_processors.digest.pieces import ORDINARY, TRIVIAL, Extract, Piece
from obsmem_processors.tokens import clip, count_tokens

MAX_PIECES = 5_000
_FRAME_FROM_TOKENS = 300  # Under this the title would crowd out the content.
_MAX_MISSES = 25
_FILLER_TOKENS = 600


@dataclass(frozen=True, slots=True)
class Ranked:
    best: list[tuple[int, Piece]]
    """Best first, each with its place in the printed order."""
    total: int
    errors: int


def rank(pieces: Iterable[Piece]) -> Ranked:
    """Holds no more than MAX_PIECES at once, however many there are."""
    heap: list[tuple[float, int, Piece]] = []
    total = errors = 0
    for total, piece in enumerate(pieces, 1):
        errors += piece.error
        (heapq.heappush if total <= MAX_PIECES else heapq.heappushpop)(heap, (piece.rank, -total, piece))
    return Ranked([(-place, piece) for _, place, piece in sorted(heap, reverse=True)], total, errors)


def fit(extract: Extract, budget: int, ample: int | None) -> tuple[str, list[Piece]]:
    """The digest's text and its pieces, best first. Detail and filler stop near `ample` tokens, if given."""
    ranked = rank(extract.pieces)
    framed = budget >= _FRAME_FROM_TOKENS
    title = [f"[{extract.title}]"] if framed else []
    longest_footer = _footer(ranked.total, ranked.errors, [piece.line for _, piece in ranked.best], framed)
    page = _Page(spent=sum(map(_cost, title)) + _cost(longest_footer) + 2 * framed)

    if ranked.best and not page.add(*ranked.best[0], budget):
        place, first = ranked.best[0]
        text = clip((first.alone or first.text).strip(), budget - page.spent - 10)
        if not (text and page.add(place, replace(first, text=text + "…", heading="", detail=None), budget)):
            text = clip(first.text.strip(), budget)
            return text, [first] if text else []
    page.fill([item for item in ranked.best[1:] if item[1].rank >= ORDINARY], budget)
    page.elaborate(errors=True, limit=min(budget, 2 * (ample or budget)))
    page.elaborate(errors=False, limit=min(budget, ample or budget))
    filler = [item for item in ranked.best[1:] if (TRIVIAL if ample else 0) <= item[1].rank < ORDINARY]
    page.fill(filler, min(budget, ample, page.spent + _FILLER_TOKENS) if ample else budget)

    kept = list(page.pieces.values())
    lines = title + page.lines()
    if len(kept) < ranked.total:
        following = [piece.line for place, piece in ranked.best if place not in page.pieces]
        errors = ranked.errors - sum(piece.error for piece in kept)
        lines.append(_footer(ranked.total - len(kept), errors, following, framed))
    return "\n".join(lines), kept


class _Page:
    def __init__(self, spent: int) -> None:
        self.spent = spent
        self.pieces: dict[int, Piece] = {}
        self._printed: dict[int, tuple[str, int]] = {}
        self._headings: set[str] = set()

    def add(self, place: int, piece: Piece, limit: int) -> bool:
        line = _print(piece, piece.text)
        cost = _cost(line)
        heading_cost = _cost(piece.heading) if piece.heading and piece.heading not in self._headings else 0
        if self.spent + cost + heading_cost > limit:
            return False
        self.spent += cost + heading_cost
        self._headings.add(piece.heading)
        self.pieces[place], self._printed[place] = piece, (line, cost)
        return True

    def fill(self, ranked: list[tuple[int, Piece]], limit: int) -> None:
        misses = 0
        for place, piece in ranked:
            misses += not self.add(place, piece, limit)
            if misses > _MAX_MISSES:
                return

    def elaborate(self, *, errors: bool, limit: int) -> None:
        """Swaps pieces for their fuller forms; the commonest first, as those stand for the most."""
        chosen = [(place, piece) for place, piece in self.pieces.items() if piece.error == errors]
        misses = 0
        for place, piece in chosen if errors else sorted(chosen, key=lambda item: -item[1].count):
            if self.spent >= limit or misses > _MAX_MISSES // 5:
                return
            if piece.detail:
                line = _print(piece, piece.detail())
                cost = _cost(line)
                if (spent := self.spent + cost - self._printed[place][1]) <= limit:
                    self.spent, self._printed[place] = spent, (line, cost)
                else:
                    misses += 1

    def lines(self) -> list[str]:
        lines, unprinted = [], self._headings - {""}
        for place in sorted(self.pieces):
            if (heading := self.pieces[place].heading) in unprinted:
                unprinted.remove(heading)
                lines.append(heading)
            lines.append(self._printed[place][0])
        return lines


def _print(piece: Piece, text: str) -> str:
    return f"L{piece.line} ×{piece.count} {text}" if piece.count > 1 else f"L{piece.line} {text}"


def _cost(line: str) -> int:
    return count_tokens(line + "\n")


def _footer(left_out: int, errors: int, following: list[int], framed: bool) -> str:
    if not framed:
        return f"[+{left_out} more]"
    of_errors = f", {errors:,} of them errors" if errors else ""
    places = ", ".join(f"L{line}" for line in dict.fromkeys(following[:3]))
    return f"[left out: {left_out:,} more{of_errors}{places and '; next at ' + places}]"
