"""The JSON in a text, and where the value that a JSON pointer (RFC 6901) names stands in it."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from obsmem_schemas.errors import NotFound

# Numbers stay as they were written.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
_OPENING = re.compile(r'^\ufeff?[ \t]*+(?=\{\s*["}]|\[\s*(?:[\[{"\]]|(?:-?[\d.]+|true|false|null)\s*[,\]]))', re.M)
_LINE_REST = re.compile(r",?[ \t\r]*(?:\n|\Z)")
_GAP = re.compile(r"[\s,:]*+")
_WINDOW_CHARS = 1 << 16


class JsonDocument(NamedTuple):
    value: Any
    start: int
    end: int


def json_documents(text: str) -> Iterator[JsonDocument]:
    """Each JSON object or list that has its lines to itself. What lies between, such as a label, is passed over."""
    position = 0
    while opening := _OPENING.search(text, position):
        start = opening.end()
        value, end = _decode(text, start)
        if value is not None and _LINE_REST.match(text, end):
            yield JsonDocument(value, start, end)
        position = max(end, start + 1)


def _decode(text: str, start: int) -> tuple[Any, int]:
    """None and the place of the fault, if it is malformed.

    A parse error counts the lines before it, so a short text is tried first: many errors would take quadratic time.
    """
    size = _WINDOW_CHARS
    stop = text.find("\n", start) + 1 or len(text)
    while True:
        try:
            value, end = _DECODER.raw_decode(text[start:stop])
        except json.JSONDecodeError as error:
            if stop >= len(text) or text[start + error.pos : stop].strip():
                return None, start + error.pos
            stop, size = text.find("\n", stop + size) + 1 or len(text), size * 8
        except RecursionError:
            return None, stop
        else:
            return value, start + end


def escape(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")


class JsonText:
    """Several documents in one text, as in JSON Lines, count as the items of a list."""

    def __init__(self, text: str, known: Iterable[JsonDocument] | None = None) -> None:
        """`known` spares finding the documents again."""
        self._text = text
        self._found = json_documents(text) if known is None else known
        self._children: dict[int, dict[str, tuple[int, int]]] = {}

    def extent(self, pointer: str) -> tuple[int, int]:
        """The offsets of the value's first character, and of the one after its last."""
        if not self._documents:
            raise NotFound("the entry is not JSON, so it has no paths; ask for lines")
        keys = [key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:]]
        extent = self._documents["0"][0], self._documents[str(len(self._documents) - 1)][1]
        for depth, key in enumerate(keys):
            children = self._documents if depth == 0 and len(self._documents) > 1 else self._within(extent[0])
            if key not in children:
                raise NotFound(f"there is no path {pointer}: {'/'.join(['', *keys[:depth]]) or 'the top'} has no {key}")
            extent = children[key]
        return extent

    def open(self, pointer: str) -> str:
        """A string's own text, or else the value as the source spells it."""
        start, end = self.extent(pointer)
        return str(_DECODER.raw_decode(self._text, start)[0]) if self._text[start] == '"' else self._text[start:end]

    @cached_property
    def _documents(self) -> dict[str, tuple[int, int]]:
        return {str(place): (each.start, each.end) for place, each in enumerate(self._found)}

    def _within(self, start: int) -> dict[str, tuple[int, int]]:
        text = self._text
        if start not in self._children:
            children = self._children[start] = {}
            position = self._skip(start + 1)
            while text[start] in "[{" and text[position] not in "]}":
                key = str(len(children))
                if text[start] == "{":
                    key, position = _DECODER.raw_decode(text, position)
                    position = self._skip(position)
                end = _DECODER.raw_decode(text, position)[1]
                children[key] = position, end
                position = self._skip(end)
        return self._children[start]

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self._text, position)
        return gap.end() if gap else position
