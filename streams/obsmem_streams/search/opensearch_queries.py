"""How units are stored in OpenSearch, and asked for. Users' words reach it only as terms, never as a query string."""

import math
from typing import Any

from obsmem_processors.search.question import ParsedQuery
from obsmem_processors.search.units import Unit, tag_terms
from obsmem_streams.search.index import Scope

QueryClause = dict[str, Any]

_NAMES_AT_ONCE = 50_000  # OpenSearch refuses a list of more than 65,536.

MAPPINGS = {
    "dynamic": False,  # The fields `value`, `model` and `vector` are stored and no more.
    "properties": {
        "terms": {"type": "text", "analyzer": "whitespace"},
        **{name: {"type": "keyword"} for name in ("session", "part", "tool", "thread", "source")},
        "entry": {"type": "long"},
        "likeness": {"type": "long"},
        "time": {"type": "double"},
    },
}


def document(unit: Unit) -> dict[str, Any]:
    return {
        "terms": unit.indexed_terms() or None,
        **{name: getattr(unit, name) for name in ("session", "tool", "thread", "source")},
        "part": unit.part.name.lower(),
        "entry": unit.span.entry,
        "likeness": unit.likeness(),
        "time": unit.time.timestamp(),
        "value": unit.model_dump_json(exclude_defaults=True),
    }


def only(**values: str | None) -> list[QueryClause]:
    return [{"term": {name: value}} for name, value in values.items() if value is not None]


def filters(scope: Scope) -> list[QueryClause]:
    query = scope.filters
    clauses = only(tool=query.tool, thread=query.thread, source=query.source)
    clauses += [{"term": {"terms": term}} for term in tag_terms(query.tags)]
    if bounds := {name: time.timestamp() for name, time in (("gte", query.since), ("lte", query.until)) if time}:
        clauses.append({"range": {"time": bounds}})
    if (names := scope.sessions) is not None:
        lists = [names[start : start + _NAMES_AT_ONCE] for start in range(0, len(names) or 1, _NAMES_AT_ONCE)]
        clauses.append({"bool": {"should": [{"terms": {"session": each}} for each in lists]}})
    return clauses


def any_term(question: ParsedQuery) -> QueryClause:
    return {"bool": {"should": [{"term": {"terms": term}} for term in question.terms]}}


def weighed_terms(frequencies: dict[str, int], searched: int) -> QueryClause:
    """Any of the terms, scored by how few of the searched units have each."""
    weights = {term: math.log(1 + searched / max(count, 1)) for term, count in frequencies.items()}
    scored = [{"filter": {"term": {"terms": term}}, "boost": weight} for term, weight in weights.items()]
    return {"bool": {"should": [{"constant_score": each} for each in scored]}}


def required(question: ParsedQuery) -> list[QueryClause]:
    return [{"match_phrase": {"terms": " ".join(phrase)}} for phrase in question.phrases]
