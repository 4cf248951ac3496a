"""Parses a query into terms and quoted phrases. No search engine's own syntax gets through."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from obsmem_processors.search.english import FUNCTION_WORDS
from obsmem_processors.search.terms import is_unspaced, names_in, terms_of

MOST_TERMS = 64
_SENTENCE_WORDS = 6
"""With so many other words, the query is a sentence that quotes a term, and does not demand it."""
_ID_CHARS = range(5, 80)
_PHRASE = re.compile(r'(?<![\w:=\\])["“„«「]([^"“”«»「」]+)["“”»」](?!:)')


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    terms: tuple[str, ...]
    """A hit has at least one."""
    phrases: tuple[tuple[str, ...], ...] = ()
    """A hit has them all."""
    pairs: frozenset[tuple[str, str]] = frozenset()
    """Terms that follow each other in the query, and count for more where they do so in a hit."""
    is_cut: bool = False
    ids: tuple[str, ...] = ()
    """The words that look like ids, which the index may lack though an original has them."""
    stressed: frozenset[str] = frozenset()
    """The terms that a sentence quotes, which count for more."""

    def missing_id(self, frequencies: Mapping[str, int]) -> str | None:
        for name in self.ids:
            parts, wholes = terms_of(name)
            if any(term in self.terms and not frequencies.get(term) for term in parts + wholes[-1:]):
                return name
        return None


def read_question(query: str) -> ParsedQuery:
    phrases = tuple(phrase for quoted in _PHRASE.findall(query) if (phrase := terms_of(quoted).parts))
    stressed: frozenset[str] = frozenset()
    if sum(name.lower() not in _function_words() for name in names_in(_PHRASE.sub(" ", query))) >= _SENTENCE_WORDS:
        stressed = stressed.union(*phrases)
        phrases = ()
    telling = [name for name in names_in(query) if name.lower() not in _function_words() or _is_acronym(name)]
    parts, wholes = terms_of(" ".join(telling) if telling else query)
    terms = dict.fromkeys([*parts, *(whole for whole in wholes if not is_unspaced(whole))])
    pairs = frozenset(pairwise(terms_of(query).parts))
    ids = tuple(name for name in telling if len(name) in _ID_CHARS and any(map(str.isdigit, name)))
    return ParsedQuery(tuple(terms)[:MOST_TERMS], phrases, pairs, len(terms) > MOST_TERMS, ids, stressed)


def _is_acronym(name: str) -> bool:
    """Such as IT and US."""
    return len(name) == 2 and name.isupper() and name != "OR"


@cache
def _function_words() -> frozenset[str]:
    return frozenset(FUNCTION_WORDS.split())
