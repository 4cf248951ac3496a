"""Fills a token budget with hits, best first and without near-duplicates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime

from obsmem_processors.search import wording
from obsmem_processors.search.ranking import Scored
from obsmem_processors.search.terms import terms_of
from obsmem_processors.search.units import Unit
from obsmem_processors.tokens import clip, count_tokens
from obsmem_schemas.search import Excerpt, Hit, SearchResults

_WEAK = 0.12
"""A hit with less than this share of the best score is only counted."""
_MISFITS = 5
_ENDINGS_OF_A_KIND = 3
_CONTAINED = 0.85
_COMPARED = 50
_INDENT_TOKENS = 3
_COUNT_TOKENS = 22  # For the line that counts the rest.


def results(
    ranked: Sequence[Scored],
    describe: Callable[[Unit], Hit],
    max_tokens: int,
    *,
    now: datetime,
    is_complete: bool,
    warnings: Sequence[str] = (),
    is_listing: bool = False,
) -> SearchResults:
    """`describe` adds what became of a unit. It is called only for those that may be shown."""
    page = _Page(max_tokens - _COUNT_TOKENS - count_tokens(wording.render({}, warnings)), now)
    likenesses = [unit.key if is_listing else unit.likeness() for _, unit in ranked]
    sessions: dict[int, dict[str, None]] = defaultdict(dict)
    for likeness, (_, unit) in zip(likenesses, ranked, strict=True):
        sessions[likeness][unit.session] = None
    shown: Counter[int] = Counter()
    looked_at: Counter[int] = Counter()
    left_out: set[int] = set()
    weak: set[int] = set()
    misfits = 0
    for likeness, (score, unit) in zip(likenesses, ranked, strict=True):
        if page.repeats(unit) and not is_listing:
            continue
        if score < _WEAK * ranked[0].score:
            weak.add(likeness)
            continue
        if misfits >= (1 if is_listing else _MISFITS):
            left_out.add(likeness)
            continue
        looked_at[likeness] += 1
        if shown[likeness] >= _ENDINGS_OF_A_KIND or looked_at[likeness] > 2 * _ENDINGS_OF_A_KIND:
            continue
        hit = describe(unit)
        # The same alert again is worth showing if it tells how that earlier time ended.
        if shown[likeness] and not page.is_new(hit.ending):
            continue
        others = () if shown[likeness] else tuple(name for name in sessions[likeness] if name != unit.session)
        if page.add(hit.model_copy(update={"score": score, "also_in": others})):
            shown[likeness] += 1
        else:
            left_out.add(likeness)
            misfits += 1
    more = len((left_out | weak) - shown.keys())
    notes = [*warnings]
    if more:
        notes.insert(0, wording.more_note(more, is_complete, lacks_room=bool(left_out - shown.keys())))
    elif not is_complete:
        notes.insert(0, "There may be more hits. Narrow the search.")
    text = clip(wording.render(page.layout, notes), max_tokens)
    return SearchResults(text=text, hits=tuple(page.hits), more=more, more_is_exact=is_complete, warnings=(*warnings,))


class _Page:
    def __init__(self, tokens: int, now: datetime) -> None:
        self.layout: wording.HitLayout = {}
        self.hits: list[Hit] = []
        self._tokens = tokens
        self._now = now
        self._endings: set[str] = set()
        self._told: set[tuple[str, int]] = set()
        """The sessions and entries of the endings that are shown."""
        self._said: dict[tuple[str, int], list[tuple[bool, set[str]]]] = defaultdict(list)

    def is_new(self, ending: Sequence[Excerpt]) -> bool:
        """An episode's ending is shown once, and not at all if another's had the same words."""
        is_told = any((each.session, each.span.entry) in self._told for each in ending)
        return not is_told and any(each.text not in self._endings for each in ending)

    def repeats(self, unit: Unit) -> bool:
        """Whether its words are shown already from the same entry: an observation's are often an original's."""
        said = self._said.get((unit.session, unit.span.entry))
        if not said:
            return False
        terms = set(terms_of(unit.text).parts)
        return any(
            len(terms & other) >= len(terms) * (_CONTAINED if is_observed or unit.observation else 1)
            for is_observed, other in said[:_COMPARED]
        )

    def add(self, hit: Hit) -> bool:
        """The best hit is shortened if it does not fit. Any other is left out."""
        is_new = self.is_new(hit.ending)
        cost = self._cost(hit, with_ending=is_new)
        if cost > self._tokens and not self.hits:
            hit, is_new = hit.model_copy(update={"ending": (), "also_in": ()}), False
            if (over := self._cost(hit, with_ending=False) - self._tokens) > 0:
                if not (start := clip(hit.text, count_tokens(hit.text) - over - 3)):
                    return False
                hit = hit.model_copy(update={"text": f"{start}…"})
            cost = self._cost(hit, with_ending=False)
        if cost > self._tokens:
            return False
        self._tokens -= cost
        own = self.layout.setdefault(wording.heading(hit), {}).setdefault(wording.head(hit), [])
        own += wording.lines(hit, self._now, with_ending=is_new)
        self.hits.append(hit)
        self._endings.update(each.text for each in hit.ending)
        self._told.update((each.session, each.span.entry) for each in hit.ending if is_new)
        for each in (hit, *hit.ending):
            self._said[each.session, each.span.entry].append((each.kind == "observation", {*terms_of(each.text).parts}))
        return True

    def _cost(self, hit: Hit, *, with_ending: bool) -> int:
        day, entry = wording.heading(hit), wording.head(hit)
        entries = self.layout.get(day, {})
        old, new = entries.get(entry, []), [*wording.lines(hit, self._now, with_ending=with_ending)]
        if old:
            return sum(count_tokens(f"  {line}\n") for line in new) + _INDENT_TOKENS * (len(old) == 1)
        rows = wording.entry_rows(entry, new, next(reversed(entries), None))
        return count_tokens(f"{rows}\n" if entries else f"{day}\n{rows}\n")
