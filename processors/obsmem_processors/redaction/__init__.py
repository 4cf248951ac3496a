"""Replaces secrets with a marker, and leaves everything else as it was."""

import heapq
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from obsmem_processors.redaction.formats import FORMAT_RULES
from obsmem_processors.redaction.kubernetes import KUBERNETES_RULE
from obsmem_processors.redaction.names import NAME_RULES
from obsmem_processors.redaction.patterns import compile_pattern, matches
from obsmem_processors.redaction.rule import MARKER, Rule, Secret
from obsmem_processors.scanning import finder

_PAGE_CHARS = 1_400
_CUE_CHARS = 70  # No cue is longer, so windows that overlap by this much miss none.
_RULES = (*FORMAT_RULES, *NAME_RULES, KUBERNETES_RULE)


class Redactor:
    """`patterns` are further regular expressions to redact: the first group of each, or else its whole match."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = [compile_pattern(pattern) for pattern in patterns]
        self._has_cue = finder("|".join(re.sub(r"\?P<\w+>", "?:", rule.cue) for rule in _RULES))
        self._scanners = [_Scanner(rule) for rule in _RULES]

    def redact(self, text: str) -> str:
        """Keeps the number of lines, and keeps JSON valid, also where it is nested in JSON strings."""
        for pattern in self._patterns:
            text = _replace(text, matches(pattern, text))
        # Cues are ASCII. The Rust engine reads such text without a copy, and would refuse a lone surrogate.
        plain = text if text.isascii() else text.encode("ascii", errors="replace").decode()
        if not self._has_cue(plain):
            return text
        pages = _windows(self._has_cue, plain, range(0, len(text), _PAGE_CHARS), _PAGE_CHARS)
        return _replace(text, heapq.merge(*(scanner.secrets(text, plain, pages) for scanner in self._scanners)))


class _Scanner:
    def __init__(self, rule: Rule) -> None:
        self._has_cue = finder(rule.cue)
        self._cue = re.compile(rule.cue, re.ASCII)
        self._read = rule.read

    def secrets(self, text: str, plain: str, pages: Iterable[int]) -> Iterator[Secret]:
        """The secrets that this rule finds, in order.

        The fast engine finds each cue, so `re` reads only what is near it.
        """
        position = 0
        for page in _windows(self._has_cue, plain, pages, _PAGE_CHARS):
            for start in _windows(self._has_cue, plain, range(page, page + _PAGE_CHARS, _CUE_CHARS), _CUE_CHARS):
                end = start + _CUE_CHARS
                while (found := self._cue.search(text, max(start, position), end + _CUE_CHARS)) and found.start() < end:
                    position = found.end()
                    for secret in self._read(text, found):
                        position = max(position, secret.end)
                        yield secret


def _windows(has_cue: Callable[[str], bool], text: str, starts: Iterable[int], chars: int) -> list[int]:
    return [start for start in starts if has_cue(text[start : start + chars + _CUE_CHARS])]


def _replace(text: str, secrets: Iterable[Secret]) -> str:
    redacted = io.StringIO(newline="")
    done = 0
    for start, end, quote in secrets:
        if start >= done:
            redacted.write(text[done:start] + quote + MARKER + quote)
        done = max(done, end)
    return redacted.getvalue() + text[done:]
