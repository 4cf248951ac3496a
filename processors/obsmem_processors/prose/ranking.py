"""Ranks a document's sentences by what they tell for their length.

A word tells more if it is rare at large, and if the text has not used it yet. A sentence's form then multiplies that.
The word lists are of grammar and units, never of topics.
"""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass

from obsmem_processors.prose.layout import Paragraph
from obsmem_processors.prose.sentences import sentences
from obsmem_processors.prose.words import listed, rarity, words
from obsmem_processors.scanning import finder

_REMEMBERED = 100_000
_OPENING_SENTENCES = 4
_FRAGMENT_CHARS = 12
"""So little, such as "Term." or "No.", belongs with the sentence after it."""
_LEAD_IN_CHARS = 200
_KNOWN_WORD = 0.3
_OVERHEAD_TOKENS = 10
"""Without it the shortest fragments would win."""
_MIDDLING = 0.5
_HEADING_WORTH = 0.45

_BINDING = listed("""
    shall must may muss müssen darf dürfen doit doivent debe deben deberá deve devono deverá moet должен должна обязан
    يجب""")
_PERFORMING = listed("hereby hiermit grants assigns waives warrants guarantees appoints undertakes disclaims certifies")
"""With these the sentence is itself the act."""
_EXCEPTING = listed("except unless provided notwithstanding solely außer sofern sauf salvo excepto")
_DEFINING = listed("mean means meaning")
_binds_unspaced = finder("应当|必须|不得|なければ|ものとする|하여야|해야")
_has_amount = finder(
    r"[$€£¥₹₩%]|\d ?[元円원万年月日天년월일]|(?-u:\b)(?:USD|EUR|GBP|CHF|percent|dollars"
    r"|(?:minute|hour|day|week|month|year)s?|(?:Stunde|Tage?|Woche|Monate?|Jahre?)n?"
    r"|(?:heure|jour|semaine|hora|día|semana|año)s?|mois|meses)(?-u:\b)"
)
_has_bound = finder(
    r"(?:^| )(?:[Aa]t (?:least|most)|up to|(?:less|more|fewer|later) than|exceed|minimum|maximum|mindestens|höchstens"
    r"|spätestens|au moins|au plus|al menos)|至少|不超过|以内"
)
_names_a_term = finder(r"\((?:[A-Za-z]+,? ){0,3}[\"“„«]")
_tells_of_a_fault = finder(
    r"(?:ERROR|FATAL|PANIC|CRITICAL)[\]:]|^(?:ERROR|FATAL) .*[a-z]|(?:Error|Exception|panic): |^(?:error|fatal): "
)
_GOVERNING = listed("not no never don't cannot prohibited forbidden except excluding unless if nicht keine pas не")
"""A list under a line with one of these would mislead without that line, so each item repeats it."""
_LISTED = re.compile(r"(?:[-*•]|\(?\w{1,4}\)|\w{1,3}\.)\s")
_DIGIT = re.compile(r"\d")
_SUPPOSING = re.compile(r"(?:\S{1,8} )?(?:If|In the event|In case|Should) ")


@dataclass(frozen=True, slots=True)
class RankedSentence:
    line: int
    text: str
    worth: float
    """From 0 to 1. An ordinary sentence has about 0.3, and one with an amount or a limit over 0.5."""
    last_line: int


def ranked_sentences(paragraphs: Iterable[Paragraph]) -> Iterator[RankedSentence]:
    """In the source's order, in one pass and in bounded memory. A sentence that is repeated comes once."""
    known: set[str] = set()
    said: set[int] = set()
    opening = _OPENING_SENTENCES
    lead_in = ""
    for paragraph in paragraphs:
        line, counted, leads = paragraph.line, 0, True
        lead_in = lead_in if lead_in and _LISTED.match(paragraph.text) else ""
        for start, end, text in sentences(paragraph.text, _FRAGMENT_CHARS):
            if hash(text) in said or not (found := set(words(text))):
                continue
            if len(known) + len(said) > _REMEMBERED:
                known.clear()
                said.clear()
            said.add(hash(text))
            if lead_in and not start:
                text = f"{lead_in} … {text}"
            elif text.endswith((":", "：")):
                lead_in = "" if _GOVERNING.isdisjoint(found) else _ending(text)
            weight = form_weight(text, found) * (1.2 if leads else 1.0)
            if opening and paragraph.weight >= 1:
                weight, opening = 3.0 * max(weight, 1.0), opening - 1
            leads = len(found) < 8
            told = _KNOWN_WORD * len(found) + sum(map(rarity, found - known))
            known |= found
            gain = weight * told / (len(text.encode(errors="replace")) / 5 + _OVERHEAD_TOKENS)
            worth = max(gain / (gain + _MIDDLING), _HEADING_WORTH * paragraph.heading)
            line, counted = line + paragraph.text.count("\n", counted, start), start
            last_line = line + paragraph.text.count("\n", start, end)
            yield RankedSentence(line, text, worth * min(paragraph.weight, 1.0), last_line)


def _ending(text: str) -> str:
    return text if len(text) <= _LEAD_IN_CHARS else "…" + text[-_LEAD_IN_CHARS:].split(" ", 1)[-1]


def form_weight(text: str, found: Set[str]) -> float:
    """A sentence's weight: higher for faults, amounts, limits and commitments, lower for fragments and suppositions."""
    if _tells_of_a_fault(text):
        return 20.0
    if len(found) < 3 or "....." in text:
        return 0.2
    weight = 1.0 if len(found) > 5 and not text.isupper() else 0.3
    if _has_amount(text):
        weight *= 2.0
    if _has_bound(text):
        weight *= 2.0
    if not _PERFORMING.isdisjoint(found):
        weight *= 2.5
    if not _EXCEPTING.isdisjoint(found):
        weight *= 1.4
    if "(" in text and _names_a_term(text):
        weight *= 1.7
    if _DIGIT.search(text, 8):  # Past the section's number.
        weight *= 1.2
    if not _BINDING.isdisjoint(found) or (not text.isascii() and _binds_unspaced(text)):
        weight *= 1.3
    if ('"' in text or "“" in text) and not _DEFINING.isdisjoint(found):
        weight *= 0.4
    return weight * 0.6 if _SUPPOSING.match(text) else weight
