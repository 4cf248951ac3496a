"""Ranks the candidates that an index gives, so that every index ranks alike.

The base is BM25. A unit then gains from the company that it keeps: an answer rarely repeats its question's words, and
the line that names a fault's cause rarely has the words of its symptom.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from obsmem_processors.episodes import EPISODE_GAP
from obsmem_processors.search.english import MONTHS
from obsmem_processors.search.question import ParsedQuery
from obsmem_processors.search.terms import terms_of
from obsmem_processors.search.units import Unit, place_key

_SATURATION, _LENGTH_EFFECT, _USUAL_TERMS = 0.9, 0.3, 30
"""BM25's k1, b and mean length."""
_SETTING = 0.5
"""What a term is worth in a unit's heading, tool, arguments or source, and not in its text."""
_PAIR = 0.25
_STRESS = 2
_FROM_NEIGHBOURS = {-2: 0.27, -1: 0.45, 1: 0.3, 2: 0.18}
"""The share of its score that a turn lends, by where it stands. A passage lends `_OF_PASSAGES` of that."""
_OF_PASSAGES = 0.5
_LEADERS = 40
"""The neighbours of this many candidates are fetched."""
_FROM_ENTRY, _FROM_SESSION = 0.3, 0.3
_OBSERVATION = 0.8
_SPEAKER, _DATE = 0.4, 0.5
"""The gain if the query names who said it, or when."""
_LABEL = re.compile(r"(\w+(?: \w+)?): ")


class Scored(NamedTuple):
    score: float
    unit: Unit


class Ranker:
    def __init__(self, question: ParsedQuery, units: int, frequencies: Mapping[str, int]) -> None:
        """`frequencies` says how many of the `units` that were searched have each term."""
        self._question = question
        self._weights = {
            term: math.log(1 + (max(units, count) - count + 0.5) / (count + 0.5))
            * (_STRESS if term in question.stressed else 1)
            for term, count in frequencies.items()
            if count
        }
        known = self._weights.keys()
        self._pairs = {pair: self._weight({*pair}) for pair in question.pairs if known >= {*pair}}
        self._matches: dict[int, dict[str, float]] = {}
        self._scores: dict[int, float] = {}

    def neighbour_keys(self, candidates: Sequence[Unit]) -> set[int]:
        """The keys of the units next to the best candidates. The caller fetches them, and passes them to `rank` too."""
        if self._question.phrases:
            return set()
        leaders = sorted((unit for unit in candidates if unit.place), key=self._own, reverse=True)[:_LEADERS]
        keys = {
            place_key(unit.session, unit.place + step) for unit in leaders if unit.place for step in _FROM_NEIGHBOURS
        }
        return keys - {unit.key for unit in candidates}

    def rank(self, units: Sequence[Unit]) -> list[Scored]:
        """Best first, and of equals the newest."""
        placed = {(unit.session, unit.place): unit for unit in units if unit.place}
        sessions = self._covered((unit.session, unit) for unit in units)
        by_session = {name: self._weight(terms) for name, terms in sessions.items()}
        originals = self._covered(((unit.session, unit.span.entry), unit) for unit in units if not unit.observation)
        most_company = max(by_session.values(), default=0)
        scored = []
        for unit in units:
            if unit.is_quote and self._is_found_in(originals, unit):
                continue
            score = self._own(unit)
            if unit.place:
                for step, share in _FROM_NEIGHBOURS.items():
                    score += share * self._lent(placed.get((unit.session, unit.place + step)), unit)
                score *= 1 + _SPEAKER * self._is_by_someone_named(unit)
            elif unit.kind == "line":
                score += _FROM_ENTRY * self._weight(originals[unit.session, unit.span.entry])
                score *= 0.6 + 0.8 * unit.rank
            elif unit.kind == "observation":
                score *= _OBSERVATION
            if score:
                company = by_session[unit.session] / most_company
                scored.append(Scored(score * (1 + _FROM_SESSION * company) * self._timeliness(unit), unit))
        return sorted(scored, key=lambda each: (each.score, each.unit.time, each.unit.span.entry), reverse=True)

    def _own(self, unit: Unit) -> float:
        if unit.key not in self._scores:
            parts, wholes = terms_of(unit.text)
            weights = self._weights
            damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(parts) / _USUAL_TERMS)
            counts = Counter(filter(weights.__contains__, parts + wholes))
            matches = {term: _SETTING * weights[term] for term in _setting_terms(unit.setting) & weights.keys()}
            matches |= {term: weights[term] * n * (_SATURATION + 1) / (n + damping) for term, n in counts.items()}
            together = sum(self._pairs[pair] for pair in self._pairs.keys() & pairwise(parts)) if len(counts) > 1 else 0
            self._matches[unit.key], self._scores[unit.key] = matches, sum(matches.values()) + _PAIR * together
        return self._scores[unit.key]

    def _lent(self, neighbour: Unit | None, unit: Unit) -> float:
        if neighbour is None or neighbour.thread != unit.thread or abs(neighbour.time - unit.time) > EPISODE_GAP:
            return 0
        if neighbour.span.entry == unit.span.entry:
            return _OF_PASSAGES * self._own(neighbour)
        return self._own(neighbour) if {unit.role, neighbour.role} <= {"user", "assistant"} else 0

    def _covered(self, members: Iterable[tuple[object, Unit]]) -> dict[object, set[str]]:
        """For each group, the terms of the query that any of its units has."""
        terms: dict[object, set[str]] = defaultdict(set)
        for group, unit in members:
            self._own(unit)
            terms[group].update(self._matches[unit.key])
        return terms

    def _weight(self, terms: set[str]) -> float:
        return math.fsum(map(self._weights.__getitem__, terms))

    def _is_found_in(self, originals: dict[object, set[str]], quote: Unit) -> bool:
        """Whether the originals that it quotes are candidates themselves, as they are unless they have expired."""
        self._own(quote)
        sources = quote.observation.sources if quote.observation else ()
        found = set().union(*(originals.get((quote.session, entry), ()) for entry in sources))
        return 2 * self._weight(found & self._matches[quote.key].keys()) >= self._weight({*self._matches[quote.key]})

    def _is_by_someone_named(self, unit: Unit) -> bool:
        """A transcript names who speaks in `source`, or before a colon."""
        label = _LABEL.match(unit.text)
        speaker = terms_of(unit.source or (label[1] if label else "")).parts
        return unit.role != "tool" and not self._weights.keys().isdisjoint(speaker)

    def _timeliness(self, unit: Unit) -> float:
        """A query that names a month, or a day of it, favours what was said then."""
        month, day = _month_term(unit.time.month), str(unit.time.day)
        if month not in self._question.terms:
            return 1
        return 1 + _DATE * (1 + (not self._question.pairs.isdisjoint({(month, day), (day, month)})))


@lru_cache(maxsize=1_000)
def _setting_terms(setting: str) -> frozenset[str]:
    parts, wholes = terms_of(setting)
    return frozenset(parts + wholes)


@lru_cache(maxsize=12)
def _month_term(month: int) -> str:
    return terms_of(MONTHS.split()[month - 1]).parts[0]
