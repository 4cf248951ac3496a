"""How likely a passage is to matter later, from its form alone.

Each figure multiplies a passage's weight. They are coarse on purpose, and the word lists are of grammar and manners,
never of topics.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache
from itertools import chain, pairwise

from obsmem_processors.observer.words import rarity


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PLEASANT = _listed("""
    great awesome amazing cool glad thanks thank sounds wow nice sorry congrats proud totally definitely absolutely
    wonderful incredible fantastic lovely appreciate super agree haha hey""")
_CHAT_SIGNS = (
    (1.8, _listed("yesterday tomorrow tonight ago last next recently week weeks weekend month months year years")),
    (1.4, _listed("i i'm i've my we we're we've our")),
    (0.8, _listed("it's that's is they're")),
    (0.7, _listed("feel feeling feels felt makes reminds important life always things")),
    (0.7, _PLEASANT),
    (0.6, _listed("can could would might maybe should hope wish")),
    (0.5, _listed("you your you're you've you'll you'd yours")),
)
_BINDING = _listed("shall must may")
_DEFINING = _listed("mean means meaning")
_ABSTRACT_ENDINGS = ("ly", "ful", "ous", "able", "ive", "ness", "ment")

_NAME = re.compile(r" (?<=[a-z,] )[\"“`]?([A-Z]\w+)")
_THING = re.compile(r" (?:an?|my|our) \w")
_DIGIT = re.compile(r"\d")
_AMOUNT = re.compile(r"[$€£¥%]| (?:percent|dollars|(?:minute|hour|day|week|month|year)s?)\b")
_BOUND = re.compile(r" (?:at least|at most|up to|(?:less|more|fewer) than|exceed|minimum|maximum)")
_NAMING = re.compile(r"\((?:\w+,? ){0,3}[\"“]")
_FAULT = re.compile(r"(?:ERROR|FATAL|PANIC|CRITICAL)[]:]|^(?:ERROR|FATAL) .*[a-z]|(?:Error|Exception|panic): ")
_SUPPOSING = re.compile(r"(?:\S{1,8} )?(?:If|In the event|In case|Should) ")

_CONTENT_RARITY = 0.15
_PAIR_VALUE = 0.6
_NAME_VALUE = 1.2
_FAMILIAR_PASSAGES = 6
"""A name in more passages than this is one of the speakers, or the topic itself."""


def pairs(words: Sequence[str]) -> list[str]:
    """Neighbouring content words. "Dog shelter" is news even after both words have been used."""
    return [f"{first} {second}" for first, second in pairwise(map(_content, words)) if first and second]


@lru_cache(maxsize=50_000)
def _content(word: str) -> str | None:
    return word if rarity(word) > _CONTENT_RARITY and word not in _PLEASANT else None


def word_values(passages: Iterable[Set[str]], text: str) -> dict[str, float]:
    """What each word or pair tells: more if it is rare, in `text` and at large, and most if it is a name."""
    uses = Counter(chain.from_iterable(passages))
    values = {word: (_PAIR_VALUE if " " in word else _value(word)) / count**0.2 for word, count in uses.items()}
    for name in set(map(str.lower, _NAME.findall(text))):
        if 0 < uses[name] <= _FAMILIAR_PASSAGES:
            values[name] += _NAME_VALUE
    return values


@lru_cache(maxsize=50_000)
def _value(word: str) -> float:
    if word in _PLEASANT:
        return 0.0
    return min(rarity(word), 0.8) * (0.5 if word.endswith(_ABSTRACT_ENDINGS) else 1.0)


def in_chat(text: str, words: Set[str]) -> float:
    """People's own doings, placed in time, matter; questions, wishes and compliments seldom do."""
    weight = 0.7 if len(words) < 4 or text.startswith("[") else 1.0
    for factor, signs in _CHAT_SIGNS:
        if not signs.isdisjoint(words):
            weight *= factor
    if _THING.search(text):
        weight *= 1.3
    if _DIGIT.search(text):
        weight *= 1.3
    return weight * 0.3 if text.endswith(("?", "？")) else weight


def in_document(text: str, words: Set[str]) -> float:
    """Amounts, limits and commitments matter; headings, glossaries and suppositions less."""
    weight = 1.0 if len(words) > 5 and not text.isupper() else 0.3
    if _FAULT.search(text):
        weight = 20.0
    if _AMOUNT.search(text):
        weight *= 2.0
    if _BOUND.search(text):
        weight *= 2.0
    if _NAMING.search(text):
        weight *= 1.7
    if _DIGIT.search(text, 8):  # Past the section's number.
        weight *= 1.2
    if "hereby" in words:  # The sentence is itself the act.
        weight *= 2.5
    if not _BINDING.isdisjoint(words):
        weight *= 1.3
    if ('"' in text or "“" in text) and not _DEFINING.isdisjoint(words):
        weight *= 0.4
    return weight * 0.6 if _SUPPOSING.match(text) else weight
