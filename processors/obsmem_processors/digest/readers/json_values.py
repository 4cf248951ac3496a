"""JSON and JSON Lines, also with a label, a comment or a code fence around them."""

import re
from array import array
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from obsmem_processors import pointers
from obsmem_processors.digest.readers import logs, nested
from obsmem_processors.digest.readers.flattening import MOST_DEPTH, Item
from obsmem_processors.digest.records import RecordPlace, Records, Rows
from obsmem_processors.digest.text import clean
from obsmem_processors.json_data import is_deeper

_MOST_VALUES = 2_500_000
"""More would take too much memory as Python objects."""
_START = re.compile(r"(?:[^\n{\[]{0,200}\n){0,3}?\s*(?:\{\s*[\"}]|\[\s*(?:[\[{\"]|(?:-?[\d.]+|true|false|null)\s*,))")


def recognises(sample: str) -> bool:
    lines = sample.split("\n")
    return bool(_START.match(sample)) or 2 * sum(line.startswith('{"') for line in lines) > len(lines)


def read(text: str, read_text: Callable[[str], Iterable[Records]]) -> Iterator[Records] | None:
    """None unless most of the text is JSON that can be read."""
    if text.count(",") + 2 * (text.count("{") + text.count("[")) > _MOST_VALUES:
        return None
    documents = list(pointers.json_documents(text))
    if 2 * sum(each.end - each.start for each in documents) < len(text.strip()) or not documents:
        return None
    if is_deeper([each.value for each in documents], MOST_DEPTH):
        return None
    return _Json(text, documents, read_text).runs()


class _Json:
    joint = "="

    def __init__(
        self, text: str, documents: list[pointers.JsonDocument], read_text: Callable[[str], Iterable[Records]]
    ) -> None:
        self._text = text
        self._documents = documents
        self._read_text = read_text
        self._json = pointers.JsonText(text, documents)

    def runs(self) -> Iterator[Records]:
        documents = self._documents
        yield from nested.read(documents[0].value if len(documents) == 1 else [each.value for each in documents], self)
        rest, position = [], 0
        for each in documents:
            rest += [self._text[position : each.start], "\n" * self._text.count("\n", each.start, each.end)]
            position = each.end
        around = re.sub(r"(?m)^(?:```\w*|,)$", "", "".join([*rest, self._text[position:]]))
        if around.strip():
            yield from logs.read(around)

    @cached_property
    def _line_ends(self) -> "array[int]":
        return array("I", (found.start() for found in re.finditer("\n", self._text)))

    def place(self, item: Item) -> RecordPlace:
        many = len(self._documents) > 1
        number, _, inner = item.pointer[1:].partition("/") if many else ("0", "", item.pointer)
        _, start, end = self._documents[int(number)]
        if inner and self._text.find("\n", start, end) >= 0:
            start, end = self._json.extent(item.pointer)
        line, last_line = bisect(self._line_ends, start - 1) + 1, bisect(self._line_ends, end - 1) + 1
        is_long = line == last_line and end - start > 200
        return RecordPlace(line, last_line, item.pointer if inner else None, shares_line=bool(inner) and is_long)

    def read_text(self, item: Item) -> Iterator[Records]:
        outer = self.place(item)._replace(path=item.pointer)
        for records in self._read_text(clean(item.value)):
            records.place = self._within(outer, records.place)
            if isinstance(records, Rows):
                records.place_of_part = None
            yield records

    @staticmethod
    def _within(outer: RecordPlace, place: Callable[[int], RecordPlace]) -> Callable[[int], RecordPlace]:
        return lambda index: outer._replace(within=RecordPlace(*place(index)[:2]))
