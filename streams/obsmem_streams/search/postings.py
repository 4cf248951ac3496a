"""Finds candidates in FTS5 without reading all that matches, which its own ranking would.

A rare term gives all its units. A common one gives its newest, and those that it shares with other terms of the query.
So a search of ten times the data reads about as much.
"""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterable
from typing import Any

from obsmem_processors.search.question import ParsedQuery
from obsmem_processors.search.units import tag_terms
from obsmem_streams.search.database import unpacked
from obsmem_streams.search.index import UNITS_OF_A_KIND, Candidates, Scope

_POSTINGS_PER_CANDIDATE = 4
_NAMED_SESSIONS = 50
"""Up to this many sessions are asked for as terms, which lets FTS5 skip the others."""
TAGGED = "id IN (SELECT rowid FROM terms WHERE terms MATCH :tags)"


def session_term(number: int) -> str:
    return f"0session{number}"


def conditions(db: sqlite3.Connection, scope: Scope) -> tuple[list[str], dict[str, Any]]:
    """The filters as SQL on `units`, and their values. The table `scope` then holds the sessions."""
    filters = scope.filters
    values: dict[str, Any] = {name: getattr(filters, name) for name in ("tool", "thread", "source")}
    found = [f"{name} = :{name}" for name, value in values.items() if value is not None]
    values["tags"] = " AND ".join(f'"{term}"' for term in tag_terms(filters.tags))
    for name, time, relation in (("since", filters.since, ">="), ("until", filters.until, "<=")):
        if time:
            found.append(f"time {relation} :{name}")
            values[name] = time.timestamp()
    if scope.sessions is not None:
        db.execute("CREATE TEMP TABLE IF NOT EXISTS scope (id INTEGER PRIMARY KEY, units INTEGER)")
        db.execute("DELETE FROM scope")
        named = "SELECT id, units FROM sessions WHERE name IN (SELECT value FROM json_each(?))"
        db.execute(f"INSERT INTO scope {named}", (json.dumps(scope.sessions),))
    return found, values


class Postings:
    def __init__(self, db: sqlite3.Connection, question: ParsedQuery, scope: Scope, limit: int) -> None:
        self._db, self._question, self._limit = db, question, limit
        self._is_tenants = scope.sessions is not None and scope.filters.within is not None
        self._most = _POSTINGS_PER_CANDIDATE * limit
        self._required = [_any_of([" ".join(phrase)]) for phrase in question.phrases]
        self._required += [_any_of([term]) for term in tag_terms(scope.filters.tags)]
        self._conditions, self._values = conditions(db, scope)
        table = "sessions" if scope.sessions is None else "scope"
        self._searched = int(db.execute(f"SELECT total(units) FROM {table}").fetchone()[0])
        if scope.filters.source or scope.filters.tags:  # A word that is all over one contract tells little within it.
            chosen = "source = :source" if scope.filters.source else TAGGED
            counting = f"SELECT count(*) FROM units WHERE {chosen} AND +session IN (SELECT id FROM {table})"
            self._searched = db.execute(counting, self._values).fetchone()[0]
        if scope.sessions is not None and len(scope.sessions) > _NAMED_SESSIONS:
            self._conditions.append("session IN (SELECT id FROM scope)")
        elif scope.sessions is not None:
            numbers = [number for (number,) in db.execute("SELECT id FROM scope")]
            self._required.append(_any_of(map(session_term, numbers or [0])))

    def candidates(self) -> Candidates:
        having = {term: set(self._newest(self._most, _any_of([term]))) for term in self._question.terms}
        frequencies = {term: self._frequency(ids) for term, ids in having.items() if ids}
        common = sorted((term for term in frequencies if len(having[term]) == self._most), key=frequencies.__getitem__)
        rare = frequencies.keys() - common
        shared: list[str] = []
        for term in common:
            if rare:
                having[term].update(self._newest(self._most, _any_of([term]), _any_of(rare)))
            if not shared or (ids := self._newest(self._limit, *(_any_of([each]) for each in (*shared, term)))):
                for each in (*shared, term) if shared else ():
                    having[each].update(ids)
                shared.append(term)
        weights: dict[int, float] = {}
        for term, frequency in frequencies.items():
            weight = math.log(1 + self._searched / frequency)
            for number in having[term]:
                weights[number] = weights.get(number, 0) + weight
        best = sorted(sorted(weights, reverse=True), key=weights.__getitem__, reverse=True)
        chosen = self._varied(best[: self._most])
        rows = self._by_id("value", chosen[: self._limit])
        is_complete = len(best) < self._most and len(chosen) <= self._limit
        units = [unpacked(value) for _, value in rows]
        return Candidates(units, is_complete, self._searched, frequencies)

    def _newest(self, count: int, *expressions: str) -> list[int]:
        # CROSS JOIN keeps the planner from starting at `units`.
        join = " CROSS JOIN units ON id = terms.rowid" if self._conditions else ""
        where = " AND ".join(["terms MATCH :match", *self._conditions])
        sql = f"SELECT terms.rowid AS id FROM terms{join} WHERE {where} ORDER BY terms.rowid DESC LIMIT {count}"
        values = self._values | {"match": " AND ".join([*expressions, *self._required])}
        ids: list[int] = json.loads(self._db.execute(f"SELECT json_group_array(id) FROM ({sql})", values).fetchone()[0])
        return ids

    def _frequency(self, ids: set[int]) -> int:
        """How many units have a term. If only the newest were read, it is estimated from how dense those are."""
        if len(ids) < self._most:
            return len(ids)
        if self._is_tenants:  # Ids are shared, so their gaps would tell how much other tenants have written.
            newer = "SELECT count(*) FROM units WHERE session IN (SELECT id FROM scope) AND +id >= ?"
            return round(len(ids) * self._searched / int(self._db.execute(newer, (min(ids),)).fetchone()[0]))
        return min(round(len(ids) * max(ids) / (max(ids) - min(ids) + 1)), max(self._searched, len(ids)))

    def _varied(self, ids: list[int]) -> list[int]:
        likeness = dict(self._by_id("likeness", ids))
        taken: Counter[int] = Counter()
        varied = []
        for number in filter(likeness.__contains__, ids):
            taken[likeness[number]] += 1
            if taken[likeness[number]] <= UNITS_OF_A_KIND:
                varied.append(number)
        return varied

    def _by_id(self, column: str, ids: list[int]) -> list[Any]:
        sql = f"SELECT id, {column} FROM units WHERE id IN (SELECT value FROM json_each(?))"
        return self._db.execute(sql, (json.dumps(ids),)).fetchall()


def _any_of(terms: Iterable[str]) -> str:
    """A term has only letters and digits, and in quotes none is an operator."""
    return "(" + " OR ".join(f'"{term}"' for term in terms) + ")"
