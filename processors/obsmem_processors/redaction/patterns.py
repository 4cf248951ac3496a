"""A user's own patterns. They know nothing of quoting, so their matches are trimmed to keep it intact."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from obsmem_processors.redaction.rule import MARKER, Secret

_BETWEEN_BREAKS = re.compile(r"[^\r\n]+")
# The runs of a JSON text that hold no quote, and the quotes. An escape is never cut in two.
_JSON_RUN = re.compile(r'(?>[^"\\]++|\\u\w{4}|\\[^"])++|\\?"')
_ESCAPE = re.compile(r"\\++(?:u[0-9a-fA-F]{4}|[bfnrt/])?")
_NUMBER = re.compile(r"-?\d[\d.eE+-]*+")
_ESCAPE_CHARS = 16


def compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise ValueError(f"the redaction pattern {pattern!r} is not a regular expression: {error}") from None


def matches(pattern: re.Pattern[str], text: str) -> list[Secret]:
    spans = (found.span(1 if pattern.groups and found[1] is not None else 0) for found in pattern.finditer(text))
    secrets = [
        Secret(*line.span())
        for start, end in spans
        for line in _BETWEEN_BREAKS.finditer(text, start, end)
        if not _is_marker(text, *line.span())
    ]
    return sorted(_in_json(text, secrets) if secrets and _is_json(text) else secrets)


def _is_marker(text: str, start: int, end: int) -> bool:
    return text.find(MARKER, max(0, end - len(MARKER)), start + len(MARKER)) >= 0


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list | str)
    except (ValueError, RecursionError):
        return False


def _in_json(text: str, secrets: Sequence[Secret]) -> Iterator[Secret]:
    """Of each match, the parts that lie in strings, and the whole of each number that it touches."""
    places: list[Secret] = []
    in_string = False
    for run in _JSON_RUN.finditer(text):
        if run[0] in ('"', '\\"'):
            in_string ^= run[0] == '"'
        elif in_string:
            places.append(Secret(*run.span()))
        else:
            places += (Secret(*number.span(), '"') for number in _NUMBER.finditer(text, *run.span()))
    for secret in secrets:
        number = bisect_right(places, secret.start, key=lambda place: place.end)
        while number < len(places) and (place := places[number]).start < secret.end:
            number += 1
            start = _past_escape(text, max(place.start, secret.start), place)
            end = start + len(text[start : _past_escape(text, min(place.end, secret.end), place)].rstrip("\\"))
            if place.quote:
                yield place
            elif text[start:end].strip(" ,:{}[]") and not _is_marker(text, start, end):
                yield Secret(start, end)


def _past_escape(text: str, position: int, place: Secret) -> int:
    for escape in _ESCAPE.finditer(text, max(place.start, position - _ESCAPE_CHARS), min(place.end, position + 64)):
        if escape.start() < position < escape.end():
            return escape.end()
    return position
