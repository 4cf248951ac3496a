"""Cuts prose and Markdown into paragraphs of sentences, each of which knows the line that it stands under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_LONGEST_CHARS = 1_500
_WRAPPED_CHARS = 55
"""A line shorter than this was ended on purpose."""

_BULLET = re.compile(r"(?:([-*•+])|\d{1,2}[.)])\s+")
_HEADING = re.compile(r"#{1,6}\s+|\*\*[^*]+\*\*:?$")
_BOLD = re.compile(r"\*\*([^\s*](?:[^*]{0,200}[^\s*])?)\*\*")
_END = re.compile(r"[.!?。！？।؟](?:(?<![.!?])|[\"”')]?(?= [^a-z]))")
_ABBREVIATION = re.compile(
    r"(?:^[\d.]+|\b(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|Jr|Sr|No|Inc|Ltd|Co|Corp|Fig|Sec|Art|vs|approx|e\.g|i\.e))\.$"
)
_HEADING_LEVEL, _TEXT_LEVEL = -2, -1


@dataclass(slots=True)
class Sentence:
    text: str
    under: int | None = None
    """The position in its paragraph of the heading or item that it stands under."""
    code: bool = False


def paragraphs(text: str) -> Iterator[str]:
    """Blank lines part them, except in fenced code and after a heading or a colon."""
    if "\n" not in text:
        yield text
        return
    lines: list[str] = []
    fenced = False
    for line in text.splitlines():
        if stripped := line.strip():
            fenced ^= stripped.startswith("```")
            lines.append(line.rstrip())
        elif lines and not (fenced or lines[-1].endswith((":", "：")) or _HEADING.match(lines[-1])):
            yield "\n".join(lines)
            lines = []
    if lines:
        yield "\n".join(lines)


def sentences(paragraph: str) -> list[Sentence]:
    if "**" in paragraph or "\n" in paragraph:
        return _outline(paragraph)
    return [Sentence(text) for text in _split(paragraph)]


def _outline(paragraph: str) -> list[Sentence]:
    found: list[Sentence] = []
    above: list[tuple[int, int]] = []
    for level, line, code in _lines(paragraph):
        while above and above[-1][0] >= level:
            above.pop()
        under = above[-1][1] if above else None
        texts = _pieces(" ".join(line.split())) if code else _split(_BOLD.sub(r"\1", line))
        found += [Sentence(text, under, code) for text in texts]
        if texts:
            above.append((level, len(found) - 1))
    return found


def _lines(paragraph: str) -> Iterator[tuple[int, str, bool]]:
    """Each line's depth and text, and whether it is code. Wrapped lines are joined, and so is a fence's content."""
    for number, part in enumerate(re.split(r"^[ \t]*```.*$", paragraph, flags=re.MULTILINE)):
        if number % 2:
            yield _LONGEST_CHARS, part, True
            continue
        level = _TEXT_LEVEL
        wrapped: list[str] = []
        for line in filter(None, part.split("\n")):
            text = line.lstrip()
            indent = len(line) - len(text)
            bullet, heading = _BULLET.match(text), _HEADING.match(text)
            if wrapped and not (bullet or heading) and level != _HEADING_LEVEL and _continues(wrapped[-1], text):
                wrapped.append(text)
                continue
            if wrapped:
                yield level, " ".join(wrapped), False
            if heading:
                level, text = _HEADING_LEVEL, text.lstrip("# ")
            elif bullet and bullet[1]:  # Dashes often stand under a numbered line without being indented.
                level, text = 2 * indent + 1, text[bullet.end() :]
            else:
                level = 2 * indent if bullet or indent else _TEXT_LEVEL
            wrapped = [text]
        if wrapped:
            yield level, " ".join(wrapped), False


def _continues(line: str, following: str) -> bool:
    if line.endswith((".", ":", "!", "?", "。")) or following[:1] in "|[{":
        return False
    return len(line) >= _WRAPPED_CHARS and not following[:4].isdigit()


def _split(line: str) -> list[str]:
    line = " ".join(line.split())
    found: list[str] = []
    start = 0
    for stop in _END.finditer(line):
        end = stop.end()
        if not _ABBREVIATION.search(line[max(start, end - 12) : end].lstrip()):
            found += _pieces(line[start:end].lstrip())
            start = end
    return found + _pieces(line[start:].lstrip())


def _pieces(text: str) -> list[str]:
    """Text that never ends a sentence is cut anyway, between words if it has any."""
    pieces = []
    start = 0
    while len(text) - start > _LONGEST_CHARS:
        space = text.rfind(" ", start + _LONGEST_CHARS // 2, start + _LONGEST_CHARS)
        end = space + 1 if space > 0 else start + _LONGEST_CHARS
        pieces.append(text[start:end].rstrip())
        start = end
    return [*pieces, text[start:]] if text else pieces
