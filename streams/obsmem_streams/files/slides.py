"""PPTX, by python-pptx: each slide's title, shapes, tables, charts and notes."""

import io
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from lxml import etree
from pptx import Presentation
from pptx.shapes.group import GroupShape

from obsmem_processors.documents.reading import FileText, Section
from obsmem_processors.phrases import counted
from obsmem_streams.files import limits
from obsmem_streams.files.limits import Options
from obsmem_streams.files.markdown import flat, heading, join_blocks, table

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


def read(name: str, data: bytes, options: Options) -> FileText:
    slides = Presentation(io.BytesIO(data)).slides
    limits.check(len(slides), limits.PAGES, "slides")
    sections = tuple(Section(text=join_blocks(_slide(each)), place=f"slide {n}") for n, each in enumerate(slides, 1))
    return FileText(format="pptx", sections=sections, extent=counted(len(sections), "slide"))


def _slide(slide: Any) -> Iterator[str]:
    title = slide.shapes.title
    if title is not None and title.has_text_frame:
        yield heading(title.text)
    yield from _shapes(shape for shape in slide.shapes if shape != title)
    for relation in slide.part.rels.values():
        if relation.reltype.endswith("/diagramData"):  # SmartArt.
            diagram = etree.fromstring(relation.target_part.blob, etree.XMLParser(resolve_entities=False))
            yield from ("".join(map(str, each.itertext())) for each in diagram.iter(f"{_DRAWING}p"))
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None and notes.text.strip():
        yield f"Notes: {flat(notes.text)}"


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in sorted(shapes, key=lambda each: (each.top or 0, each.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            yield from ("- " * bool(each.level) + flat(each.text) for each in shape.text_frame.paragraphs if each.text)
        elif getattr(shape, "has_table", False):
            yield table(_rows(shape.table), has_header=shape.table.first_row)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)
        elif description := "".join(shape.element.xpath("./*/p:cNvPr/@descr")):
            yield f"Picture: {flat(description)}"


def _rows(shown: Any) -> list[list[str]]:
    rows = [[cell.text for cell in row.cells] for row in shown.rows]
    for top, row in enumerate(shown.rows):
        for column, cell in enumerate(row.cells):
            if cell.is_merge_origin and any(map(str.isalpha, cell.text)):
                for below in rows[top : top + cell.span_height]:
                    below[column] = cell.text
    return rows


def _chart(chart: Any) -> Iterator[str]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield f"Chart: {flat(chart.chart_title.text_frame.text)}"
    try:
        for plot in chart.plots:
            columns = [["", *plot.categories], *([each.name, *each.values] for each in plot.series)]
            yield table(([_cell(value) for value in row] for row in zip_longest(*columns)), has_header=True)
    except (NotImplementedError, ValueError):  # python-pptx lacks some kinds, such as 3-D ones.
        yield "Chart: its values could not be read."


def _cell(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value or "")
