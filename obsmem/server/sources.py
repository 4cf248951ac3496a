"""Finds the lines that an observation came from, and cuts an original into pages.

A span says exactly where. An observation without one, as an older version or a model may write, can reword its
source, so its lines are guessed by the words that they share with it, rare words counting most. All goes by offsets,
since an original may be one line or millions.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from obsmem_processors.grep import Grep
from obsmem_processors.pointers import JsonText
from obsmem_processors.recall import line_end
from obsmem_schemas.findings import Span

Extent = tuple[int, int]

PAGE_CHARS = 20_000
PAGE_LINES = 200
_LINES_BEFORE = 40
_MOST_TERMS = 60
_MOST_MATCHES = 50
_HITS_PER_TERM = 100
_REACH_CHARS = 300  # Of a longer line, only this much on each side of a hit is marked.
_LEAST_SHARE = 0.12
_LINE_FEED = re.compile("\n")
_WORD = re.compile(r"\w+")
_MOST_MARKS = 10_000
_MOST_SAMPLE_CHARS = 4_000
# A number or an id: a word with a digit, or a run of hexadecimal letters. Padding goes with the width of a number.
_VARYING = re.compile(r"\b(?:(?=\w*\d)\w+|[a-fA-F]{6,}\b)|( +)")


def matching_lines(text: str, wanted: str) -> list[Extent]:
    """The best first; then those that hold the rest of `wanted`; then the repeats of all these."""
    lowered = _lower(text)
    weights = _weights(lowered, _lower(wanted))
    extents = sorted({extent for term in weights for extent in islice(_lines_with(lowered, term), _HITS_PER_TERM)})
    terms = {(start, end): {term for term in weights if term in lowered[start:end]} for start, end in extents}
    least, missing = _LEAST_SHARE * sum(weights.values()), set(weights)

    def gain(extent: Extent) -> float:
        return math.fsum(weights[term] for term in terms[extent] & missing)

    chosen: list[Extent] = []
    while extents and gain(best := max(extents, key=gain)) >= least:
        chosen.append(best)
        missing -= terms[best]
    kinds = [terms[extent] for extent in chosen]
    for extent in (extent for extent in extents if terms[extent] in kinds):
        if len(chosen) < _MOST_MATCHES and all(extent[1] <= start or end <= extent[0] for start, end in chosen):
            chosen.append(extent)
    return chosen


def share_found(text: str, wanted: str, matches: list[Extent]) -> float:
    """How much of `wanted`'s words the matches hold, from 0 to 1. Unlike their weights, it compares entries."""
    found = _lower("\n".join(text[start:end] for start, end in matches if end - start <= PAGE_CHARS))
    words = set(_WORD.findall(_lower(wanted)))
    return sum(len(word) for word in words if word in found) / (sum(map(len, words)) or 1)


def opened(original: str, spans: Sequence[Span], shown: Span) -> tuple[str, list[Extent]]:
    """The text in which `shown` is seen, and where each of the spans stands in that. Spans in another are empty."""
    values = JsonText(original)
    text = with_line_feeds(original if (string := string_path(shown)) is None else values.open(string))

    def extent(span: Span) -> Extent:
        if string_path(span) != string:
            return 0, 0
        if span.line:
            return line_extent(text, span.line, span.last_line)
        return (0, 0) if span.path is None else values.extent(span.path)

    return text, [extent(span) for span in spans]


def repeats(text: str, sample: Extent) -> list[Extent]:
    """The other records that differ from the sample only in numbers and ids."""
    start, end = sample
    if not 0 < end - start <= _MOST_SAMPLE_CHARS:
        return []
    if start == 0 or text[start - 1] == "\n":
        opening = "^"
    elif text[start] == "{":
        opening = ""
    else:  # A bare value is like too many others, and looking for it at every place would be slow.
        return []
    parts, position = [], start
    for varying in _VARYING.finditer(text, start, end):
        parts += [re.escape(text[position : varying.start()]), " ++" if varying[1] else r"\w++"]
        position = varying.end()
    closing = "$" if text[end : end + 1] in ("", "\n") else ""
    pattern = re.compile("".join([opening, *parts, re.escape(text[position:end]), closing]), re.MULTILINE)
    return [each.span() for each in islice(pattern.finditer(text), _MOST_MARKS) if each.span() != sample]


def extents_of(text: str, wanted: str) -> list[Extent]:
    return list(islice(Grep(text, wanted), _MOST_MARKS))


def string_path(span: Span) -> str | None:
    """The path of the JSON string whose lines the span counts. None if it counts the original's lines."""
    return span.path if span.line else None


def with_line_feeds(text: str) -> str:
    """Lines are then numbered as recall numbers them."""
    return text.replace(line_end(text), "\n")


def line_extent(text: str, first: int, last: int | None = None) -> Extent:
    """The offsets of these lines, or of the last line if the text has fewer."""
    start = _after_lines(text, 0, first - 1)
    end = text.find("\n", _after_lines(text, start, (last or first) - first))
    return start, end if end >= 0 else len(text)


def _after_lines(text: str, start: int, count: int) -> int:
    for found in islice(_LINE_FEED.finditer(text, start), max(count, 0)):
        start = found.end()
    return start


def page_from(text: str, start: int) -> Extent:
    part = text[start : start + PAGE_CHARS]
    *whole, rest = part.split("\n", PAGE_LINES)
    is_last = len(whole) < PAGE_LINES and start + len(part) == len(text)
    return start, start + len(part) - (0 if is_last or not whole else len(rest))


def page_until(text: str, end: int, lines: int = PAGE_LINES) -> Extent:
    start = max(end - PAGE_CHARS * lines // PAGE_LINES, 0)
    rest, *whole = text[start : max(end - 1, 0)].rsplit("\n", lines)
    is_first = len(whole) < lines and start == 0
    return start + (0 if is_first or not whole else len(rest) + 1), end


def page_around(text: str, match: Extent) -> Extent:
    start, end = page_from(text, page_until(text, match[0], _LINES_BEFORE)[0])
    return start, max(end, min(match[1], start + PAGE_CHARS))


def pieces(text: str, page: Extent, marked: list[Extent]) -> list[str]:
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


def _lines_with(text: str, term: str) -> Iterator[Extent]:
    end = 0
    while (hit := text.find(term, end)) >= 0:
        start, stop = max(hit - _REACH_CHARS, 0), min(hit + len(term) + _REACH_CHARS, len(text))
        feed = text.find("\n", hit + len(term), stop)
        end = stop if feed < 0 else feed
        yield text.rfind("\n", start, hit) + 1 or start, end


def _lower(text: str) -> str:
    """Lower case of the same length. `İ` is the one letter whose lower case is longer."""
    return text.replace("İ", "I").lower()
