"""Chooses what a card says: the statements that tell the most that is new, within a budget."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import log
from statistics import median

from obsmem_processors.documents.outline import DocumentTable, span_of
from obsmem_processors.documents.statements import Statement, statements
from obsmem_processors.prose import Paragraph
from obsmem_processors.prose.ranking import form_weight
from obsmem_processors.prose.words import rarity, shorten, words
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.documents import Place
from obsmem_schemas.findings import Finding

MOST_FINDINGS = 20
TITLE_CHARS = 120
_CARD_TOKENS = range(200, 801)
_SHRINK = 6
_LINE_TOKENS = 8
_MOST_JUDGED = 20_000
_MOST_TABLES = 3
_OPENING = 3
_START = 30
_MOST_WEIGHT = 8.0
_HANDY_CHARS = 300
"""A longer statement takes the room of several."""
_FILLER = 0.25
"""What tells less than this share of the middling choice does not fill the room that is left."""
_OVERHEAD_WORDS = 12
"""Without it the shortest fragments would win."""
_REFERENCE = re.compile(r"\bet al\b|@\S+ \S+@|https?://|, (?:19|20)\d\d[a-z]?\)")
_TITLE_PARTS = 4


def card_tokens(document_tokens: int) -> int:
    return min(max(document_tokens // _SHRINK, _CARD_TOKENS[0]), _CARD_TOKENS[-1])


def title_of(parts: Sequence[Paragraph | DocumentTable]) -> str | None:
    """A heading near the start, or else a first line that is no sentence."""
    opening = [part for part in parts[:_TITLE_PARTS] if isinstance(part, Paragraph)]
    first = [
        each
        for each in opening[:1]
        if each is parts[0] and each.weight >= 1 and not each.text.endswith((".", ",", ":", "。"))
    ]
    titles = [each for each in opening if each.text.startswith("#")] + first + [e for e in opening if e.text.isupper()]
    texts = (" ".join(each.text.lstrip("#").split()) for each in titles if len(each.text) <= 2 * TITLE_CHARS)
    return next((shorten(text, TITLE_CHARS) for text in texts if any(map(str.isalpha, text))), None)


def main_findings(
    parts: Sequence[Paragraph | DocumentTable], places: Sequence[Place], title: str | None, tokens: int
) -> tuple[Finding, ...]:
    """Best first. A word counts only until a chosen statement has it, so they are about different things."""
    every = list({each.text: each for each in reversed(list(statements(parts))) if each.text != title}.values())[::-1]
    every = every[:: len(every) // _MOST_JUDGED + 1]
    held = [frozenset(words(each.text)) for each in every]
    values = _word_values(held)
    weights = _weights(every, held)

    def gain(number: int) -> float:
        return weights[number] * sum(map(values.__getitem__, held[number])) / (len(held[number]) + _OVERHEAD_WORDS)

    queue = [(-gain(number), number) for number in range(len(every))]
    heapq.heapify(queue)
    chosen: list[Statement] = []
    gains: list[float] = []
    while queue and len(chosen) < MOST_FINDINGS and tokens > _LINE_TOKENS:
        _, number = heapq.heappop(queue)
        if queue and (now := gain(number)) < 0.99 * -queue[0][0]:
            heapq.heappush(queue, (-now, number))
            continue
        if gain(number) <= _FILLER * (median(gains) if len(gains) > _OPENING + 2 else 0):
            break
        statement = every[number]
        has_tables_enough = statement.is_table and sum(each.is_table for each in chosen) >= _MOST_TABLES
        is_aside = statement.weight < 1 and len(chosen) >= _OPENING
        if has_tables_enough or is_aside or (chosen and len(held[number]) > tokens):
            continue
        if (cost := count_tokens(statement.text) + _LINE_TOKENS) <= tokens or not chosen:
            chosen.append(statement)
            gains.append(gain(number))
            tokens -= cost
            values.update({word: values[word] / 4 for word in held[number]})
    return tuple(_finding(each, 1 - number / MOST_FINDINGS, places) for number, each in enumerate(chosen))


def _word_values(held: Iterable[frozenset[str]]) -> dict[str, float]:
    """A word tells more if it is rare at large, and a little more if the document keeps coming back to it."""
    uses = Counter(word for each in held for word in each)
    return {word: (0.1 + rarity(word)) * (1 + log(min(count, 8)) / 3) for word, count in uses.items()}


def _weights(every: Sequence[Statement], held: Sequence[frozenset[str]]) -> list[float]:
    """A document says first what it is about: in its first sentences, its first table and its first labelled lines."""
    weights, opening = [], _OPENING
    firsts = {next((n for n, each in enumerate(every) if each.is_table and each.weight >= 1), None)}
    firsts |= {next((n for n, each in enumerate(every[:_START]) if each.is_form), None)}
    for number, (statement, found) in enumerate(zip(every, held, strict=True)):
        text = statement.text
        weight = 2.0 if statement.is_table or statement.is_form else min(form_weight(text, found), _MOST_WEIGHT)
        is_sentence = len(found) > 7 and text.endswith((".", "。")) and not text.isupper() and text[0] not in "(*["
        if opening and is_sentence and statement.weight >= 1 and number < _START:
            weight, opening = max(weight, 2.0) * (1 + opening**2 / 2), opening - 1
        weight *= 5 if number in firsts else 0.3 if _REFERENCE.search(text) else 1.2 if statement.opens else 1.0
        length = 1 if statement.is_table else min(_HANDY_CHARS / len(text), 1) ** 0.7
        weights.append(weight * statement.weight * length)
    return weights


def _finding(statement: Statement, rank: float, places: Sequence[Place]) -> Finding:
    span = span_of(places, statement.line, statement.last_line)
    return Finding(text=statement.text, rank=round(rank, 2), line=statement.line, span=span)
