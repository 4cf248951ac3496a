"""Cuts a message in Markdown into sections and sentences. Each sentence knows the heading or lead-in above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from obsmem_processors.prose.sentences import LONGEST_CHARS, sentences

_WRAPPED_CHARS = 55
"""A line shorter than this was ended on purpose."""

_BULLET = re.compile(r"(?:([-*•+])|\d{1,2}[.)])\s+")
_HEADING = re.compile(r"#{1,6}\s+|\*\*[^*]+\*\*:?$")
_BOLD = re.compile(r"\*\*([^\s*](?:[^*]{0,200}[^\s*])?)\*\*")
_HEADING_LEVEL, _TEXT_LEVEL, _CODE_LEVEL = -2, -1, 1_000_000

SectionLines = list[tuple[int, str]]
"""Its lines that are not blank, with their numbers."""


@dataclass(slots=True)
class Sentence:
    text: str
    lines: tuple[int, int]
    under: int | None = None
    """The position in its section of the heading or item that it stands under."""
    code: bool = False


def sections(text: str) -> Iterator[SectionLines]:
    """Splits a text at blank lines, except in fenced code and after a heading or a colon."""
    section: SectionLines = []
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.rstrip():
            fenced ^= line.lstrip().startswith("```")
            section.append((number, line))
        elif section and not (fenced or section[-1][1].endswith((":", "：")) or _HEADING.match(section[-1][1])):
            yield section
            section = []
    if section:
        yield section


def outline(section: SectionLines) -> list[Sentence]:
    number, line = section[0]
    if len(section) == 1 and line[0].isalpha() and "**" not in line:  # As most messages are.
        return [Sentence(said, (number, number)) for _, _, said in sentences(line)]
    found: list[Sentence] = []
    above: list[tuple[int, int]] = []
    for level, run in _runs(section):
        while above and above[-1][0] >= level:
            above.pop()
        under, lines, code = above[-1][1] if above else None, (run[0][0], run[-1][0]), level == _CODE_LEVEL
        text = " ".join(part for _, part in run)
        parts = sentences(text, LONGEST_CHARS) if code else sentences(_BOLD.sub(r"\1", text) if "**" in text else text)
        if made := [Sentence(said, lines, under, code) for _, _, said in parts]:
            found += made
            above.append((level, len(found) - 1))
    return found


def _runs(section: SectionLines) -> Iterator[tuple[int, SectionLines]]:
    """Lines that belong together, as wrapped ones and a fence's content do, with their depth."""
    level, fenced = _TEXT_LEVEL, False
    run: SectionLines = []
    for number, line in section:
        text = line.lstrip()
        fence, bullet, heading = text.startswith("```"), _BULLET.match(text), _HEADING.match(text)
        wraps = run and not (bullet or heading) and level != _HEADING_LEVEL and _continues(run[-1][1], text)
        if not fence and (fenced or wraps):
            run.append((number, text))
            continue
        if run:
            yield level, run
        indent = len(line) - len(text)
        if fence:
            fenced = not fenced
            level = _CODE_LEVEL
        elif heading:
            level, text = _HEADING_LEVEL, text.lstrip("# ")
        elif bullet and bullet[1]:  # Dashes often stand under a numbered line without being indented.
            level, text = 2 * indent + 1, text[bullet.end() :]
        else:
            level = 2 * indent if bullet or indent else _TEXT_LEVEL
        run = [] if fence else [(number, text)]
    if run:
        yield level, run


def _continues(line: str, following: str) -> bool:
    if line.endswith((".", ":", "!", "?", "。")) or following[:1] in "|[{":
        return False
    return len(line) >= _WRAPPED_CHARS and not following[:4].isdigit()
