"""Turns text into terms, so that it matches as people type. Every index stores these, and none analyses text itself."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from itertools import pairwise
from typing import Any, NamedTuple

from obsmem_processors.search.english import BASE_FORMS

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul, in which a pair of characters stands in for a word.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_LETTERS = rf"(?>[^\W_{_UNSPACED}]|[\u0900-\u0963\u0971-\u0dff])++"  # To `\w`, Indic vowel signs are no letters.
_NAME = re.compile(rf"[{_UNSPACED}]+|[0-9]+(?:\.[0-9]+)+|{_LETTERS}(?:[-_]{_LETTERS})*")
_ASCII_NAME = re.compile(r"[0-9]+(?:\.[0-9]+)+|[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0655\u00ad\u200b-\u200d\ufeff]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ESCAPE = re.compile(r"\\[nrt]")
_SEPARATOR = re.compile("[-_.]")
_PART_END = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])(?![A-Z]s\b)|(?<=[A-Za-z]{3})(?=[0-9]+\b)|(?<=[0-9])(?=[A-Z][a-z])"
)
_AMOUNT = re.compile(r"([0-9]+)([A-Za-z]{1,3})")
_ID = re.compile(r"(?=[a-f]*[0-9])[0-9a-f]{6,}", re.IGNORECASE)
_LANGUAGES = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}
_TERM_CHARS = 64
_stemming = threading.Lock()  # A stemmer has state.


class Terms(NamedTuple):
    parts: tuple[str, ...]
    """In the text's order, which phrases go by."""
    wholes: tuple[str, ...]
    """The names that were taken apart, each as one term, and single characters of unspaced scripts."""


@lru_cache(maxsize=4_096)  # A search reads each candidate several times.
def terms_of(text: str) -> Terms:
    """`max_pool_size` and `MaxPoolSize` both give the parts max, pool and size, and the whole maxpoolsize."""
    parts: list[str] = []
    wholes: list[str] = []
    for name in names_in(text):
        own, whole = _cut(name) if len(name) <= _TERM_CHARS else _cut.__wrapped__(name)
        parts += own
        wholes += whole
    return Terms(tuple(parts), tuple(wholes))


def names_in(text: str) -> list[str]:
    """Words and identifiers, without accents."""
    if "\\" in text:
        text = _ESCAPE.sub(r"\g<0> ", text)  # In JSON, "\nERROR" starts a line with ERROR.
    if text.isascii():
        return _ASCII_NAME.findall(text)
    return _NAME.findall(unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))))


def is_unspaced(term: str) -> bool:
    return _IS_UNSPACED.match(term) is not None


@cache
def edition() -> str:
    """An index that was made with another edition of the terms is built again."""
    return f"1-{version('pystemmer')}-{unicodedata.unidata_version}"


@lru_cache(maxsize=100_000)
def _cut(name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if is_unspaced(name):
        return (tuple(map("".join, pairwise(name))), tuple(name)) if len(name) > 1 else ((name,), ())
    words = _SEPARATOR.split(name)
    cuts = [_parts_of(word) for word in words]
    wholes = [word for word, cut in zip(words, cuts, strict=True) if len(cut) > 1]
    # An id in a name tells it from all others already.
    if len(words) > 1 and not any(map(_ID.fullmatch, words)):
        wholes.append(("x" if "." in name else "").join(words))  # Or 10.1.11.1 would be 10.11.1.1.
    return tuple(_stem(part) for cut in cuts for part in cut), tuple(map(_stem, wholes))


def _parts_of(word: str) -> Sequence[str]:
    if _ID.fullmatch(word):
        return [word]
    amount = _AMOUNT.fullmatch(word)
    return amount.groups() if amount else _PART_END.split(word)


def _stem(word: str) -> str:
    word = word.casefold()[:_TERM_CHARS]
    language = "english"
    if not word.isascii():
        word = word.translate(_STROKED)
        language = _LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0], language)
    with _stemming:
        return str(_stemmer(language).stemWord(BASE_FORMS.get(word, word))) or word


@cache
def _stemmer(language: str) -> Any:
    from Stemmer import Stemmer

    return Stemmer(language, 0)
