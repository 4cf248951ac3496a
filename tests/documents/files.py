"""Real files, written by the libraries that users' tools use."""

import ctypes
import io
import zipfile
from email.message import EmailMessage

import pypdfium2
from PIL import Image
from pypdfium2 import raw

from obsmem_processors.documents.describing import described
from obsmem_streams.files import formats
from obsmem_streams.files.limits import Options


def saved(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def pdf(*pages, turned=False):
    """A page is a list of lines. A line is text, a list of cells, or a pair of a font's size and text."""
    with pypdfium2.PdfDocument.new() as made:
        for lines in pages:
            page = made.new_page(842, 842)
            for number, line in enumerate(lines):
                size, line = line if isinstance(line, tuple) else (10, line)
                for column, cell in enumerate([line] if isinstance(line, str) else line):
                    if cell:
                        text = raw.FPDFPageObj_NewTextObj(made, b"Helvetica", size)
                        raw.FPDFText_SetText(text, (ctypes.c_ushort * (len(cell) + 1))(*map(ord, cell)))
                        x, y = 60 + 110 * column, 780 - 13 * number
                        raw.FPDFPageObj_Transform(text, *((0, 1, -1, 0, 842 - y, x) if turned else (1, 0, 0, 1, x, y)))
                        raw.FPDFPage_InsertObject(page, text)
            page.gen_content()
            page.set_rotation(90 * turned)
        return saved(made.save)


def picture(kind="PDF"):
    return saved(lambda file: Image.new("RGB", (300, 400), "gray").save(file, kind))


def joined_pdfs(*files):
    with pypdfium2.PdfDocument.new() as made:
        for each in files:
            made.import_pages(pypdfium2.PdfDocument(each))
        return saved(made.save)


def mail(subject, body, **attachments):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Zoë Ng <zoe@example.com>", "ap@example.com", subject
    message.set_content(body)
    for name, content in attachments.items():
        kind = ("application", "octet-stream") if isinstance(content, bytes) else ()
        message.add_attachment(content, *kind, filename=name.replace("_", "."))
    return message


def rezipped(data, change):
    """`change` takes the members by name, and edits them in place."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name).decode("latin-1") for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content.encode("latin-1"))
    return buffer.getvalue()


def read(name, data, **options):
    """The text and the document, as intake makes them."""
    data = data.encode() if isinstance(data, str) else data
    return described(data, formats.read(name, data, Options(**options)), str)


def said(name, data):
    return [each.text for each in read(name, data)[1].findings]
