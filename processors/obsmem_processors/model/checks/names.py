"""Finds the name of a person, place or product in a claim that its sources lack. Names are told by their capitals."""

import re
import unicodedata
from functools import lru_cache
from itertools import takewhile

from obsmem_processors.model.checks.evidence import Evidence, Grounds
from obsmem_processors.model.checks.written_dates import months, weekdays
from obsmem_processors.prose.words import rarity
from obsmem_processors.tokens import encoding

_WORD = re.compile(r"[^\W\d_\u3040-\u9fff\uac00-\ud7af]{3,}")
_INSIDE_A_SENTENCE = re.compile(r"(?:[\w,] |[\u3040-\u9fff]|\b(?:Dr|Mrs?|Ms)\. )\Z")
_BEFORE_A_GERMAN_NAME = re.compile(r"\b(?:in|nach|aus|bei|heißt|namens|Herrn?|Frau|Dr\.) (?=([A-ZÄÖÜ]\w+))")
_GERMAN_NOUN = re.compile(r"(?:ung|heit|keit|schaft|ion|zeit|nis|tät)(?:en)?\Z")
_NATIONALITY = re.compile(r"(?:ish|ese|an|ch)\Z")
_COMMON_RARITY = 0.35
_NAME_RARITY = 0.9


def has_false_name(claim: str, language: str, grounds: Grounds) -> bool:
    names = _german_names(claim, grounds) if language == "de" else _names(claim)
    names = [name for name in names if name.lower() not in months() and name.lower() not in weekdays()]
    return not all(_is_known(_plain(name), grounds) or _spells_out(name, claim, grounds) for name in names)


def _names(claim: str) -> list[str]:
    names = []
    for found in _WORD.finditer(claim):
        word = found[0]
        if word.istitle():
            is_inside = _INSIDE_A_SENTENCE.search(claim, max(0, found.start() - 5), found.start())
            # "None" and "Failed" mostly have a capital too, but they are common without one.
            least = _COMMON_RARITY if is_inside else _NAME_RARITY if _is_mostly_capitalised(word) else 1
            if rarity(word.lower()) > least:
                names.append(word)
    return names


def _german_names(claim: str, grounds: Grounds) -> list[str]:
    """Every noun has a capital, so a name is one that stands where the source has another."""
    said = {found[0]: found[1] for source in grounds.cited for found in _BEFORE_A_GERMAN_NAME.finditer(source.body)}
    if all(name in claim for name in said.values()):
        return []
    return [name for name in _BEFORE_A_GERMAN_NAME.findall(claim) if not _GERMAN_NOUN.search(name)]


@lru_cache(maxsize=10_000)
def _is_mostly_capitalised(word: str) -> bool:
    """A BPE vocabulary is in order of frequency, and holds "Boston" well before "boston"."""
    upper, lower = (encoding().encode_ordinary(f" {each}") for each in (word, word.lower()))
    return len(upper) == 1 and (len(lower) > 1 or upper < lower)


def _is_known(name: str, grounds: Grounds) -> bool:
    """Whether the sources have the name in any form: "Italy" bears out "Italian", and "Mel" bears out "Melanie"."""
    for source in grounds.whole:
        for word in source.read(_words_in).get(name[:3], ()):
            lower = word.lower()
            shared = sum(takewhile(bool, map(str.__eq__, name, lower)))
            is_nationality = word.istitle() and (_NATIONALITY.search(name) or _NATIONALITY.search(lower))
            is_form = shared >= min(len(name), len(word)) - (shared > 3) and (word[0].isupper() or shared > 4)
            if name == lower or is_form or is_nationality:
                return True
    return any(name in source.text for source in grounds.cited if len(name) > 4)


def _spells_out(name: str, claim: str, grounds: Grounds) -> bool:
    """Whether the name spells out initials in the sources, as "New York" does for "NYC"."""
    run = next(run for run in [*re.findall(r"(?:[A-Z][a-z]+ ?)+", claim), name] if name in run)
    initials = "".join(word[0] for word in run.split())
    return len(initials) > 1 and any(re.search(rf"\b{initials}[A-Z]?\b", source.body) for source in grounds.near)


def _words_in(source: Evidence) -> dict[str, set[str]]:
    """The source's words, by their first three letters. The parts of `CrashLoopBackOff` count too."""
    words: dict[str, set[str]] = {}
    text = f"{source.body} {source.labels}"
    for word in {*_WORD.findall(text), *re.findall("[A-Z][a-z]{2,}", text)}:
        plain = _plain(word)
        words.setdefault(plain[:3], set()).add(plain.title() if word[0].isupper() else plain)
    return words


def _plain(word: str) -> str:
    """In lower case, without accents."""
    return "".join(each for each in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(each))
