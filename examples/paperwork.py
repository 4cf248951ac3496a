"""Writes the files that the document fleet reads: for each supplier a PDF, a DOCX, an XLSX, a mail and a scan."""

import ctypes
from collections.abc import Sequence
from email.message import EmailMessage
from pathlib import Path
from textwrap import wrap

import docx
import pypdfium2
import xlsxwriter
from PIL import Image, ImageDraw
from pypdfium2 import raw

CLAUSES = 60
CLAUSES_A_PAGE = 12


def write_folder(folder: Path, supplier: int) -> None:
    folder.mkdir()
    write_contract(folder / "contract.pdf", supplier, notice_days=30)

    audit = docx.Document()
    audit.add_heading(f"Audit of supplier {supplier}", 0)
    audit.add_paragraph(f"We visited the plant on 4 March 2026, and {supplier + 1} of 40 batches failed the test.")
    audit.add_paragraph("The supplier must:")
    for step in ("calibrate its scales every month", "keep each batch's records for five years"):
        audit.add_paragraph(step, style="List Number")
    audit.save(str(folder / "audit.docx"))

    with xlsxwriter.Workbook(folder / "prices.xlsx") as book:
        sheet = book.add_worksheet("Prices")
        sheet.write_row(0, 0, ["Part", "Description", "Price in EUR"])
        for part in range(1, 201):
            sheet.write_row(part, 0, [f"P-{part}", f"Steel bolt, {part} mm", round(0.07 * part + supplier, 2)])

    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "dana@example.com", "buyers@example.com", "Salary of our auditor"
    mail.set_content("This was not meant for the supplier's file: our auditor earns EUR 83,500 a year.")
    mail.add_attachment((folder / "audit.docx").read_bytes(), "application", "octet-stream", filename="audit.docx")
    (folder / "misfiled.eml").write_bytes(mail.as_bytes())

    scan = Image.new("RGB", (600, 850), "white")
    ImageDraw.Draw(scan).text((60, 60), "Delivery note", "black")
    scan.save(folder / "delivery-note.pdf")


def write_contract(path: Path, supplier: int, notice_days: int) -> None:
    clauses = [
        f"{n}. The supplier shall deliver the goods of schedule {n} to the buyer's warehouse within "
        f"{n % 20 + 5} working days of an order, and the buyer shall inspect them on arrival."
        for n in range(1, CLAUSES + 1)
    ]
    clauses[0] = f"1. This agreement is made on 1 April 2026 between Northwind Ltd and supplier {supplier}."
    clauses[37] = f"38. Either party may terminate this agreement with at least {notice_days} days of notice."
    pages = [clauses[start : start + CLAUSES_A_PAGE] for start in range(0, CLAUSES, CLAUSES_A_PAGE)]
    write_pdf(path, [["Supply agreement", *pages[0]], *pages[1:]])


def write_pdf(path: Path, pages: Sequence[Sequence[str]]) -> None:
    """Each page is a list of paragraphs."""
    with pypdfium2.PdfDocument.new() as pdf:
        for paragraphs in pages:
            page = pdf.new_page(595, 842)
            for number, line in enumerate(line for each in paragraphs for line in [*wrap(each, 95), ""]):
                if line:
                    text = raw.FPDFPageObj_NewTextObj(pdf, b"Helvetica", 10)
                    raw.FPDFText_SetText(text, (ctypes.c_ushort * (len(line) + 1))(*map(ord, line)))
                    raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 60, 780 - 13 * number)
                    raw.FPDFPage_InsertObject(page, text)
            page.gen_content()
        pdf.save(path)
