"""Nested values that know their own lines, as those from XML and indented text do."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from obsmem_processors.digest.readers.flattening import Item, Node, PlacedText
from obsmem_processors.digest.records import RecordPlace, Records, Rows


@dataclass
class LinedDocument:
    joint: str
    read_inner: Callable[[str], Iterable[Records]]

    def place(self, item: Item) -> RecordPlace:
        node = item.value if isinstance(item.value, Node) else item.holder
        if isinstance(item.value, PlacedText):
            return RecordPlace(item.value.line, item.value.line + item.value.count("\n"))
        return RecordPlace(node.line, node.last_line) if isinstance(node, Node) else RecordPlace(1)

    def read_text(self, item: Item) -> Iterator[Records]:
        start = self.place(item)
        for records in self.read_inner(item.value):
            records.place = (
                _shifted(records.place, start.line - 1) if isinstance(item.value, PlacedText) else lambda _: start
            )
            if isinstance(records, Rows):
                records.place_of_part = None
            yield records


def passage(text: str, line: int) -> PlacedText:
    made = PlacedText(text)
    made.line = line
    return made


def node(line: int) -> Node:
    made = Node()
    made.line = made.last_line = line
    return made


def add(parent: Node, key: str, value: object) -> None:
    """Sets a key of `parent`. The values of a key that comes again are gathered in a list."""
    if key not in parent:
        parent[key] = value
    elif isinstance(parent[key], list):
        parent[key].append(value)
    else:
        parent[key] = [parent[key], value]


def _shifted(place: Callable[[int], RecordPlace], lines: int) -> Callable[[int], RecordPlace]:
    def shifted(index: int) -> RecordPlace:
        inner = place(index)
        return RecordPlace(inner.line + lines, (inner.last_line or inner.line) + lines)

    return shifted
