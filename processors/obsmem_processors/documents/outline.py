"""Lays a file's sections out as one text, and cuts that text into paragraphs and tables."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import merge
from itertools import groupby

from obsmem_processors.documents.reading import Section
from obsmem_processors.prose import Paragraph, paragraphs
from obsmem_processors.prose.words import shorten
from obsmem_schemas.documents import Place
from obsmem_schemas.findings import Span

_PLACE_CHARS = 120
_MOST_PLACES = 5_000
_RULE = re.compile(r"\|(?: ?:?-+:? ?\|)+")
_HEADER_LINES = 4
_MARGIN_LINES = 2
_MARGIN_CHARS = 200
_PAGE_NUMBER = re.compile(r"(?<![\d.,])\d{1,3}(?![\d.,]?\d)")
_ONLY_A_NUMBER = re.compile(r"(?i)(?:page |- ?)?\d{1,4}(?: ?-| ?(?:of|/) ?\d{1,4})?")
_ASIDES = ("footnotes", "endnotes", "headers and footers")
_ASIDE_WEIGHT = 0.5


@dataclass(frozen=True, slots=True)
class DocumentTable:
    line: int
    header: str | None
    rows: Sequence[tuple[int, str]]
    """Each with its line."""


def assembled(sections: Sequence[Section]) -> tuple[str, tuple[Place, ...]]:
    """A line such as `[page 12]` opens each section that has a place."""
    texts: list[str] = []
    places: list[Place] = []
    line = 1
    for section in sections:
        text = section.text.replace("\0", "").strip("\n")
        if section.place:
            name = shorten(" ".join(section.place.split()), _PLACE_CHARS)
            text = f"[{name}]\n{text}".rstrip("\n")
            places.append(Place(line=line, name=name))
        texts.append(text)
        line += text.count("\n") + 2
    if len(places) > _MOST_PLACES:
        places[_MOST_PLACES:] = [Place(line=places[_MOST_PLACES].line, name="a later part")]
    return "\n\n".join(texts), tuple(places)


def place_of(places: Sequence[Place], line: int, last_line: int | None = None) -> str | None:
    first, last = (bisect_right(places, each, key=lambda place: place.line) for each in (line, last_line or line))
    if not first or first == last:
        return places[first - 1].name if first else None
    start, end = places[first - 1].name, places[last - 1].name
    return f"{start} to {end.removeprefix(start[: start.rfind(', ') + 2] if ', ' in start else '')}"


def span_of(places: Sequence[Place], line: int, last_line: int, entry: int = 0) -> Span:
    return Span(entry=entry, line=line, last_line=last_line, place=place_of(places, line, last_line))


def outline(text: str, places: Sequence[Place]) -> Iterator[Paragraph | DocumentTable]:
    """In order, without what stands between pages, so that a sentence which runs over two is whole."""
    lines = text.split("\n")
    margins = dict(_margins(lines, places))
    for number in (*(number for number, is_first in margins.items() if not is_first), *(each.line for each in places)):
        lines[number - 1] = ""
    tables = []
    for is_row, run in groupby(enumerate(lines, 1), lambda each: each[1].startswith("|") and each[1].endswith("|")):
        if is_row:
            tables.append(_table(list(run)))
    for table in tables:
        lines[table.line - 1 : table.rows[-1][0]] = [""] * (table.rows[-1][0] - table.line + 1)
    prose = (_weighed(each, places, each.line in margins) for each in paragraphs("\n".join(lines)))
    return merge(prose, tables, key=lambda each: each.line)


def _table(rows: list[tuple[int, str]]) -> DocumentTable:
    rule = next((n for n, (_, row) in enumerate(rows[:-1][:_HEADER_LINES]) if n and _RULE.fullmatch(row)), None)
    if rule is None:
        return DocumentTable(rows[0][0], None, rows)
    return DocumentTable(rows[0][0], "\n".join(row for _, row in rows[:rule]), rows[rule + 1 :])


def _weighed(paragraph: Paragraph, places: Sequence[Place], is_margin: bool) -> Paragraph:
    is_aside = paragraph.text.startswith((">", "Picture: ")) or (place_of(places, paragraph.line) or "").endswith(
        _ASIDES
    )
    return replace(paragraph, weight=_ASIDE_WEIGHT) if is_aside or is_margin else paragraph


def _margins(lines: Sequence[str], places: Sequence[Place]) -> Iterator[tuple[int, bool]]:
    """Page numbers, and lines that head or end most pages but for the page's number; and whether each is the first."""
    pages: dict[object, list[int]] = defaultdict(list)
    ends = [place.line for place in places[1:]] + [len(lines) + 1]
    count = 0
    for place, end in zip(places, ends, strict=False):
        if not place.name.rpartition(", ")[2].startswith("page "):
            continue
        count += 1
        filled = [number for number in range(place.line + 1, end) if lines[number - 1].strip()]
        for number in {*filled[:_MARGIN_LINES], *filled[-_MARGIN_LINES:]}:
            line = lines[number - 1].strip()
            if _ONLY_A_NUMBER.fullmatch(line) and (number in (filled[0], filled[-1]) or not line.isdigit()):
                yield number, False
            elif len(line) <= _MARGIN_CHARS and line[0] != "|":
                pages[line].append(number)
                for found in _PAGE_NUMBER.finditer(line):
                    pages[line[: found.start()], line[found.end() :], int(found[0]) - count].append(number)
    for form, numbers in pages.items():
        if len(numbers) >= max(2 if isinstance(form, str) else 3, 0.4 * count):
            yield from ((number, number == min(numbers)) for number in numbers)
