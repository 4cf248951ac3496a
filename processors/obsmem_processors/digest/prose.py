"""Prose in any language: headings, and the sentences that carry names, dates, amounts and obligations."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from obsmem_processors.digest.lines import line_count, numbered
from obsmem_processors.digest.pieces import ERROR, ORDINARY, Extract, Piece
from obsmem_processors.digest.severity import Severity, assess

_PARAGRAPH_CHARS = 20_000
_REMEMBERED = 100_000
_SENTENCE = re.compile(
    r"\S.{0,600}?(?:(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|No|Co|vs|Nr))(?<!\b(?:Inc|Ltd|Mrs|Art|Sec|e\.g|i\.e))(?<!Corp)"
    r"(?<![\s.]\d)(?<![\s.]\d\d)(?<!^\d)(?<!^\d\d)[.!?][\"'”’)]*(?=\s+[^\sa-z])|[。！？।؟]|\Z)"
    r"|\S.{300,600}[;,](?=\s)|\S.{0,600}(?=\s)|\S.{0,600}",
    re.DOTALL,
)
_NEW_BLOCK = re.compile(r"\s*(?:#{1,6} |[-*•] |\(?\w{1,3}[.)] |\d+(?:\.\d+)+ |[\w ]{1,20}: |(?:ERROR|FATAL)\b)")
_HEADING = re.compile(
    r"#{1,6} |(?:\d+(?:\.\d+)*\.?|(?i:article|section|chapter|schedule|exhibit) \w+\.?)\s+\w|第.{1,4}[条章條]"
)
_ALARM = re.compile(r"\b(?:ERROR|FATAL|PANIC|CRITICAL)\b|^(?i:error|fatal|panic):|\w(?:Error|Exception): ")
_NAME = re.compile(r"(?<=[^.!?] )[A-ZÀ-ÞΑ-ΩА-Я][^\W\d]+|[ァ-ヶー]{3,}|\w+[-_]\w*\d\w*")
_TERM = re.compile(r"[^\W\d_]{4,}+(?<![\u3040-\u9fff])|[\u3040-\u9fff\uac00-\ud7af]{2}")

# Searched for in the lower-cased sentence, each with its weight.
_CUES = (
    (0.3, re.compile(r"\d")),
    (1.0, re.compile(r"\b(?:1[5-9]|20)\d\d\b|\d[./-]\d\d?[./-]\d|\d ?[年月日년월일]|\d:\d\d")),
    (
        1.0,
        re.compile(r"[$€£¥₹₩] ?\d|\d ?(?:[%€元円원万]|percent|[mb]illion|usd|eur|dollars)|\b(?:usd|eur|gbp|chf) ?\d"),
    ),
    (
        0.9,
        re.compile(r"[\d)] (?:\w+ )?(?:day|week|month|year|hour|tage|monat|jahr|jour|mois|día|año)\w{0,2}\b"),
    ),
    (
        0.6,
        re.compile(
            r"\b(?:shall|must|may not|will not|agrees?|required|muss|müssen|verpflichtet|doi(?:t|vent)|s'engage|debe\w*"
            r"|dev(?:e|erá|ono)|moet|обязан\w*|долж\w+)\b|应当|必须|不得|なければ|ものとする|하여야|해야|يجب"
        ),
    ),
)
# What agreements and reports turn on. A topic counts for less each time that it comes up.
_TOPIC = re.compile(
    r"\b(?:terminat|expir|renew|initial term|govern(?:ed|ing)|liab|indemn|warrant|exclusiv|assign|transferable|penalt"
    r"|liquidated|audit|insurance|royalt|revenue|compet|solicit|perpetu|irrevoc|minimum|unlimited|exceed|ownership"
    r"|effective date|entered into|by and between|change (?:of|in) control|first refusal|grants|beneficiar|escrow"
    r"|deadline|decid|root cause|kündig|haftung|résili|rescis)|解除|违约|期限"
)


@dataclass(frozen=True, slots=True)
class Paragraph:
    line: int
    text: str
    heading: bool = False
    weight: float = 1.0


def extract(text: str) -> Extract:
    return Extract(f"extracts of a text, {line_count(text):,} lines", pieces(_paragraphs(text)))


def pieces(paragraphs: Iterable[Paragraph]) -> Iterator[Piece]:
    terms: set[str] = set()
    topics: Counter[str] = Counter()
    order = 0
    for paragraph in paragraphs:
        line, counted = paragraph.line, 0
        for place, found in enumerate(_SENTENCE.finditer(paragraph.text)):
            line, counted = line + paragraph.text.count("\n", counted, found.start()), found.start()
            sentence = " ".join(found[0].split())
            if sentence in terms or not any(map(str.isalnum, sentence)):
                continue
            if len(terms) > _REMEMBERED:
                terms.clear()
            opening = 2.0 / (1 + order / 3) + (0.4 if place == 0 else 0)
            score = (_score(sentence, terms, topics) + opening) * paragraph.weight
            terms.add(sentence)
            order += paragraph.weight == 1 and len(sentence) > 40
            if _ALARM.search(sentence) and not sentence.isupper() and assess(sentence)[0] >= Severity.ERROR:
                yield Piece(sentence, ERROR + 0.1, line, error=True)
                continue
            score = max(score, 2.5 * paragraph.weight) if paragraph.heading else score
            rank = ORDINARY + (ERROR - ORDINARY) * score / (score + 3)
            yield Piece(sentence, rank if paragraph.weight > 0.5 and "....." not in sentence else rank / 3, line)


def _score(sentence: str, known_terms: set[str], known_topics: Counter[str]) -> float:
    """What it carries for its length. Words and names count when they are new to the text."""
    lower = sentence.lower()
    terms = set(_TERM.findall(lower))
    names = set(_NAME.findall(sentence)) if not sentence.isupper() else set()
    new_names = sum(name.lower() not in known_terms for name in names)
    novelty = len(terms - known_terms) / (len(terms) + 4)
    known_terms |= terms
    carried = sum(weight for weight, cue in _CUES if cue.search(lower)) + 0.35 * min(new_names, 4) + novelty
    topics = sorted(set(_TOPIC.findall(lower)))
    known_topics.update(topics)
    carried += min(3.0, sum(0.5 + 1.5 / known_topics[topic] ** 0.5 for topic in topics))
    return carried * min(1.0, (len(terms) + 1) / 5) / math.sqrt(max(1.0, len(sentence) / 250))


def _paragraphs(text: str) -> Iterator[Paragraph]:
    """Joins lines that were wrapped, so that sentences stay whole."""
    lines: list[str] = []
    start = chars = 0
    for number, line in numbered(text):
        ended = lines and (len(lines[-1].strip()) < 45 or chars > _PARAGRAPH_CHARS or _NEW_BLOCK.match(line))
        if lines and (not line.strip() or (ended and not line.lstrip()[:1].islower()) or chars > _PARAGRAPH_CHARS):
            yield _paragraph(start, lines)
            lines, chars = [], 0
        if line.strip():
            start = start if lines else number
            lines.append(line)
            chars += len(line)
    if lines:
        yield _paragraph(start, lines)


def _paragraph(line: int, lines: list[str]) -> Paragraph:
    text = "\n".join(lines).strip()
    return Paragraph(line, text, heading=len(text) < 90 and (text.isupper() or bool(_HEADING.match(text))))
