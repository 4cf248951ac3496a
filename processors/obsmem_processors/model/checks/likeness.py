"""How much of one text's wording another shares."""

import re
from functools import cached_property

from obsmem_processors.model.checks.languages import SMALL_WORDS
from obsmem_processors.prose.words import UNSPACED, rarity, words

_STEM_CHARS = 5
_LEAST_RARITY = 0.1
_RUN_WORDS = 4
_INTENT = re.compile(
    r"\b(?:will|\w+['’]ll|going to|let['’]s|to be|should|plan\w*|inten\w+|propos\w+|schedul\w+|wants?|hop\w+|aims?)\b"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)\Z")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|\n|(?<=[。！？])")
_UNSPACED_PAIR = re.compile(f"(?=([{UNSPACED}]{{2}}))")


def stem(word: str) -> str:
    """The start of a word, so that "restarted" matches "restart". An identifier stays whole."""
    word = word.removesuffix("'s")
    return _ENDING.sub("", word)[:_STEM_CHARS] if word.isalpha() else word


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text.lower()

    @cached_property
    def _words(self) -> list[str]:
        return words(self.text)

    @cached_property
    def stems(self) -> set[str]:
        """The stems of its words, less the commonest."""
        telling = (word for word in set(self._words) - SMALL_WORDS if len(word) > 2 and rarity(word) >= _LEAST_RARITY)
        stems = set(map(stem, telling))
        return stems if self.text.isascii() else stems | set(_UNSPACED_PAIR.findall(self.text))

    @cached_property
    def _spaced(self) -> str:
        return f" {' '.join(self._words)} "

    @cached_property
    def runs(self) -> set[str]:
        """Every run of a few neighbouring words. Two texts seldom share one by chance."""
        return {" ".join(self._words[n : n + _RUN_WORDS]) for n in range(len(self._words) - _RUN_WORDS + 1)}

    @cached_property
    def sentences(self) -> list["Wording"]:
        return [Wording(sentence) for sentence in _SENTENCE_END.split(self.text)]

    @property
    def asks(self) -> bool:
        return self.text.rstrip().endswith(("?", "？"))

    @property
    def intends(self) -> bool:
        return bool(_INTENT.search(self.text))

    def has_run(self, run: str) -> bool:
        return f" {run} " in self._spaced

    def shares_a_topic(self, other: "Wording") -> bool:
        return not self.stems.isdisjoint(other.stems)

    def share_in(self, *others: "Wording") -> float:
        """The share of its stems that the others have."""
        kept = sum(any(each in other.stems for other in others) for each in self.stems)
        return kept / len(self.stems) if self.stems else 1.0
