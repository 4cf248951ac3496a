"""Source code: an outline of its definitions."""

import re
from collections.abc import Iterator

from obsmem_processors.digest.lines import line_count, numbered
from obsmem_processors.digest.pieces import NOTABLE, ORDINARY, Extract, Piece, excerpt
from obsmem_processors.digest.severity import Severity, assess

DEFINITION = re.compile(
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


def extract(text: str) -> Extract:
    return Extract(f"outline of source code, {line_count(text):,} lines", _pieces(text))


def _pieces(text: str) -> Iterator[Piece]:
    for number, whole in numbered(text):
        line = excerpt(whole.rstrip(), _LINE_CHARS)
        if not _WORD.search(line):
            continue
        indent = len(line) - len(line.lstrip())
        if DEFINITION.match(line):
            rank = NOTABLE + 0.1 / (1 + indent) - (0.08 if " _" in line.partition("(")[0] else 0)
        elif number <= 3 or _REMINDER.search(line) or _CONSTANT.match(line):
            rank = ORDINARY + 0.1
        elif _DOCUMENTATION.match(line) or _IMPORT.match(line):
            rank = ORDINARY + 0.05 / (1 + indent)
        else:
            rank = 0.2 / (1 + indent)
        # A compiler's message that quotes much code can be taken for code.
        error = not indent and not DEFINITION.match(line) and "=" not in line and assess(line)[0] >= Severity.ERROR
        yield Piece(line, 0.8 if error else rank, number, error=error)
