"""PDF, by PDFium."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from obsmem_processors.documents.reading import FileText, Section
from obsmem_processors.phrases import counted, first_few
from obsmem_schemas.errors import UnreadableFile
from obsmem_streams.files import images, limits
from obsmem_streams.files.limits import Options
from obsmem_streams.files.markdown import flat
from obsmem_streams.files.pdf_layout import PageLine, laid_out
from obsmem_streams.files.pdf_words import Word, words_by_line

_STAMP_CHARS = 200
"""A scanned page may carry this much real text, such as a stamp or a page number."""
_SCAN_SHARE = 0.5
_GARBLED_SHARE = 0.3
_PAGES_NAMED = 20


def read(name: str, data: bytes, options: Options) -> FileText:
    with closing(_opened(data)) as pdf:
        limits.check(len(pdf), limits.PAGES, "pages")
        pdf.init_forms()
        pages: list[list[PageLine]] = []
        scans: dict[int, str | None] = {}
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as page:
                lines = _page_lines(page)
                if _is_scan(page, lines):
                    scans[number] = _picture(page) if options.with_images and len(scans) < limits.IMAGES else None
                pages.append([] if _is_garbled(lines) else lines)
        if options.with_images:
            limits.check(len(scans), limits.IMAGES, "scanned pages")
        elif scans and all(number in scans or not lines for number, lines in enumerate(pages, 1)):
            raise UnreadableFile(f"it is a scan, with no text to read; {images.NEEDS_MODEL}")
        texts = enumerate(laid_out(pages), 1)
        return FileText(
            format="pdf",
            sections=tuple(Section(text=text, place=f"page {n}", image=scans.get(n)) for n, text in texts),
            extent=counted(len(pages), "page"),
            unread=(*_unread_pages([] if options.with_images else list(scans)), *_unread_attachments(pdf)),
        )


def _opened(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableFile("it is encrypted; save it without its password") from None
        raise UnreadableFile("it is damaged or cut short, so that no page can be opened") from None


def _page_lines(page: pypdfium2.PdfPage) -> list[PageLine]:
    with closing(page.get_textpage()) as text:
        lines = [PageLine(words) for words in words_by_line(text.raw)]
    return lines + [PageLine([Word(note)]) for note in _notes(page)]


def _notes(page: pypdfium2.PdfPage) -> Iterator[str]:
    """What was typed into a form's fields, and comments. Neither is part of the page's text."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(note)
        if kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
            if value := _string(raw.FPDFAnnot_GetFormFieldValue, page.formenv, note):
                yield f"{_string(raw.FPDFAnnot_GetFormFieldName, page.formenv, note)}: {value}"
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP) and (
            comment := _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        ):
            yield f"Comment: {comment}"
        raw.FPDFPage_CloseAnnot(note)


def _string(get: Callable[..., int], *of: object) -> str:
    buffer = ctypes.create_string_buffer(size := get(*of, None, 0))
    get(*of, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return flat(buffer.raw[:-2].decode("utf-16-le", "replace"))


def _is_scan(page: pypdfium2.PdfPage, lines: list[PageLine]) -> bool:
    """Whether a page has no readable text: it is a picture or a drawing, or its fonts do not name their letters."""
    if _is_garbled(lines):
        return True
    if not lines:
        return raw.FPDFPage_CountObjects(page) > _STAMP_CHARS or any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    if sum(len(line.text) for line in lines) > _STAMP_CHARS:
        return False
    boxes = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > _SCAN_SHARE * page.get_width() * page.get_height())


def _is_garbled(lines: list[PageLine]) -> bool:
    text = "".join(line.text for line in lines)
    return sum(not letter.isprintable() or letter == "\ufffd" for letter in text) > _GARBLED_SHARE * len(text)


def _picture(page: pypdfium2.PdfPage) -> str:
    return images.as_jpeg(page.render(scale=images.SIDE_PIXELS / max(page.get_size())).to_pil())


def _unread_pages(numbers: list[int]) -> Iterator[str]:
    if numbers:
        yield f"page{'s' * (len(numbers) > 1)} {first_few([*map(str, numbers)], _PAGES_NAMED)}: a scan or a picture"


def _unread_attachments(pdf: pypdfium2.PdfDocument) -> Iterator[str]:
    if count := pdf.count_attachments():
        yield f"{counted(count, 'file')} embedded in the PDF: not opened"
