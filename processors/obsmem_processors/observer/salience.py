"""How likely a passage of chat is to matter later, from its form alone.

Each figure multiplies a passage's weight. They are coarse on purpose, and the word lists are of grammar and manners,
never of topics.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from datetime import timedelta
from functools import lru_cache
from itertools import chain, groupby, pairwise

from obsmem_processors.observer.passages import Passage
from obsmem_processors.prose.words import listed, rarity

_PLEASANT = listed("""
    great awesome amazing cool glad thanks thank sounds wow nice sorry congrats proud totally definitely absolutely
    wonderful incredible fantastic lovely appreciate super agree haha hey""")
_CHAT_SIGNS = (
    (
        2.5,
        listed("yesterday tomorrow tonight ago last next recently lately week weeks weekend month months year years"),
    ),
    (1.4, listed("i i'm i've my we we're we've our")),
    (0.8, listed("important life always things something stuff way lot really such")),
    (0.7, listed("it's that's is they're")),
    (0.7, _PLEASANT),
    (0.6, listed("let's here's keep")),
    (0.5, listed("you your you're you've you'll you'd yours ya")),
    (0.4, listed("can could would might maybe should hope wish")),
)
_ABSTRACT_ENDINGS = ("ly", "ful", "ous", "able", "ive", "ness", "ment")

_NAME = re.compile(r" (?<=[a-z,] )[\"“`']?([A-Z]\w+)")
_NOUN = re.compile(r" (?:an?|my|our|the|some|of|about|at|in|with|for|on) (\w+)(?: (\w+))?")
_THING = re.compile(r" (?:an?|my|our) \w")
_DIGIT = re.compile(r"\d")
_NUMBERS = listed("two three four five six twice")
_DEED = re.compile(
    r"(?:I|[Ww]e)(?:'ve)? (?:\w+ )?(?:\w+ed|went|got|had|took|made|saw|ran|did|met|found|gave|lost|bought|won|been)\b"
)
_OPEN_QUESTION = re.compile(r"\b(?:What|Why|Which|Who|Where|When|How (?!are|have|about))[^.!?]{0,200}\?")
_POINTING = listed("here's this look pic picture photo check")

_OPENING_TURNS = 4
_PAUSE = timedelta(hours=1)
_CONTENT_RARITY = 0.15
_PAIR_VALUE = 0.35
_NAME_VALUE = 2.5
_FAMILIAR_PASSAGES = 6
"""A name in more passages than this is one of the speakers, or the topic itself."""


def pairs(words: Sequence[str]) -> list[str]:
    """Neighbouring content words. "Dog shelter" is news even after both words have been used."""
    return [f"{first} {second}" for first, second in pairwise(map(_content, words)) if first and second]


@lru_cache(maxsize=50_000)
def _content(word: str) -> str | None:
    return word if rarity(word) > _CONTENT_RARITY and word not in _PLEASANT else None


def word_values(passages: Iterable[Set[str]], text: str) -> dict[str, float]:
    """What each word or pair tells: more if it is rare, in `text` and at large, and most as a noun or name."""
    uses = Counter(chain.from_iterable(passages))
    values = {word: (_PAIR_VALUE if " " in word else _value(word)) / count**0.6 for word, count in uses.items()}
    for name in set(map(str.lower, _NAME.findall(text))):
        if 0 < uses[name] <= _FAMILIAR_PASSAGES:
            values[name] += _NAME_VALUE
    for noun in values.keys() & chain.from_iterable(_NOUN.findall(text)):
        values[noun] *= 2
    return values


@lru_cache(maxsize=50_000)
def _value(word: str) -> float:
    if word in _PLEASANT:
        return 0.0
    return rarity(word) * (0.5 if word.endswith(_ABSTRACT_ENDINGS) else 1.0)


def in_chat(text: str, words: Set[str]) -> float:
    """A passage's weight in chat: higher for what people did and when, lower for questions, wishes and compliments."""
    weight = 0.7 if len(words) < 4 else 1.0
    for factor, signs in _CHAT_SIGNS:
        if not signs.isdisjoint(words):
            weight *= factor
    if _THING.search(text):
        weight *= 1.4
    if _DEED.search(text):
        weight *= 1.5
    if _DIGIT.search(text) or not _NUMBERS.isdisjoint(words):
        weight *= 1.3
    return weight * 0.3 if text.endswith(("?", "？")) else weight


def weigh_turns(passages: Iterable[Passage]) -> None:
    """Raises the weight of turns that tend to hold news: the first after a pause, answers, and those that draw a
    question.
    """
    said = (passage for passage in passages if passage.weight and not passage.utterance.document)
    before: list[Passage] = []
    since_pause = 0
    for _, group in groupby(said, key=lambda passage: passage.utterance.entry.seq):
        turn = list(group)
        entry = turn[0].utterance.entry
        if before and abs(entry.time - before[0].utterance.entry.time) >= _PAUSE:
            before, since_pause = [], 0
        since_pause += 1
        asked = " ".join(passage.text for passage in before if passage.text.endswith(("?", "？")))
        _scale(turn, (1.3 if since_pause <= _OPENING_TURNS else 1.0) * (1.4 if asked else 1.0))
        if asked:
            _scale(turn[:2], 2.5 if _OPEN_QUESTION.search(asked) else 1.4)
        if len(turn) > 2:  # A turn opens with a reaction, and closes with a courtesy.
            _scale((turn[0], turn[-1]), 0.7)
        if any(passage.text.endswith(("?", "？")) for passage in turn):
            _scale(before, 1.4)
        if turn[-1].text.startswith("["):  # An aside, such as a picture's caption, unless the words point to it.
            points = any(not _POINTING.isdisjoint(passage.words) for passage in turn[:-1])
            _scale(turn[-1:], 1.2 if points else 0.5)
        before = turn


def _scale(passages: Iterable[Passage], factor: float) -> None:
    for passage in passages:
        passage.weight *= factor
