"""Chooses the candidates that fit a budget, and prints them with a true count of what is left out."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from obsmem_processors.digest.choices import RankedCandidate, Ranking
from obsmem_processors.digest.contrast.candidates import NOTABLE, ORDINARY, TRIVIAL
from obsmem_processors.digest.drafts import DraftFinding
from obsmem_processors.phrases import counted
from obsmem_processors.tokens import clip, count_tokens
from obsmem_schemas.findings import Finding

MOST_FINDINGS = 100
_FRAME_FROM_TOKENS = 200  # Under this the title would crowd out the content.
_MOST_MISSES = 12
_FILLER_TOKENS = 400
_ROUTINE_IN_FULL = 15
_FOOTER_TOKENS, _SHORT_FOOTER_TOKENS = 24, 8


def fit_digest(title: str, ranking: Ranking, budget: int, ample: int | None) -> tuple[str, int, list[Finding]]:
    """The digest, its tokens and its best findings. Detail and filler stop near `ample` tokens, if given."""
    framed = budget >= _FRAME_FROM_TOKENS
    head = [f"[{title}]"] if framed else []
    room = budget - sum(map(count_tokens, head)) - (_FOOTER_TOKENS if framed else _SHORT_FOOTER_TOKENS)
    page = _Page()
    page.fill([each for each in ranking.best if each.rank >= ORDINARY], room)
    page.elaborate(NOTABLE, min(room, 2 * (ample or room)))
    page.elaborate(0, min(room, ample or room), _ROUTINE_IN_FULL if ample else None)
    filler = [each for each in ranking.best if (TRIVIAL if ample else 0) <= each.rank < ORDINARY]
    page.fill(filler, min(room, ample, page.spent + _FILLER_TOKENS) if ample else room)
    while page.chosen:
        kept = sorted(page.chosen, key=lambda each: -each.rank)
        text = "\n".join([*head, *_lines(kept), *_footer(ranking, kept, framed)])
        if (tokens := count_tokens(text)) <= budget:
            return text, tokens, [DraftFinding(each).finding() for each in kept[:MOST_FINDINGS]]
        page.drop(kept, tokens - budget)
    return _start_of_the_best(title, ranking, budget)


def _start_of_the_best(title: str, ranking: Ranking, budget: int) -> tuple[str, int, list[Finding]]:
    """For a budget that no whole finding fits. A count is left out, since a cut could make it false."""
    if not ranking.best:
        text = clip(f"[{title}]", budget)
        return text, count_tokens(text), []
    best = ranking.best[0]
    text = clip(f"{best.label} {best.said.text}", budget - 2)
    text += "…" * bool(text)
    return text, count_tokens(text), [DraftFinding(best).finding()]


class _Page:
    def __init__(self) -> None:
        self.spent = 0
        self.chosen: dict[RankedCandidate, int] = {}
        self._owners: set[str] = set()

    def fill(self, choices: Sequence[RankedCandidate], limit: int) -> None:
        misses = 0
        for choice in choices:
            if misses > _MOST_MISSES or self.spent >= limit:
                return
            cost = count_tokens(choice.line(owned=choice.said.owner not in self._owners)) + 1
            if self.spent + cost > limit:
                misses += 1
                continue
            self.spent += cost
            self.chosen[choice] = cost
            self._owners.add(choice.said.owner)

    def elaborate(self, least_rank: float, limit: int, most: int | None = None) -> None:
        """Swaps findings for their full forms: the best first, and of routine ones those that stand for the most."""
        brief = [each for each in self.chosen if each.rank >= least_rank and not each.is_full]
        misses = 0
        for choice in brief if least_rank else sorted(brief, key=lambda each: -each.count)[:most]:
            if misses > _MOST_MISSES // 3 or self.spent >= limit:
                return
            before = choice.said.text
            choice.is_full = True
            more = count_tokens(choice.said.text) - count_tokens(before) if choice.said.text != before else 0
            if self.spent + more > limit:
                choice.is_full, misses = False, misses + 1
            else:
                self.spent += more
                self.chosen[choice] += more

    def drop(self, best_first: list[RankedCandidate], tokens: int) -> None:
        while tokens > 0 and best_first:
            tokens -= self.chosen.pop(best_first.pop())


def _lines(kept: list[RankedCandidate]) -> list[str]:
    """In the source's order. Neighbours with one owner stand indented under its name."""
    lines = []
    for owner, group in groupby(sorted(kept, key=lambda each: each.order), key=lambda each: each.said.owner):
        run = list(group)
        if owner and len(run) > 1:
            lines += [f"{owner}:", *(f" {each.line(owned=False)}" for each in run)]
        else:
            lines += [each.line(owned=True) for each in run]
    return lines


def _footer(ranking: Ranking, kept: list[RankedCandidate], framed: bool) -> list[str]:
    left: Counter[str] = Counter()
    failures = 0
    for run in ranking.runs:
        own = [each for each in kept if each.run is run]
        left[run.noun] += run.left_out(own)
        failures += run.failures_left_out(own)
    told = [counted(count, noun.removesuffix("s"), noun) for noun, count in left.items() if count]
    if failures:
        told.append(counted(failures, "failure"))
    if not told:
        return []
    chosen = set(kept)
    following = [each.label for each in [each for each in ranking.best if each not in chosen][: 2 * framed]]
    return [f"[left out: {', '.join(told)}{'; next at ' * bool(following)}{', '.join(dict.fromkeys(following))}]"]
