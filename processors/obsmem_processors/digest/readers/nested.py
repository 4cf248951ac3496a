"""Cuts nested values, from JSON, XML or indented text, into runs of look-alike records, series and long texts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, Protocol

from obsmem_processors.digest import times
from obsmem_processors.digest.readers import flattening
from obsmem_processors.digest.readers.flattening import MANY, FlatRow, Flattener, Item, Node, cell
from obsmem_processors.digest.records import (
    CHILDREN,
    KEY,
    MOST_ROWS,
    PARENT,
    TIME,
    VALUE,
    FieldName,
    RecordPlace,
    Records,
    Rows,
)
from obsmem_processors.pointers import escape

_MOST_TEXTS = 20
_HUGE_CHARS = 5_000
_MOST_LABELS = 12


class NestedSource(Protocol):
    joint: str

    def place(self, item: Item) -> RecordPlace: ...

    def read_text(self, item: Item) -> Iterable[Records]:
        """Reads a long string by its own shape."""


def read(root: Any, document: NestedSource) -> Iterator[Records]:
    items = [Item(root, "", root, {})]
    is_collection = isinstance(root, list) or flattening.is_map(root)
    return _collection(document, items, ()) if is_collection else _records(document, items, ())


def _records(document: NestedSource, items: Sequence[Item], under: FieldName) -> Iterator[Records]:
    """Objects as rows. What is too large for a field is gathered from all of them, and read as a run of its own."""
    rows = [dict(item.labels) for item in items]
    flattener = Flattener()
    for row, item in zip(rows, items, strict=True):
        flattener.add(row, (), item.value, item.pointer, item.holder)
    large: dict[FieldName, list[tuple[FlatRow, Item]]] = {}
    texts: list[str] = []
    while flattener.pending:
        name, parts = flattener.pending.popitem()
        if any(_is_large(item.value, name, peers=len(items) - 1) for _, item in parts):
            large[name] = parts
            texts += [row.pop(name) for row, _ in parts if name in row and len(parts) <= _MOST_TEXTS]
            continue
        for row, item in parts:
            if isinstance(item.value, list):
                flattener.add_list(row, name, item)
    if any(rows):
        owner = KEY if KEY in items[0].labels else None
        yield Rows(
            rows,
            lambda at: document.place(items[at]),
            joint=document.joint,
            owner=owner,
            under=under,
            texts=texts,
            place_of_part=partial(_part_place, document, items[0]),
        )
    for name, parts in reversed(large.items()):
        labelled = [item._replace(labels=_labels(row, item) if len(items) > 1 or under else {}) for row, item in parts]
        yield from _collection(document, labelled, (*under, *name))


def _collection(document: NestedSource, items: list[Item], under: FieldName) -> Iterator[Records]:
    """The parts of these lists, maps and texts, which stand at one path in look-alike records."""
    texts = sorted((item for item in items if isinstance(item.value, str)), key=lambda item: -len(item.value))
    for item in texts[:_MOST_TEXTS]:
        yield from document.read_text(item)
    yield from _points(document, [item for item in items if _is_series(item.value)], under)
    members = (
        part
        for item in items
        if not isinstance(item.value, str) and not _is_series(item.value)
        for member in _members(item)
        for part in _with_descendants(member, under[-1] if under else "children")
    )
    while run := list(islice(members, MOST_ROWS)):
        yield from _records(document, run, under)


def _points(document: NestedSource, series: list[Item], under: FieldName) -> Iterator[Rows]:
    rows: list[FlatRow] = []
    sources: list[tuple[Item, int]] = []
    reading = (under[-1],) if under and under[-1:] != TIME else VALUE
    for item in series:
        labels = {name: value for name, value in item.labels.items() if name not in (reading, TIME)}
        for number, point in enumerate(item.value):
            if isinstance(point, list):
                time, value = reversed(point) if _is_time(point[1]) and not _is_time(point[0]) else point
                rows.append({**labels, TIME: cell(time), reading: cell(value) or "null"})
            else:
                rows.append({**labels, reading: cell(point) or "null"})
            sources.append((item, number))
            if len(rows) == 2 * MOST_ROWS or (item is series[-1] and number == len(item.value) - 1):
                yield Rows(rows, partial(_point_place, document, sources), "points", "", under=under, are_points=True)
                rows, sources = [], []


def _part_place(document: NestedSource, item: Item, name: FieldName) -> RecordPlace:
    for key in name:
        if not isinstance(item.value, dict) or key not in item.value:
            break
        holder = item.value if isinstance(item.value, Node) else item.holder
        item = Item(item.value[key], f"{item.pointer}/{escape(key)}", holder, {})
    return document.place(item)


def _point_place(document: NestedSource, sources: list[tuple[Item, int]], index: int) -> RecordPlace:
    item, number = sources[index]
    return document.place(item._replace(pointer=f"{item.pointer}/{number}"))


def _is_large(value: Any, name: FieldName, *, peers: int) -> bool:
    """Whether a value is too large for a field of its record. The limit is higher if the record has many peers."""
    if isinstance(value, str):
        return peers < MANY // 2 or len(value) > _HUGE_CHARS
    if isinstance(value, dict) or _is_series(value):
        return True
    if not isinstance(value[0], dict):
        return len(value) > (40 if peers else 4) * MANY
    if flattening.is_tag(value[0]) or flattening.is_condition(value[0]):
        return len(value) > 8 * MANY
    is_tree = any(isinstance(part, dict) and isinstance(part.get(name[-1]), list) for part in value[:MANY])
    return is_tree or len(value) > (MANY if peers else 1 if len(name) <= 2 else 3)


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


def _labels(row: FlatRow, part: Item) -> FlatRow:
    """A series is known by all its labels, and any other part by its record's name."""
    return row if len(row) <= _MOST_LABELS and _is_series(part.value) else _parent(row)


def _parent(row: FlatRow) -> FlatRow:
    named = (value for name, value in row.items() if name[-1].lower().endswith(("name", "key", "title", "id")))
    return {PARENT: name} if (name := next(named, "")) else {}


def _is_time(value: Any) -> bool:
    return isinstance(value, str) and bool(times.TIME.fullmatch(value))


def _is_series(value: Any) -> bool:
    """A long list of numbers, or of pairs of a time and a number."""
    if not isinstance(value, list) or len(value) <= MANY:
        return False
    paired = isinstance(value[0], list)
    if paired and (set(map(type, value)) != {list} or set(map(len, value)) != {2}):
        return False
    cells = list(chain.from_iterable(value)) if paired else value
    spread = cells[:: len(cells) // 20 * 2 + 1]
    return flattening.is_flat(cells) and all(
        each in (None, "NaN") or _is_time(each) or not str(each).strip("0123456789.-+eE") for each in spread
    )
