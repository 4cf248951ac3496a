"""How much of one text's wording another shares."""

import re
from functools import cached_property

from obsmem_processors.observer.words import rarity, words

_STEM_CHARS = 5
_LEAST_RARITY = 0.1
_RUN_WORDS = 4
_NEGATION = re.compile(
    r"\b(?:not|never|no|none|nobody|nothing|without|cannot|avoid|stop|\w+n['’]t|forbid\w*|prohibit\w*|disallow\w*"
    r"|nicht|nie|niemals|kein\w*|nunca|jamás|jamais|pas|não|non|mai|не|никогда|нельзя)\b|不|别|勿|禁|ない|않|금지|마세요"
)
_INTENT = re.compile(r"\b(?:will|\w+['’]ll|going to|let['’]s|to be|should|plan\w*|inten\w+|propos\w+|schedul\w+)\b")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)\Z")
_SENTENCE_END = re.compile(r"[.!?;]\s|[\n。！？]")
_UNSPACED = re.compile("(?=([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{2}))")


class Wording:
    def __init__(self, text: str) -> None:
        self._text = text.lower()

    @cached_property
    def _words(self) -> list[str]:
        return words(self._text)

    @cached_property
    def stems(self) -> set[str]:
        """The starts of its telling words, so that "restarted" meets "restart". Identifiers stay whole."""
        telling = (word for word in set(self._words) if len(word) > 2 and rarity(word) >= _LEAST_RARITY)
        stems = {_ENDING.sub("", word)[:_STEM_CHARS] if word.isalpha() else word for word in telling}
        return stems if self._text.isascii() else stems | set(_UNSPACED.findall(self._text))

    @cached_property
    def _spaced(self) -> str:
        return f" {' '.join(self._words)} "

    @cached_property
    def runs(self) -> set[str]:
        """Its runs of a few words. Texts seldom share one by chance."""
        return {" ".join(self._words[n : n + _RUN_WORDS]) for n in range(len(self._words) - _RUN_WORDS + 1)}

    @cached_property
    def sentences(self) -> list["Wording"]:
        return [Wording(sentence) for sentence in _SENTENCE_END.split(self._text)]

    @property
    def negates(self) -> bool:
        return bool(_NEGATION.search(self._text))

    @property
    def intends(self) -> bool:
        return bool(_INTENT.search(self._text))

    def has_run(self, run: str) -> bool:
        return f" {run} " in self._spaced

    def share_in(self, *others: "Wording") -> float:
        """The share of its stems that the others have."""
        kept = sum(any(stem in other.stems for other in others) for stem in self.stems)
        return kept / len(self.stems) if self.stems else 1.0
