"""Finds a document's paragraphs and headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_PARAGRAPH_CHARS = 20_000
_HEADING_CHARS = 90
_WRAPPED_CHARS = 45
"""A line shorter than this was ended on purpose."""

_LINE = re.compile(r"^.*", re.MULTILINE)
_ITEM = re.compile(r"\s*(?:#{1,6} |[-*•] |\(?\w{1,3}\) |\w{1,3}\. |\d+(?:\.\d+)+ |[\w ]{1,20}: |(?:ERROR|FATAL)\b)")
_PAGE_NUMBER = re.compile(r"(?:Page |- ?)?\d{1,3}(?: ?-)?")
_AFTER_PAGE_BREAK = re.compile(r"(?:\d{1,3} +)?[a-zà-ÿа-я]+\b(?![.)])")
_HEADING = re.compile(
    r"#{1,6} |(?:\d+(?:\.\d+)*\.?|(?i:article|section|chapter|schedule|exhibit) \w+\.?)\s+\w|第.{1,4}[条章條]"
)


@dataclass(frozen=True, slots=True)
class Paragraph:
    line: int
    """Where it starts, from 1. Its text keeps its line breaks."""
    text: str
    heading: bool = False
    weight: float = 1.0
    """Under 1 for what stands beside the main text, such as a page's navigation."""


def paragraphs(text: str) -> Iterator[Paragraph]:
    """Lines that were wrapped stay together, even across a page break, so that sentences stay whole."""
    lines: list[str] = []
    start = last = chars = 0
    for number, found in enumerate(_LINE.finditer(text), 1):
        line = found[0].strip()
        if not line or (number > last + 1 and _PAGE_NUMBER.fullmatch(line)):
            continue
        gap = number - last - 1
        if lines and (chars > _PARAGRAPH_CHARS or not (_runs_on if gap else _wraps)(lines[-1], line)):
            yield _paragraph(start, lines)
            lines, chars = [], 0
        start, last = start if lines else number, number
        lines += [""] * gap * bool(lines) + [line]
        chars += gap + len(line)
    if lines:
        yield _paragraph(start, lines)


def _wraps(before: str, line: str) -> bool:
    if before.startswith("#"):
        return False
    return line[0].islower() or (len(before) >= _WRAPPED_CHARS and not _ITEM.match(line))


def _runs_on(before: str, line: str) -> bool:
    """After blank lines."""
    unfinished = len(before) >= _WRAPPED_CHARS and (before[-1].islower() or before[-1] == ",")
    return unfinished and _AFTER_PAGE_BREAK.match(line) is not None


def _paragraph(line: int, lines: list[str]) -> Paragraph:
    text = "\n".join(lines)
    return Paragraph(line, text, heading=len(text) < _HEADING_CHARS and (text.isupper() or bool(_HEADING.match(text))))
