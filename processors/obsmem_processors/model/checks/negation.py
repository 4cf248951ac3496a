"""Finds a claim that has lost its source's "not", or gained one.

Clauses are compared, since a sentence may deny one thing and affirm the next. A clause that may be negative in other
words ("hates", "failed to") is never held against a claim.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from obsmem_processors.model.checks.evidence import Evidence
from obsmem_processors.model.checks.languages import SMALL_WORDS, language_of
from obsmem_processors.model.checks.likeness import stem

_NOT = r"not|never|no|none|nobody|nothing|neither|nor|cannot|\w+n't|dont|cant"
_NOT_ELSEWHERE = {
    "de": r"nicht|nichts|nie|niemals|kein\w*",
    "fr": r"pas|jamais|aucun\w?|rien|(?:ne|n(?='))(?!.* qu[e'])",
    "es": r"nunca|jamás|ning[uú]n\w?|nada|tampoco|ni",
    "it": r"non|mai|nessun\w?|niente",
    "pt": r"não|nunca|jamais|nenhum\w?|nada",
    "ru": r"не|нет|никогда|нельзя",
}
_NOT_UNSPACED = r"[不没沒别勿]|禁止|(?<!少)ない|ません|なかっ|なく|않\w*|못|없\w*|(?<!\w)안 |마세요|말 것|금지"
_DENIAL = {
    language: re.compile(rf"\b(?:{_NOT}|{_NOT_ELSEWHERE.get(language, _NOT)})\b|{_NOT_UNSPACED}")
    for language in ("en", *_NOT_ELSEWHERE)
}
_PREVENTS = r"avoid\w*|stop\w*|without|forbid\w*|prohibit\w*|disallow\w*|ohne|sans|sin|senza|sem|без"
_PREVENTION = re.compile(rf"\b(?:{_PREVENTS})\b")
_MAY_DENY = re.compile(
    rf"\b(?:{_PREVENTS}|fail\w*|lack\w*|miss\w*|refus\w+|den[iy]\w*|declin\w+|reject\w*|quit\w*|hate\w*|dis[a-z]{{4,}}"
    r"|ban\w*|block\w*|skip\w*|halt\w*|cancel\w*|exclu\w+|except|instead|rather|only|free|\w{3,}less|false|zero|0|empty"
    r"|absent|off|down|out|lost|gave up|used to|former\w*|previous\w*|ruled|against|hardly|barely|rarely|too|yet"
    r"|until|before|i[nm](?:valid|correct|compatible|sufficient|active|complete|possible|accessible|tolerant)|un[a-z]{4,}|wrong"
    r"|vermeid\w+|verbot\w*|verzicht\w*|statt|nur|évit\w+|interdi\w+|evit\w+|prohib\w+|dej[óoa]\w*|запре\w+|отказ\w*)\b"
    r"|intoleran|frei\b|[无無未非免戒拒停忌]|失败|禁|ず|避け|やめ|嫌|苦手|싫|불가"
)
_ZERO = re.compile(r"(?<![\w./:-])(?:0|zero|false)(?![\w./:-])")
_SUPPOSES = re.compile(r"\b(?:if|unless|whether|wants?|hop\w+|wish\w*|wenn|falls|si|если)\b|[?？]|如果")
_IDIOM = re.compile(
    r"\b(?:can(?:'t|not) (?:wait|believe|help|thank|stop|imagine)|couldn't (?:be|agree|have)|why not"
    r"|not (?:only|just|to mention|(?:so |too )?long ago)|no (?:doubt|wonder|worries|problem|matter)"
    r"|never (?:forget|been (?:so|\w+er))|(?:don't|not) forget|nothing (?:like|beats|but)|nicht nur|no solo)\b"
    r"|(?<=\w )\w+n't (?:you|i|we|it|they|s?he)$|^(?:no|nein|non|нет)$"
    r"|不[错过仅但少久管]|[特分区告类级]别|别[人的]|没问题"
    r"|なければ(?:ならない|なりません|いけない)|かもしれ(?:ない|ません)"
)
_ELLIPSIS = re.compile(r",? but \w+(?: \w+)? (?:do|does|did|am|is|are|can|has|have)(?=[.!,;]|$)")
"""In "she doesn't drive, but I do", the denial holds for only one of them."""
_UN = re.compile(r"\b(?:un(?!der|i[tqfvo]|til|less)|non-?)(?=[a-z]{2,}(?:[ai]ble|ed|y|ful|ive|ant|ent|afe|own)\b)")
_BREAK = re.compile(
    r"(?<=[?？])|[.!,;:](?:\s|$)(?!\s*(?:false|0|<?none|no\b))|[\n。！，；、()—–|]| - "
    r"|\b(?:but|and|because|while|whereas|though|although|(?<!not )so|since"
    r"|aber|sondern|und|weil|mais|et|pero|porque|но|а)\b"
)
_TERM = re.compile(r"[\u3400-\u9fff]|[\u30a0-\u30ff]+|[^\W\u3000-\u9fff](?:[^\W\u3000-\u9fff]|['.-])*")
_AFFIX = re.compile(r"(?<=[\uac00-\ud7af]{2})[\uac00-\ud7af]+|(?<!\w)(?:[djlmnst]|qu)?'")
"""A Korean ending, or a French word that is joined to the next."""
_FILLERS = SMALL_WORDS | {
    "user",
    "assistant",
    "says",
    "said",
    "longer",
    "anymore",
    "mehr",
    "plus",
    "今",
    *"我的了是他她要在有用户私对",
}
_MOST_SHARE = 0.6


@dataclass(frozen=True)
class Clause:
    terms: frozenset[str]
    denied: frozenset[str]
    """The word that its "not" stands next to."""
    denies: bool
    prevents: bool
    is_unsure: bool

    @property
    def affirms(self) -> bool:
        return not self.denies and not self.is_unsure


def reverses(claim: str, sources: Sequence[Evidence], language: str, *, is_order: bool = False) -> bool:
    """Whether the claim denies what its sources affirm, or the reverse.

    The check is stricter for an order: one that is nearly in its source's words must keep any "not".
    """
    for claimed in _clauses(claim, language):
        if len(claimed.terms) == 0 or (claimed.is_unsure and not claimed.denies):
            continue
        said = [each for source in sources for each in source.read(_clauses_in) if each.terms & claimed.terms]
        most = max((len(each.terms & claimed.terms) for each in said), default=0)
        closest = [each for each in said if len(each.terms & claimed.terms) == most]
        if closest and all(_contradicts(claimed, each, is_order) for each in closest):
            return True
    return False


def _contradicts(claimed: Clause, said: Clause, is_order: bool) -> bool:
    shared = claimed.terms & said.terms
    of_claim, of_source = len(shared) / len(claimed.terms), len(shared) / len(said.terms)
    is_close = min(of_claim, of_source) >= _MOST_SHARE
    if claimed.denies:
        return said.affirms and is_close and bool(claimed.denied & shared)
    if said.denies:
        is_related = max(of_claim, of_source) >= 0.5 and (len(shared) > 1 or min(of_claim, of_source) >= 0.5)
        return bool(is_related and said.denied & shared) or (is_order and is_close)
    return said.prevents and of_claim == 1 and bool(said.denied & shared) and is_close


def _clauses_in(source: Evidence) -> list[Clause]:
    return list(dict.fromkeys(_clauses(source.body, language_of(source.body))))


def _clauses(text: str, language: str) -> Iterator[Clause]:
    denial = _DENIAL.get(language, _DENIAL["en"])
    for part in _BREAK.split(_ELLIPSIS.sub(" if ", text.lower().replace("’", "'"))):
        words = _UN.sub("not ", plain := _IDIOM.sub(" ", part.strip()))
        found = list(denial.finditer(words))
        # "Not unhappy", "0 unavailable" and "can't work without" affirm, but "ne … pas" and "no … nunca" deny.
        is_double = (
            language == "en"
            and bool(found)
            and (len(found) > 1 or bool(_PREVENTION.search(words) or _ZERO.search(words)))
        )
        supposes = bool(_SUPPOSES.search(words)) and not (found and re.search(r"wants?\b", words))
        prevention = _PREVENTION.search(words)
        mark = found[-1] if found else prevention
        before, after = (
            _terms(each, denial) for each in ((words[: mark.start()], words[mark.end() :]) if mark else (words, ""))
        )
        # Elsewhere the next word is often a verb, whose form changes with the person.
        denied = after[: 1 if language == "en" else 2] or before[-1:]
        yield Clause(
            terms=frozenset(before + after),
            denied=frozenset(denied if mark else ()),
            denies=bool(found) and not is_double and not supposes,
            prevents=bool(prevention) and not found and not supposes,
            is_unsure=is_double or supposes or plain != part.strip() or bool(_MAY_DENY.search(plain)),
        )


def _terms(text: str, denial: re.Pattern[str]) -> list[str]:
    text = _AFFIX.sub("", denial.sub(" ", text))
    return [stem(term.rstrip(".")) for term in _TERM.findall(text) if term.rstrip(".") not in _FILLERS]
