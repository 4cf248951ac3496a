"""DOCX, by python-docx: the text as it reads with tracked changes accepted, then what stands around it."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from obsmem_processors.documents.reading import FileText, Section
from obsmem_processors.phrases import counted
from obsmem_streams.files.limits import Options
from obsmem_streams.files.markdown import flat, heading, join_blocks, table
from obsmem_streams.files.word_styles import Styles, value_of

_PARAGRAPH, _TABLE, _ROW, _CELL, _BOX = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:txbxContent"))
_PAGE_BREAK = qn("w:lastRenderedPageBreak")
_TEXTS = (qn("w:t"), qn("m:t"))
_SIGNS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_REFERENCES = {qn("w:footnoteReference"): "footnote", qn("w:endnoteReference"): "endnote"}
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_HIDDEN = {qn("w:del"), qn("w:moveFrom"), qn("w:pPr"), qn("w:rt"), _FALLBACK}
_NEW_PAGE = "\f"


def read(name: str, data: bytes, options: Options) -> FileText:
    document = docx.Document(io.BytesIO(data))
    parts = [
        (each.reltype.rpartition("/")[2], each.target_part)
        for each in document.part.rels.values()
        if not each.is_external
    ]
    reader = _Reader(Styles(document.styles.element, next((_xml(p) for kind, p in parts if kind == "numbering"), None)))
    pages = "\n\n".join(filter(None, reader.blocks(document.element.body))).split(_NEW_PAGE)
    # Word notes where it last broke the pages. Other writers don't, and a wrong number is worse than none.
    if has_pages := len(pages) > 1 and len(pages) == _saved_page_count(document):
        sections = [Section(text=text.strip(), place=f"page {number}") for number, text in enumerate(pages, 1)]
    else:
        sections = [Section(text="".join(pages))]
    for kind in ("footnote", "endnote", "comment"):
        notes = [note for each, part in parts if each == f"{kind}s" for note in reader.notes(kind, _xml(part))]
        sections += [Section(text=join_blocks(notes), place=f"{kind}s")] if notes else []
    margins = (block for kind, part in parts if kind in ("header", "footer") for block in reader.blocks(_xml(part)))
    if text := join_blocks(dict.fromkeys(margins)):
        sections.append(Section(text=text, place="headers and footers"))
    return FileText(format="docx", sections=tuple(sections), extent=counted(len(pages), "page") if has_pages else None)


class _Reader:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._note_numbers: dict[str, dict[str, int]] = {"footnote": {}, "endnote": {}}

    def blocks(self, parent: Any) -> Iterator[str]:
        for element in _within(parent, _PARAGRAPH, _TABLE):
            if element.tag == _TABLE:
                yield self._table(element)
                continue
            text = "".join(self._runs(element))
            if words := text.replace(_NEW_PAGE, "").strip():
                label, level = self._styles.label(element), self._styles.heading_level(element)
                if level:
                    text = _NEW_PAGE * text.count(_NEW_PAGE) + heading(f"{label} {words}", level)
                elif label:
                    rest = text.lstrip(_NEW_PAGE)
                    text = f"{text.removesuffix(rest)}{label} {rest}"
            yield text if words else _NEW_PAGE * text.count(_NEW_PAGE)
            for box in _within(element, _BOX):
                yield from self.blocks(box)

    def notes(self, kind: str, part: Any) -> Iterator[str]:
        for note in part:
            number = self._note_numbers.get(kind, {}).get(note.get(qn("w:id")))
            if (text := flat(" ".join(self.blocks(note)))) and (number or kind == "comment"):
                yield f"[{kind} {number}] {text}" if number else f"Comment by {note.get(qn('w:author'))}: {text}"

    def _runs(self, parent: Any) -> Iterator[str]:
        for element in _within(parent, *_TEXTS, *_SIGNS, *_REFERENCES, _PAGE_BREAK, _BOX):
            if kind := _REFERENCES.get(element.tag):
                numbers = self._note_numbers[kind]
                yield f" [{kind} {numbers.setdefault(element.get(qn('w:id')), len(numbers) + 1)}]"
            elif element.tag != _BOX:
                yield _NEW_PAGE if element.tag == _PAGE_BREAK else _SIGNS.get(element.tag, element.text or "")

    def _table(self, element: Any) -> str:
        rows: list[list[str]] = []
        breaks: list[int] = []
        for row in _within(element, _ROW):
            if row.find(f"{qn('w:trPr')}/{qn('w:del')}") is not None:
                continue
            cells = [""] * int(value_of(row, "trPr", "gridBefore") or 0)
            for cell in _within(row, _CELL):
                text = " ".join(self.blocks(cell))
                if value_of(cell, "tcPr", "vMerge") in ("", "continue") and rows and len(cells) < len(rows[-1]):
                    above = rows[-1][len(cells)]
                    text = flat(above) if any(map(str.isalpha, above)) else ""
                cells += [text, *[""] * (min(int(value_of(cell, "tcPr", "gridSpan") or 1), 64) - 1)]
            breaks += [len(rows)] * any(_NEW_PAGE in cell for cell in cells)
            rows.append(cells)
        has_header = value_of(element, "tr", "trPr", "tblHeader") in ("", "1", "true")
        parts = (rows[start:end] for start, end in zip([0, *breaks], [*breaks, None], strict=True))
        return f"\n{_NEW_PAGE}".join(table(part, has_header=has_header and not n) for n, part in enumerate(parts))


def _within(parent: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with these tags, through whatever wraps them: links, insertions, content controls."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _HIDDEN:
            yield from _within(child, *tags)


def _xml(part: Any) -> Any:
    return part.element if hasattr(part, "element") else parse_xml(part.blob)


def _saved_page_count(document: Any) -> int | None:
    about = (each.target_part for each in document.part.package.rels.values() if "extended-prop" in each.reltype)
    found = re.search(rb"Pages>(\d+)<", next((part.blob for part in about), b""))
    return int(found[1]) if found else None
