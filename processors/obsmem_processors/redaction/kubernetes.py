"""The data of a Kubernetes Secret, which is secret whatever its keys are called."""

import re
from collections.abc import Iterator

from obsmem_processors.redaction.rule import LINE_BREAK, QUOTE, Rule, Secret

_GAP = rf"(?>{LINE_BREAK}|[ ,{{])*+"
_DATA = re.compile(rf"(?:(?<![\w.-])|(?<=\\n))data{QUOTE}?:")
_ITEM = re.compile(
    rf"{_GAP}{QUOTE}?(?!(?:kind|type|metadata|immutable){QUOTE}?:)[\w.-]{{1,253}}+{QUOTE}?: ?{QUOTE}?"
    rf"(?:([A-Za-z0-9+/]{{2,}}+={{0,2}})|\[REDACTED\])?{QUOTE}?(?=[\s,}}\\]|\Z)"
)


def _secret_data(text: str, cue: re.Match[str]) -> Iterator[Secret]:
    """kubectl prints `data` before `kind`, and people write it after. No search passes a neighbour's `kind`."""
    start = text.rfind("kind", 0, cue.start()) + 1
    start = max(start, text.rfind("apiVersion", start, cue.start()))
    end = len(text) if (following := text.find("kind", cue.end())) < 0 else following
    end = end if (following := text.find("apiVersion", cue.end(), end)) < 0 else following
    if data := _DATA.search(text, start, end):
        position = data.end()
        while item := _ITEM.match(text, position, end):
            if item[1] and len(item[1]) % 4 == 0:
                yield Secret(*item.span(1))
            position = item.end()


KUBERNETES_RULE = Rule(r"kind[\\\x22]{0,8}: ?[\\\x22]{0,8}Secret(?:[^A-Za-z]|$)", _secret_data)
