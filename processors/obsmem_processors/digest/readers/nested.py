"""Cuts nested values, from JSON, XML or indented text, into runs of look-alike records, series and long texts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, Protocol

from obsmem_processors.digest import times
from obsmem_processors.digest.records import CHILDREN, KEY, MOST_ROWS, PARENT, TIME, VALUE, Name, Place, Records, Rows
from obsmem_processors.pointers import escape

MOST_DEPTH = 60
OWN = "#text"
"""The key of an object's own value, as in an XML element that also has attributes."""

_LONG_CHARS = 600
_MANY = 12
_MOST_TEXTS = 20
_WIDE = 60
_BOOKKEEPING = ("managedFields", "kubectl.kubernetes.io/last-applied-configuration")
_TAGS = ("key", "Key", "name", "Name", "type")

Row = dict[Name, str]


class Node(dict[str, Any]):
    """An object that knows its lines."""

    __slots__ = ("last_line", "line")
    line: int
    last_line: int


class Passage(str):
    """A text that knows its first line."""

    __slots__ = ("line",)
    line: int


class Item(NamedTuple):
    value: Any
    pointer: str
    holder: Any
    """The nearest object, which has the place of a value that knows none."""
    labels: Row


class Document(Protocol):
    joint: str

    def place(self, item: Item) -> Place: ...

    def read_text(self, item: Item) -> Iterable[Records]:
        """Reads a long string by its own shape."""


def read(root: Any, document: Document) -> Iterator[Records]:
    if isinstance(root, list) or _is_map(root):
        return _Cutter(document).collection([Item(root, "", root, {})], ())
    return _Cutter(document).records([Item(root, "", root, {})], ())


class _Cutter:
    def __init__(self, document: Document) -> None:
        self._document = document

    def records(self, items: Sequence[Item], under: Name) -> Iterator[Records]:
        for start in range(0, len(items), MOST_ROWS):
            yield from self._run(items[start : start + MOST_ROWS], under)

    def _run(self, items: Sequence[Item], under: Name) -> Iterator[Records]:
        """Objects as rows. What is too large for a field is gathered from all of them, and read as a run of its own."""
        rows = [dict(item.labels) for item in items]
        pending: dict[Name, list[tuple[Row, Item]]] = defaultdict(list)
        for row, item in zip(rows, items, strict=True):
            _flatten(item.value, (), item.pointer, item.value, row, pending)
        large: dict[Name, list[tuple[Row, Item]]] = {}
        texts: list[str] = []
        while pending:
            name, parts = pending.popitem()
            if any(_is_large(item.value, name, peers=len(items) - 1) for _, item in parts):
                large[name] = parts
                texts += [row.pop(name) for row, _ in parts if name in row and len(parts) <= _MOST_TEXTS]
                continue
            for row, item in parts:
                _inline(item, name, row, pending)
        owner = KEY if KEY in items[0].labels else None
        is_labels = bool(large) and all(_is_series(item.value) for parts in large.values() for _, item in parts)
        if any(rows) and not (is_labels and len(items) > 1):
            place: Callable[[int], Place] = lambda index: self._document.place(items[index])  # noqa: E731
            yield Rows(rows, place, joint=self._document.joint, owner=owner, under=under, texts=texts)
        for name, parts in reversed(large.items()):
            labelled = [
                item._replace(labels=row if is_labels else _parent(row) if len(items) > 1 else {})
                for row, item in parts
            ]
            yield from self.collection(labelled, (*under, *name))

    def collection(self, items: list[Item], under: Name) -> Iterator[Records]:
        """The parts of these lists, maps and texts, which stand at one path in look-alike records."""
        texts = sorted((item for item in items if isinstance(item.value, str)), key=lambda item: -len(item.value))
        for item in texts[:_MOST_TEXTS]:
            yield from self._document.read_text(item)
        yield from self._points([item for item in items if _is_series(item.value)], under)
        members = [
            part
            for item in items
            if not isinstance(item.value, str) and not _is_series(item.value)
            for member in _members(item)
            for part in _with_descendants(member, under[-1] if under else "children")
        ]
        if members and len(under) < MOST_DEPTH:
            yield from self.records(members, under)

    def _points(self, series: list[Item], under: Name) -> Iterator[Rows]:
        rows: list[Row] = []
        sources: list[tuple[Item, int]] = []

        def run(rows: list[Row], sources: list[tuple[Item, int]]) -> Rows:
            def place(index: int) -> Place:
                item, number = sources[index]
                return self._document.place(item._replace(pointer=f"{item.pointer}/{number}"))

            return Rows(rows, place, "points", "", under=under, are_points=True)

        value_name = (under[-1],) if under and under[-1] != "time" else VALUE
        for item in series:
            labels = {name: value for name, value in item.labels.items() if name not in (value_name, TIME)}
            for number, point in enumerate(item.value):
                if not isinstance(point, list):
                    rows.append({**labels, value_name: _cell(point) or "null"})
                else:
                    time, value = point if _is_time(point[0]) or not _is_time(point[1]) else reversed(point)
                    rows.append({**labels, TIME: _cell(time), value_name: _cell(value) or "null"})
                sources.append((item, number))
                if len(rows) == 4 * MOST_ROWS:
                    yield run(rows, sources)
                    rows, sources = [], []
        if rows:
            yield run(rows, sources)


def _flatten(
    value: Any, name: Name, pointer: str, holder: Any, row: Row, pending: dict[Name, list[tuple[Row, Item]]]
) -> None:
    if not isinstance(value, dict):
        value = {OWN: value}
    elif isinstance(value, Node):
        holder = value
    for key, part in value.items():
        path = (*name, key) if key != OWN else name or VALUE
        if isinstance(part, str) and len(part) <= (_LONG_CHARS // 3 if part.startswith(("[{", '{"')) else _LONG_CHARS):
            if part := part.strip():
                row[path] = part
        elif isinstance(part, bool):
            row[path] = "true" if part else "false"
        elif part and key not in _BOOKKEEPING:
            at = pointer if key == OWN else f"{pointer}/{escape(key)}"
            if isinstance(part, dict) and not _is_map(part) and len(path) < MOST_DEPTH:
                _flatten(part, path, at, holder, row, pending)
                continue
            if isinstance(part, str):
                row[path] = part.strip()
            pending[path].append((row, Item(part, at, holder, {})))


def _inline(item: Item, name: Name, row: Row, pending: dict[Name, list[tuple[Row, Item]]]) -> None:
    """A short list as fields of its record."""
    if isinstance(item.value, str):
        return
    if not any(isinstance(part, dict | list) for part in item.value):
        row[name] = ", ".join(map(_cell, item.value))
        return
    if all(isinstance(part, list) and not any(isinstance(cell, dict | list) for cell in part) for part in item.value):
        row[(*name, "")] = "\n".join(", ".join(map(_cell, part)) for part in item.value)
        return
    for place, part in enumerate(item.value):
        at = f"{item.pointer}/{place}"
        # Conditions, tags and variables are told apart by a field of theirs, and not by their order.
        tag = next((key for key in _TAGS if isinstance(part, dict) and isinstance(part.get(key), str)), None)
        if tag and (len(part) <= 3 and any(key.lower() == "value" for key in part)):
            value = next(value for key, value in part.items() if key.lower() == "value")
            value = next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value
            _flatten(value, (*name, part[tag]), at, item.holder, row, pending)
        elif tag == "type" and "status" in part:
            rest = {key: value for key, value in part.items() if key != tag}
            _flatten(rest, (*name, part[tag]), at, item.holder, row, pending)
        elif len(name) < MOST_DEPTH:
            numbered = (*name[:-1], f"{name[-1]}[{place}]") if place else name
            _flatten(
                part,
                numbered if isinstance(part, dict) else (*numbered, "0")[: len(name) + isinstance(part, list)],
                at,
                item.holder,
                row,
                pending,
            )


def _is_large(value: Any, name: Name, *, peers: int) -> bool:
    alone = not peers
    if isinstance(value, str):
        return peers < _MANY // 2 or len(value) > 8 * _LONG_CHARS
    if isinstance(value, dict) or _is_series(value):
        return True
    if not isinstance(value[0], dict):
        return len(value) > 4 * _MANY and (alone or len(value) > 40 * _MANY)
    is_tags = len(value[0]) <= 3 and any(key.lower() == "value" for key in value[0])
    if is_tags or ("type" in value[0] and "status" in value[0] and "name" not in value[0]):
        return len(value) > 8 * _MANY
    is_tree = any(isinstance(part, dict) and isinstance(part.get(name[-1]), list) for part in value[:_MANY])
    return is_tree or len(value) > (_MANY if not alone else 1 if len(name) <= 2 else 3)


def _is_map(value: dict[str, Any]) -> bool:
    """An object whose keys are data, such as the names of packages."""
    if len(value) <= _MANY:
        return False
    objects = [part for part in value.values() if isinstance(part, dict)]
    alike = sum(not part.keys().isdisjoint(objects[0]) for part in objects)
    return alike > 0.8 * len(value) or len(value) > 4 * _WIDE


def _members(item: Item) -> Iterator[Item]:
    value, pointer, holder, labels = item
    if isinstance(value, dict):
        return (Item(part, f"{pointer}/{escape(key)}", holder, {KEY: key, **labels}) for key, part in value.items())
    return (Item(part, f"{pointer}/{place}", holder, labels) for place, part in enumerate(value))


def _with_descendants(root: Item, key: str) -> Iterator[Item]:
    """The nodes of a tree are peers, whatever their depth."""
    pending = [root]
    while pending:
        item = pending.pop()
        children = item.value.get(key) if isinstance(item.value, dict) else None
        if not (isinstance(children, list) and children and isinstance(children[0], dict)):
            yield item
            continue
        own = {name: part for name, part in item.value.items() if name != key}
        holder = item.value if isinstance(item.value, Node) else item.holder
        yield Item(own, item.pointer, holder, {**item.labels, CHILDREN: str(len(children))})
        parent = _parent({(name,): part for name, part in own.items() if isinstance(part, str)})
        pending += reversed(list(_members(Item(children, f"{item.pointer}/{escape(key)}", holder, parent))))


def _parent(row: Row) -> Row:
    named = (value for name, value in row.items() if name[-1].lower().endswith(("name", "key", "title", "id")))
    return {PARENT: name} if (name := next(named, "")) else {}


def _cell(value: Any) -> str:
    return ("true" if value else "false") if isinstance(value, bool) else "" if value is None else str(value)


def _is_time(value: Any) -> bool:
    return isinstance(value, str) and bool(times.TIME.fullmatch(value))


def _is_series(value: Any) -> bool:
    """A long list of numbers, or of pairs of a time and a number."""
    if not isinstance(value, list) or len(value) <= _MANY:
        return False
    paired = isinstance(value[0], list)
    if paired and not all(isinstance(point, list) and len(point) == 2 for point in value):
        return False
    cells = list(chain.from_iterable(value)) if paired else value
    if any(isinstance(cell, dict | list) for cell in cells):
        return False
    spread = cells[:: len(cells) // 20 * 2 + 1]
    return all(cell in (None, "NaN") or _is_time(cell) or not str(cell).strip("0123456789.-+eE") for cell in spread)
