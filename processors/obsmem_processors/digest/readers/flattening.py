"""Flattens a nested value into a row of fields, and sets aside the parts that are too large for that."""

from collections import defaultdict
from typing import Any, NamedTuple

from obsmem_processors.digest.records import VALUE, FieldName
from obsmem_processors.digest.text import without_codes
from obsmem_processors.pointers import escape

MOST_DEPTH = 60
MANY = 12

_LONG_CHARS = 600
_WIDE = 2_000
_BOOKKEEPING = ("managedFields", "kubectl.kubernetes.io/last-applied-configuration")
_TAGS = ("key", "Key", "name", "Name", "type")

FlatRow = dict[FieldName, str]


class Node(dict[str, Any]):
    """An object that knows its lines."""

    __slots__ = ("last_line", "line")
    line: int
    last_line: int


class PlacedText(str):
    """A text that knows its first line."""

    __slots__ = ("line",)
    line: int


OWN = PlacedText("#text")
"""The key of an object's own value, as in an XML element that also has attributes. No document's key `is` this."""


class Item(NamedTuple):
    value: Any
    pointer: str
    holder: Any
    """The nearest object, which has the place of a value that knows none."""
    labels: FlatRow


class Flattener:
    def __init__(self) -> None:
        self.pending: dict[FieldName, list[tuple[FlatRow, Item]]] = defaultdict(list)
        """Lists, maps and long texts, with the rows that they are part of. Those at one path share one fate."""

    def add(self, row: FlatRow, name: FieldName, value: Any, pointer: str, holder: Any) -> None:
        holder = value if isinstance(value, Node) else holder
        for key, part in value.items() if isinstance(value, dict) else [(OWN, value)]:
            path = (name or VALUE) if key is OWN else (*name, key)
            if isinstance(part, str):
                if text := without_codes(part).strip():
                    row[path] = text
                if len(text) <= (_LONG_CHARS // 3 if text.startswith(("[{", '{"')) else _LONG_CHARS):
                    continue
            elif isinstance(part, bool):
                row[path] = cell(part)
                continue
            if part and key not in _BOOKKEEPING:
                at = pointer if key is OWN else f"{pointer}/{escape(key)}"
                if isinstance(part, dict) and not is_map(part):
                    self.add(row, path, part, at, holder)
                else:
                    self.pending[path].append((row, Item(part, at, holder, {})))

    def add_list(self, row: FlatRow, name: FieldName, item: Item) -> None:
        """A short list as fields of its record."""
        if is_flat(item.value):
            row[name] = ", ".join(map(cell, item.value))
        elif all(isinstance(part, list) and is_flat(part) for part in item.value):
            row[*name, ""] = "\n".join(", ".join(map(cell, part)) for part in item.value)
        else:
            for place, part in enumerate(item.value):
                self.add(row, *_named(name, place, part), f"{item.pointer}/{place}", item.holder)


def _named(name: FieldName, place: int, part: Any) -> tuple[FieldName, Any]:
    """Conditions, tags and variables are told apart by a field of theirs, and not by their order."""
    tag = next((key for key in _TAGS if isinstance(part, dict) and isinstance(part.get(key), str)), None)
    if tag and is_tag(part):
        value = next(value for key, value in part.items() if key.lower() == "value")
        return (*name, part[tag]), next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value
    if tag and is_condition(part):
        return (*name, part["type"]), {key: value for key, value in part.items() if key != "type"}
    return (*name[:-1], f"{name[-1]}[{place}]") if place or not isinstance(part, dict) else name, part


def is_tag(part: dict[str, Any]) -> bool:
    return len(part) <= 3 and any(key.lower() == "value" for key in part)


def is_condition(part: dict[str, Any]) -> bool:
    return isinstance(part.get("type"), str) and "status" in part and "name" not in part


def is_flat(parts: list[Any]) -> bool:
    return {dict, list, Node}.isdisjoint(map(type, parts))


def is_map(value: dict[str, Any]) -> bool:
    """Whether an object's keys are data, such as the names of packages, and not the names of fields."""
    if len(value) <= MANY:
        return False
    objects = [part for part in value.values() if isinstance(part, dict)]
    alike = sum(not part.keys().isdisjoint(objects[0]) for part in objects)
    return alike > 0.8 * len(value) or len(value) > _WIDE


def cell(value: Any) -> str:
    if isinstance(value, str):
        return without_codes(value)
    return ("true" if value else "false") if isinstance(value, bool) else "" if value is None else str(value)
