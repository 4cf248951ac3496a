"""JSON of any shape: lists of objects as records, series as ranges, long strings by their own shape."""

import json
import re
import sys
from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from obsmem_processors.digest import records
from obsmem_processors.digest.fields import Role, is_trouble, pairs, role_of
from obsmem_processors.digest.lines import clean, line_count
from obsmem_processors.digest.pieces import ERROR, NOTABLE, ORDINARY, Extract, Piece, excerpt, stray
from obsmem_processors.digest.values import quantities

_ALWAYS_PARSED_VALUES = 200_000
_LEAST_CHARS_PER_VALUE = 10  # Denser JSON would take over ten times its size as Python objects.
MAX_DEPTH = 60
_LONG_CHARS = 400
_FIELDS_PER_PIECE = 8
_LISTED_FIELDS = 200
_FIELD_RANKS = {Role.NAME: NOTABLE, Role.STATE: NOTABLE, Role.OTHER: ORDINARY - 0.02, Role.NOISE: 0.1}
_LEAST_RECORDS = 3
_MANY = 12
_BOOKKEEPING = ("managedFields", "kubectl.kubernetes.io/last-applied-configuration")
FRAMED_JSON = re.compile(r'(?:[^\n{\[]{0,200}\n){1,3}?(?=(?:\[\s*)?\{ *\n\s*")')
"""A label, a comment or a code fence above indented JSON."""
_MAX_AFTER_CHARS = 2_000
_NEXT_BRACE = re.compile(r'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+([{}])')


class _Object(dict[str, Any]):
    __slots__ = ("start",)
    start: int


def extract(text: str, extract_text: Callable[[str], Extract]) -> Extract | None:
    """None if it is malformed, or too deep, or both large and dense."""
    commas = text.count(",")
    values = commas + 3 * (text.count("{") + text.count("["))
    if values > _ALWAYS_PARSED_VALUES and max(values, 3 * commas) > len(text) // _LEAST_CHARS_PER_VALUE:
        return None
    objects: list[_Object] = []

    def keep(fields: list[tuple[str, Any]]) -> _Object:
        objects.append(_Object(fields))
        return objects[-1]

    start = frame.end() if (frame := FRAMED_JSON.match(text)) else len(text) - len(text.lstrip())
    # Numbers stay as they were written.
    decoder = json.JSONDecoder(object_pairs_hook=keep, parse_int=str, parse_float=str, parse_constant=str)
    try:
        value, end = decoder.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    if len(text) - end > _MAX_AFTER_CHARS or _too_deep(value):
        return None
    opened, position = [], start
    for found in objects:  # The parser finishes objects in the order of their closing braces.
        while (brace := _NEXT_BRACE.match(text, position)) and (position := brace.end()) and brace[1] == "{":
            opened.append(position - 1)
        found.start = opened.pop()
    inside = _Document(text, extract_text).walk(value, "", start)
    pieces = chain(_frame(text[:start], 1), inside, _frame(text[end:], text.count("\n", 0, end) + 1))
    return Extract(f"JSON, {line_count(text):,} lines", pieces)


def _frame(text: str, first_line: int) -> Iterator[Piece]:
    lines = enumerate(text.split("\n"), first_line)
    return (stray(number, line.strip()) for number, line in lines if line.strip("` \t"))


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        children = (item.values() if isinstance(item, dict) else item for item in level)
        if not (level := [child for items in children for child in items if isinstance(child, dict | list)]):
            return False
    return True


class _Document:
    def __init__(self, text: str, extract_text: Callable[[str], Extract]) -> None:
        self._text = text
        self._extract_text = extract_text
        self._line_ends = array("I", (found.start() for found in re.finditer("\n", text)))

    def _line(self, position: int) -> int:
        return bisect(self._line_ends, position) + 1

    def walk(self, value: Any, path: str, position: int) -> Iterator[Piece]:
        settings = not isinstance(value, _Object) and role_of(f"{path}.item") == Role.NOISE
        for piece in self._pieces(value, path, position):
            yield replace(piece, rank=piece.rank / 20, error=False) if settings else piece

    def _pieces(self, value: Any, path: str, position: int) -> Iterator[Piece]:
        if isinstance(value, _Object):
            if len(value) > _MANY and all(isinstance(item, _Object) for item in value.values()):
                yield from self._records(list(value.values()), path, list(value))
            else:
                yield from self._object(value, path)
        elif isinstance(value, str):
            yield from self._string(value, path, position)
        elif (cell := _cell(value)) is not None:
            yield Piece(f"{path}={cell}" if path else cell, NOTABLE, self._line(position))
        elif len(value) >= _LEAST_RECORDS and all(isinstance(item, _Object) for item in value):
            yield from self._records(value, path, [])
        elif all(_cell(item) is not None or isinstance(item, str) for item in value):
            lines = (item if isinstance(item, str) else _cell(item) or "" for item in value)
            yield from self._string("\n".join(lines), path, position)
        else:
            for place, item in enumerate(value):
                if item:
                    yield from self.walk(item, f"{path}[{place}]" if len(value) > 1 else path, position)

    def _object(self, value: _Object, path: str) -> Iterator[Piece]:
        """Its plain fields in a few pieces, by how much they matter, and then what it contains."""
        cells = {key: _cell(item) for key, item in value.items() if key not in _BOOKKEEPING}
        nested = [key for key, cell in cells.items() if cell is None]
        shallow = 0.1 / (1 + path.count(".") + bool(path))
        by_rank: dict[float, list[tuple[str, str]]] = defaultdict(list)
        troubles = {key for key, cell in cells.items() if cell and is_trouble(f"{path}.{key}", cell)}
        for key, cell in cells.items():
            if cell:
                role = role_of(f"{path}.{key}")
                # What is in trouble needs its name beside it.
                troubled = key in troubles or (troubles and role in (Role.NAME, Role.STATE))
                by_rank[(ERROR + 0.1 if troubled else _FIELD_RANKS[role]) + shallow].append((key, cell))
        label = excerpt(path, 80, len(path))
        for rank, named in sorted(by_rank.items(), reverse=True):
            for start in range(0, len(named), _FIELDS_PER_PIECE):
                text = pairs(named[start : start + _FIELDS_PER_PIECE], 2_000)
                error = rank > ERROR
                share = 1 if error or start < _LISTED_FIELDS else 0.5
                yield Piece(f"{label}: {text}" if path else text, rank * share, self._line(value.start), error=error)
        position = value.start
        for key in nested:
            position = max(self._text.find(json.dumps(key, ensure_ascii=False), position, position + 10**5), position)
            yield from self.walk(value[key], f"{path}.{key}" if path else key, position)

    def _string(self, value: str, path: str, position: int) -> Iterator[Piece]:
        """The best piece of each string is lifted, so that a long one never hides its neighbour."""
        extract = self._extract_text(clean(value))
        label, line = excerpt(path, 80, len(path)), self._line(position)
        heading = f"{label or 'items'} ({extract.title.partition(';')[0]}):"
        lift = 0.1 if role_of(path) == Role.STATE else 0.0
        for place, piece in enumerate(extract.pieces):
            rank = min(max(piece.rank + lift, NOTABLE if place == 0 else 0), 1.0)
            alone = f"{label}: {piece.alone or piece.text}" if label else piece.alone
            yield replace(piece, rank=rank, line=line, heading=f"{heading} {piece.heading}".rstrip(), alone=alone)

    def _records(self, items: list[_Object], path: str, keys: list[str]) -> Iterator[Piece]:
        rows = []
        large: list[tuple[Any, str, int]] = []
        for place, item in enumerate(items):
            fields = {"key": keys[place]} if keys else {}
            for key, rest in _flatten(item, "", fields):
                large.append((rest, f"{path}[{keys[place] if keys else place}].{key}", item.start))
            rows.append(records.Record(self._line(item.start), fields))
        yield from records.pieces(rows, excerpt(path, 80, len(path)))
        for order, (rest, rest_path, position) in enumerate(large):
            for piece in self.walk(rest, rest_path, position):
                yield piece if piece.error or order < _LEAST_RECORDS else replace(piece, rank=piece.rank * 0.6)


def _flatten(value: Any, path: str, fields: dict[str, str]) -> Iterator[tuple[str, Any]]:
    """Puts the leaves into `fields`, and yields the parts that are too large for a cell."""
    if isinstance(value, dict):
        for key, item in value.items():
            if key not in _BOOKKEEPING:
                yield from _flatten(item, f"{path}.{key}" if path else key, fields)
    elif isinstance(value, list) and (series := _series(value)):
        fields.update((f"{path}.{name}", figure) for name, figure in series.items())
    elif (cell := _cell(value)) is not None:
        if cell:
            fields[sys.intern(path)] = cell
    elif isinstance(value, str):
        fields[path] = " ".join(value[:_LONG_CHARS].split()) + "…"
        yield path, value
    elif len(value) > _MANY:
        yield path, value
    else:
        for place, item in enumerate(value):
            # Conditions, tags and the like are told apart by a field of theirs, not by their order.
            tag = next(
                (key for key in ("type", "key") if isinstance(item, dict) and isinstance(item.get(key), str)), ""
            )
            if tag:
                rest = {key: part for key, part in item.items() if key not in (tag, "type")}
                yield from _flatten(rest["value"] if list(rest) == ["value"] else rest, f"{path}.{item[tag]}", fields)
            else:
                yield from _flatten(item, f"{path}[{place}]" if place else path, fields)


def _cell(value: Any) -> str | None:
    """The value on one short line: empty if it says nothing, None if it needs more than that."""
    if isinstance(value, str):
        return " ".join(clean(value).split()) if len(value) <= _LONG_CHARS else None
    if isinstance(value, bool):
        return "true" if value else "false"
    if not value:
        return ""
    if isinstance(value, dict):
        return None
    if series := _series(value):
        return f"({pairs(list(series.items()), _LONG_CHARS)})"
    if len(value) > 50 or any(isinstance(item, dict | list) for item in value):
        return None
    cells = [_cell(item) for item in value]
    joined = ", ".join(filter(None, cells))
    return f"[{joined}]" if None not in cells and len(joined) <= _LONG_CHARS else None


def _series(points: list[Any]) -> dict[str, str]:
    """The figures of a long list of numbers, or of pairs of a time and a number. Empty for any other list."""
    if len(points) <= _MANY:
        return {}
    paired = all(isinstance(point, list) and len(point) == 2 for point in points)
    known = [(at, value) for at, value in (points if paired else enumerate(points)) if value not in (None, "NaN")]
    if not known or not all(isinstance(value, str) and isinstance(at, str | int) for at, value in known):
        return {}
    sizes = {text: size for size, text in quantities(list({value: None for _, value in known}))}
    if not (known := [point for point in known if point[1] in sizes]):
        return {}
    order = sorted(range(len(known)), key=lambda place: sizes[known[place][1]])
    places = {"first": 0, "last": -1, "min": order[0], "median": order[len(order) // 2], "max": order[-1]}
    figures = {name: known[place][1] for name, place in places.items()}
    return {"points": str(len(points)), **figures, "max_at": str(known[order[-1]][0])}
