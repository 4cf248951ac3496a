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
    """Lines that were wrapped stay together, so that sentences stay whole."""
    lines: list[str] = []
    start = chars = 0
    for number, found in enumerate(_LINE.finditer(text), 1):
        line = found[0].strip()
        if lines and (not line or chars > _PARAGRAPH_CHARS or _starts_anew(lines[-1], line)):
            yield _paragraph(start, lines)
            lines, chars = [], 0
        if line:
            start = start if lines else number
            lines.append(line)
            chars += len(line)
    if lines:
        yield _paragraph(start, lines)


def _starts_anew(before: str, line: str) -> bool:
    if before.startswith("#"):
        return True
    return not line[0].islower() and (len(before) < _WRAPPED_CHARS or _ITEM.match(line) is not None)


def _paragraph(line: int, lines: list[str]) -> Paragraph:
    text = "\n".join(lines)
    return Paragraph(line, text, heading=len(text) < _HEADING_CHARS and (text.isupper() or bool(_HEADING.match(text))))
