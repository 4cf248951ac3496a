"""What a claim is checked against."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

from obsmem_processors.model.checks.likeness import Wording
from obsmem_processors.model.checks.numerals import in_digits

_T = TypeVar("_T")
_RUNS_INTO = re.compile(r"(?<!\\)[a-z0-9]\Z|\d\.\Z")
_RUNS_ON = re.compile(r"[a-z0-9]|\.\d")


class Dropped(Exception):
    """Says why, without quoting the reply."""


class Evidence:
    """An entry or a line of the log. What is known about it is worked out once, and only if it is asked for."""

    def __init__(self, body: str, labels: str = "", said_on: date | None = None) -> None:
        self.body = body
        self.labels = labels
        """Its speaker, tool, arguments and time of day."""
        self.said_on = said_on
        self.text = f"{body}\n{labels}".lower()
        self._readings: dict[Callable[[Evidence], Any], Any] = {}

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.body)

    @cached_property
    def with_digits(self) -> str:
        return in_digits(self.text)

    def read(self, reader: Callable[["Evidence"], _T]) -> _T:
        if reader not in self._readings:
            self._readings[reader] = reader(self)
        reading: _T = self._readings[reader]
        return reading

    def holds(self, token: str) -> bool:
        """Whether the text has `token` as a whole word: `v1.4` is not in `v1.42` or `v1.4.2`."""
        start = -1
        while (start := self.text.find(token, start + 1)) >= 0:
            before, after = self.text[max(0, start - 2) : start], self.text[start + len(token) : start + len(token) + 2]
            starts = not token[0].isalnum() or not _RUNS_INTO.search(before)
            if starts and (not token[-1].isalnum() or not _RUNS_ON.match(after)):
                return True
        return False


@dataclass(frozen=True)
class Grounds:
    """The evidence for one claim, by how near it is to what the claim cites.

    A large request holds nearly every small number somewhere, so some checks accept only what is near.
    """

    cited: Sequence[Evidence]
    beside: Sequence[Evidence] = ()
    """The entries next to the cited ones, and the lines of the log on the same matter."""
    elsewhere: Sequence[Evidence] = ()
    counts: Sequence[int] = ()
    """Numbers that are known to be right, such as how many calls were cited."""

    @property
    def near(self) -> list[Evidence]:
        return [*self.cited, *self.beside]

    @property
    def whole(self) -> list[Evidence]:
        return [*self.cited, *self.beside, *self.elsewhere]
