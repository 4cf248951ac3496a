"""Finds the lines that an observation came from, and cuts an original into pages.

An observation names its entries but no lines, and may shorten or reword them. So lines are chosen by the words that
they share with it, rare words counting most. All goes by offsets, since an original may be one line or millions.
"""

import math
import re
from collections.abc import Iterator
from itertools import islice

Span = tuple[int, int]

PAGE_CHARS = 20_000
PAGE_LINES = 200
_LINES_BEFORE = 40
_MOST_TERMS = 60
_MOST_MATCHES = 50
_HITS_PER_TERM = 100
_REACH_CHARS = 300  # Of a longer line, only this much on each side of a hit is marked.
_LEAST_SHARE = 0.12
_WORD = re.compile(r"\w+")


def matching_lines(text: str, wanted: str, within: Span) -> list[Span]:
    """The best first; then those that hold the rest of `wanted`; then the repeats of all these."""
    lowered = _lower(text[within[0] : within[1]])
    weights = _weights(lowered, _lower(wanted))
    spans = sorted({span for term in weights for span in islice(_lines_with(lowered, term), _HITS_PER_TERM)})
    terms = {(start, end): {term for term in weights if term in lowered[start:end]} for start, end in spans}
    least, missing = _LEAST_SHARE * sum(weights.values()), set(weights)

    def gain(span: Span) -> float:
        return math.fsum(weights[term] for term in terms[span] & missing)

    chosen: list[Span] = []
    while spans and gain(best := max(spans, key=gain)) >= least:
        chosen.append(best)
        missing -= terms[best]
    kinds = [terms[span] for span in chosen]
    for span in (span for span in spans if terms[span] in kinds):
        if len(chosen) < _MOST_MATCHES and all(span[1] <= start or end <= span[0] for start, end in chosen):
            chosen.append(span)
    return [(start + within[0], end + within[0]) for start, end in chosen]


def share_found(text: str, wanted: str, matches: list[Span]) -> float:
    """How much of `wanted`'s words the matches hold, from 0 to 1. Unlike their weights, it compares entries."""
    found = _lower("\n".join(text[start:end] for start, end in matches if end - start <= PAGE_CHARS))
    words = set(_WORD.findall(_lower(wanted)))
    return sum(len(word) for word in words if word in found) / (sum(map(len, words)) or 1)


def line_span(text: str, number: int) -> Span:
    """Of the last line, if there are fewer."""
    start = 0
    for line_end in islice(re.finditer("\n", text), number - 1):
        start = line_end.end()
    return start, end if (end := text.find("\n", start)) >= 0 else len(text)


def page_from(text: str, start: int) -> Span:
    part = text[start : start + PAGE_CHARS]
    *whole, rest = part.split("\n", PAGE_LINES)
    is_last = len(whole) < PAGE_LINES and start + len(part) == len(text)
    return start, start + len(part) - (0 if is_last or not whole else len(rest))


def page_until(text: str, end: int, lines: int = PAGE_LINES) -> Span:
    start = max(end - PAGE_CHARS * lines // PAGE_LINES, 0)
    rest, *whole = text[start : max(end - 1, 0)].rsplit("\n", lines)
    is_first = len(whole) < lines and start == 0
    return start + (0 if is_first or not whole else len(rest) + 1), end


def page_around(text: str, match: Span) -> Span:
    start, end = page_from(text, page_until(text, match[0], _LINES_BEFORE)[0])
    return start, max(end, min(match[1], start + PAGE_CHARS))


def pieces(text: str, page: Span, marked: list[Span]) -> list[str]:
    """The page's text, in which every second piece is marked."""
    position, end = page
    cut = []
    for mark in sorted(marked):
        first, last = max(mark[0], position), min(mark[1], end)
        if first < last:
            cut += [text[position:first], text[first:last]]
            position = last
    return [*cut, text[position:end]]


def _weights(lowered: str, wanted: str) -> dict[str, float]:
    """For the words of `wanted` that occur, and its unbroken stretches: a line of common words is found by those."""
    stretches = (each.strip() for each in wanted.split("…"))
    terms = dict.fromkeys(filter(None, [*stretches, *_WORD.findall(wanted)]))
    counts = {term: lowered.count(term) for term in islice(terms, _MOST_TERMS)}
    lines = lowered.count("\n") + 1
    return {term: math.log(1 + lines / count) * min(len(term), 8) for term, count in counts.items() if count}


def _lines_with(text: str, term: str) -> Iterator[Span]:
    end = 0
    while (hit := text.find(term, end)) >= 0:
        start, stop = max(hit - _REACH_CHARS, 0), min(hit + len(term) + _REACH_CHARS, len(text))
        line_end = text.find("\n", hit + len(term), stop)
        end = stop if line_end < 0 else line_end
        yield text.rfind("\n", start, hit) + 1 or start, end


def _lower(text: str) -> str:
    """Of the same length: `İ` is the one letter whose lower case is longer."""
    return text.replace("İ", "I").lower()
