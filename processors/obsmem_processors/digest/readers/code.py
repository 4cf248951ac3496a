"""Source code: an outline of its definitions."""

import re
from collections.abc import Iterator

from obsmem_processors.digest.records import Heading, Outline
from obsmem_processors.digest.text import excerpt, numbered

_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|async|pub(?:\(\w+\))?|public|private|protected|static|abstract|final|unsafe|data) )*"
    r"(?:(?:def|class|fn|fun|func|function|interface|struct|enum|trait|impl|type|module|namespace|object|CREATE)[ <]"
    r"|(?:const|let) \w+ = (?:async )?(?:\([^()]*\) =>|function)"
    r"|(?!(?:if|for|while|switch|catch|return|else|new|with)\b)(?:[\w<>\[\]*&:,]+ +\*?){0,4}[\w:~]+\([^;]*\{$"
    r"|(?<=[cde] )[\w<>\[\], ]+ \w+\()"
)
_CONSTANT = re.compile(r"(?:export |const |static |#define )*_?[A-Z][A-Z0-9_]+\b|package ")
_IMPORT = re.compile(r"(?:import|from|use|using|require|#include)\b")
_DOCUMENTATION = re.compile(r"\s*(?:\"\"\"|///|/\*\*|//!) ?\w")
_REMINDER = re.compile(r"\b(?:TODO|FIXME|HACK|XXX)\b")
_WORD = re.compile(r"\w")
_LINE_CHARS = 160


def read(text: str) -> list[Outline]:
    return [Outline(_headings(text), "lines")]


def _headings(text: str) -> Iterator[Heading]:
    """Definitions stand above what describes them, and that above the statements."""
    for number, whole in numbered(text):
        if not (line := excerpt(whole.rstrip(), _LINE_CHARS)):
            continue
        indent = len(line) - len(line.lstrip())
        if _DEFINITION.match(line):
            depth = bool(indent) + (" _" in line.partition("(")[0])
        elif number <= 3 or _REMINDER.search(line) or _CONSTANT.match(line):
            depth = 2
        elif _DOCUMENTATION.match(line) or _IMPORT.match(line):
            depth = 3
        else:
            depth = 4 + indent if _WORD.search(line) else 100
        yield Heading(number, line, depth)
