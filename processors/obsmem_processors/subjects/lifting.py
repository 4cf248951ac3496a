"""Tells which orders a user's permission or cancellation ends.

An order that lapses early does harm, so the words must name what it forbids, all of it, and set no condition.
"""

import re
from collections.abc import Mapping

from obsmem_processors.observer import cues
from obsmem_processors.prose.words import listed, words

_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+")
_THING = r"(?P<thing>(?:[^,;:!?.…]|[.:](?=\w))+)"
_ABOUT = re.compile(
    rf"{cues.CLAUSE_START}(?:forget|ignore|disregard|scratch|never mind) "
    rf"(?:what i (?:said|told you)|my (?:\w+ )?(?:order|rule|instruction))(?: earlier| before)? (?:about|on) {_THING}"
)
_FREEZE_OVER = re.compile(
    rf"{cues.CLAUSE_START}(?:the |our )?(?P<thing>(?:[\w-]+ ){{0,2}})freeze (?:is|has|has been) (?:now )?"
    r"(?:over|lifted|ended)(?: now)?(?= *(?:[,;:.!]|$|so |and ))"
)
_FORBIDDEN = re.compile(rf"\b(?:never|do not|don't|must not|mustn't|no|not allowed to) {_THING}")
_END = r"until|till|for (?:the next|the rest|now|another|\d+|an? )|today|tonight|this week"
_TEMPORARY = re.compile(rf"\b(?:{_END})")
_ASIDE = re.compile(rf" (?:{_END}|(?:because|since|as|while|so|[-–—])(?= )).*")
_FILLERS = listed("the a an any our my to of now again please ever yet anymore right from thanks")
_NARROWING = listed("or and nor on in at for with without before after during unless except when if")
_STANDING = listed("never always during whenever when if")
_FROZEN_BY_DEFAULT = listed("deploy deployment merg releas")
_SUFFIX = re.compile(r"(?<=[a-z]{3})(?:ing|e?s|e)$")

_Thing = tuple[str, ...]


def lifted(text: str, orders: Mapping[str, str]) -> list[str] | None:
    """The ids of those `orders`, given by id, that `text` ends. None if it is no permission or cancellation."""
    said = text.lower().replace("’", "'")
    allowed, dropped, thawed = ([*each.finditer(said)] for each in (cues.PERMISSION, _ABOUT, _FREEZE_OVER))
    if not (allowed or dropped or thawed):
        return None
    if cues.LIMITED.search(said):
        return []
    rules = {name: rule for name, order in orders.items() if (rule := _only_rule(order))}
    ended = [name for each in allowed if cues.is_for_good(each) for name in _allowed(_thing(each), rules)]
    ended += (name for each in dropped for name, rule in rules.items() if _is_about(rule, _thing(each)))
    ended += (name for each in thawed for name in _frozen(_thing(each), rules))
    return list(dict.fromkeys(ended))


def only_lifts(text: str) -> bool:
    """Whether a line takes orders back and gives none."""
    sentences = [each for each in _sentences(text) if cues.user_kind(each) == "instruction"]
    return bool(sentences) and all(cues.lifts_a_rule(each) and not cues.forbids(each) for each in sentences)


def _only_rule(order: str) -> str | None:
    """A line ends as a whole, so one that holds several orders outlasts the lifting of one."""
    sentences = _sentences(order)
    rules = [each for each in sentences if cues.user_kind(each) in ("instruction", "request")] or sentences[:1]
    rule = rules[0].text.lower().replace("’", "'")
    return rule if len(rules) == 1 and len(re.findall(r"\b(?:never|not|don't|no|always)\b", rule)) <= 1 else None


def _allowed(thing: _Thing, rules: Mapping[str, str]) -> list[str]:
    """A permission may leave off an order's last words, as in "you can deploy again", if it fits only that order."""
    forbidden = {name: _forbidden(rule) for name, rule in rules.items()}
    if same := [name for name, each in forbidden.items() if thing and each == thing]:
        return same
    longer = [name for name, each in forbidden.items() if thing and each[: len(thing)] == thing]
    if len(longer) != 1 or not _NARROWING.isdisjoint(forbidden[longer[0]][len(thing) :]):
        return []
    return longer if len(thing) > 1 or _TEMPORARY.search(rules[longer[0]]) else []


def _is_about(rule: str, thing: _Thing) -> bool:
    named = _forbidden(rule) or _stems(rule)
    return bool(thing) and set(thing) <= set(named) and {"or", "and", "nor"}.isdisjoint(set(named) - set(thing))


def _frozen(thing: _Thing, rules: Mapping[str, str]) -> list[str]:
    """The one order that speaks of this freeze, or else the one that halts for a while what a freeze halts."""
    passing = {name: _stems(rule) for name, rule in rules.items() if _STANDING.isdisjoint(words(rule))}
    fitting = [name for name, stems in passing.items() if set(thing) <= set(stems)]
    found = [name for name in fitting if not {"freez", "frozen"}.isdisjoint(passing[name])] or [
        name
        for name in fitting
        if _TEMPORARY.search(rules[name]) and not _FROZEN_BY_DEFAULT.isdisjoint(_forbidden(rules[name])[:1])
    ]
    return found if len(found) == 1 else []


def _forbidden(rule: str) -> _Thing:
    """Nothing if a list goes on after a comma, as in "never restart nginx, redis or the database"."""
    found = _FORBIDDEN.search(rule)
    if not found or re.match(r",.*\b(?:or|and|nor)\b", rule[found.end() :]):
        return ()
    opening = _stems(rule[: found.start()]) if not _TEMPORARY.match(rule) else ()
    return (*_thing(found), *(word for word in opening if word in _NARROWING - {"and"}))


def _thing(found: re.Match[str]) -> _Thing:
    return _stems(_ASIDE.sub("", found["thing"].replace("from now on", "")))


def _stems(text: str) -> _Thing:
    return tuple(word if word in _NARROWING else _SUFFIX.sub("", word) for word in words(text) if word not in _FILLERS)


def _sentences(text: str) -> list[cues.CueText]:
    return [cues.CueText(each, words(each)) for each in _SENTENCE_END.split(text)]
