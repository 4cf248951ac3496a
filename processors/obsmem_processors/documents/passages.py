"""Cuts a document into passages for search: sentences of one page, and rows under their table's header."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from obsmem_processors.documents.outline import DocumentTable, outline, place_of
from obsmem_processors.prose import Paragraph
from obsmem_processors.search.passages import PASSAGE_BYTES, SearchPassage, passages_of
from obsmem_schemas.documents import Place

_ROWS_CHARS = PASSAGE_BYTES // 2
_HEADER_CHARS = 400
"""A longer header is not repeated with its rows."""
_ROW_CHARS = 2_000


def indexed_passages(text: str, places: Sequence[Place]) -> Iterator[SearchPassage]:
    heading = None
    runs = groupby(outline(text, places), lambda each: (isinstance(each, DocumentTable), place_of(places, each.line)))
    for _, run in runs:
        parts = list(run)
        paragraphs = [_plain(each) for each in parts if isinstance(each, Paragraph)]
        yield from passages_of(paragraphs, heading)
        heading = next((each.text for each in reversed(paragraphs) if each.heading), heading)
        yield from (
            passage for each in parts if isinstance(each, DocumentTable) for passage in _of_table(each, heading)
        )


def _plain(paragraph: Paragraph) -> Paragraph:
    """A heading without its `#` and with a colon, so that it stays apart from its text in a passage of one line."""
    if not paragraph.heading or not (words := paragraph.text.lstrip("# ")) or words == paragraph.text:
        return paragraph
    return replace(paragraph, text=words + ":" * words[-1].isalnum())


def _of_table(table: DocumentTable, heading: str | None) -> Iterator[SearchPassage]:
    header = [table.header] if table.header and len(table.header) <= _HEADER_CHARS else []
    rows = table.rows if header or not table.header else [(table.line, table.header), *table.rows]
    held: list[tuple[int, str]] = []
    for line, text in (piece for row in rows for piece in _pieces(*row)):
        if held and sum(len(each) for _, each in held) + len(text) > _ROWS_CHARS:
            yield SearchPassage("\n".join(header + [each for _, each in held]), held[0][0], held[-1][0], heading)
            held = []
        held.append((line, text))
    yield SearchPassage("\n".join(header + [each for _, each in held]), held[0][0], held[-1][0], heading)


def _pieces(line: int, row: str) -> Iterator[tuple[int, str]]:
    start = 0
    while len(row) - start > _ROW_CHARS:
        cut = row.rfind(" ", start + _ROW_CHARS // 2, start + _ROW_CHARS) + 1 or start + _ROW_CHARS
        yield line, f"{'… ' * bool(start)}{row[start:cut]}…"
        start = cut
    yield line, "… " * bool(start) + row[start:]
