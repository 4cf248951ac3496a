import datetime
import os
import signal
import sys

import docx
import pptx
import pytest
import xlsxwriter
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from obsmem import UnreadableFile
from obsmem_streams.files import limits
from obsmem_streams.files.reader import FileReader
from obsmem_streams.settings import Settings
from tests.documents.files import joined_pdfs, mail, pdf, picture, read, rezipped, saved

OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


@pytest.mark.parametrize("turned", [False, True])
def test_a_pdf_keeps_its_pages_headings_paragraphs_and_columns(turned):
    wrapped = ["The supplier shall keep all records of each delivery and inspec-", "tion for at least five years."]
    table = [["Item", "Colour", "Count"], ["Bolt", "grey", "40"], ["Nut", "", "75"]]
    text, document = read("a.pdf", pdf([(18, "Terms"), "", *wrapped], table, turned=turned))
    assert text == (
        "[page 1]\n# Terms\n\n"
        "The supplier shall keep all records of each delivery and inspection for at least five years.\n\n"
        "[page 2]\n| Item | Colour | Count |\n|---|---|---|\n| Bolt | grey | 40 |\n| Nut |  | 75 |"
    )
    assert (document.title, document.extent) == ("Terms", "2 pages")


def test_a_scanned_page_among_others_is_named():
    text, document = read("a.pdf", joined_pdfs(pdf(["The fee is EUR 40."]), picture()))
    assert "EUR 40" in text and document.unread == ("page 2: a scan or a picture",)


def test_word_gives_numbers_merged_cells_notes_and_accepted_changes():
    made = docx.Document()
    made.add_heading("Offer", 1)
    made.sections[0].header.paragraphs[0].text = "Private"
    for text in ("References", "CHANGED"):
        made.add_paragraph(text, style="List Number")
    table = made.add_table(3, 3)
    for row, cells in zip(table.rows, ["Group Item Cost", "Health Dental 400", " Vision 150"], strict=True):
        for cell, text in zip(row.cells, cells.split(" "), strict=True):
            cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))

    def change(members):
        space = "http://schemas.openxmlformats.org"
        members["word/document.xml"] = members["word/document.xml"].replace(
            "<w:r><w:t>CHANGED</w:t></w:r>",
            "<w:del><w:r><w:delText>30 days</w:delText></w:r></w:del><w:ins><w:r><w:t>60 days</w:t></w:r></w:ins>"
            '<w:r><w:footnoteReference w:id="7"/></w:r>',
        )
        members["word/footnotes.xml"] = (
            f'<w:footnotes xmlns:w="{space}/wordprocessingml/2006/main"><w:footnote w:id="7">'
            "<w:p><w:r><w:t>Working days.</w:t></w:r></w:p></w:footnote></w:footnotes>"
        )
        link = (
            f'<Relationship Id="n" Type="{space}/officeDocument/2006/relationships/footnotes" Target="footnotes.xml"/>'
        )
        members["word/_rels/document.xml.rels"] = members["word/_rels/document.xml.rels"].replace(
            "</Rel", f"{link}</Rel"
        )

    assert read("a.docx", rezipped(saved(made.save), change))[0] == (
        "# Offer\n\n1. References\n\n2. 60 days [footnote 1]\n\n"
        "| Group | Item | Cost |\n|---|---|---|\n| Health | Dental | 400 |\n| Health | Vision | 150 |\n\n"
        "[footnotes]\n[footnote 1] Working days.\n\n[headers and footers]\nPrivate"
    )


def test_a_sheet_gives_dates_exact_numbers_and_merged_labels():
    def write(file):
        with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
            sheet = book.add_worksheet("Orders")
            sheet.merge_range("B2:D2", "Orders | 2026")
            sheet.write_row("B4", ["Region", "Day", "Amount"])
            sheet.merge_range("B5:B6", "North")
            sheet.write_row("C5", [datetime.date(2026, 2, 1), 0.1 + 0.2])
            sheet.write_row("C6", [datetime.date(2026, 3, 1), 12345678901])

    assert read("a.xlsx", saved(write))[0] == (
        "[sheet Orders]\nOrders | 2026\n\n| Region | Day | Amount |\n|---|---|---|\n"
        "| North | 2026-02-01 | 0.3 |\n| North | 2026-03-01 | 12345678901 |"
    )


def test_slides_give_titles_charts_and_notes():
    made = pptx.Presentation()
    slide = made.slides.add_slide(made.slide_layouts[5])
    slide.shapes.title.text = "Sales"
    chart = CategoryChartData()
    chart.categories = ["North", "South"]
    chart.add_series("Units", [0, 2.5])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 100, 100, chart)
    slide.notes_slide.notes_text_frame.text = "Ask Dana."
    assert read("a.pptx", saved(made.save))[0] == (
        "[slide 1]\n# Sales\n\n|  | Units |\n|---|---|\n| North | 0 |\n| South | 2.5 |\n\nNotes: Ask Dana."
    )


def test_mail_is_decoded_with_the_mail_and_files_inside_it():
    inner = mail("Rechnung März", "Bitte zahlen.", bill_pdf=pdf(["Total due: EUR 40."]))
    text, document = read("any", mail("Fwd", "Prière de payer.", first_eml=inner, scan_pdf=picture()).as_bytes())
    assert "From: Zoë Ng" in text and "Prière de payer." in text and "Subject: Rechnung März" in text
    assert "[attachment first.eml, attachment bill.pdf, page 1]\nTotal due: EUR 40.\n\n[not read: " in text
    assert document.unread[0].startswith("attachment scan.pdf: it is a scan")


def test_html_gives_what_a_browser_shows():
    page = (
        '<meta charset="windows-1252"><title>Prix</title><script>hidden()</script><h2>Caf\xe9</h2><p hidden>no</p>'
        "<ol start=3><li>Was <s>5</s> now <b>4</b></ol>"
        "<table><tr><th>Kind<th>Size<tr><td rowspan=2>Tea<td>small<tr><td>large</table>"
    )
    assert read("a.html", page.encode("cp1252"))[0] == (
        "# Prix\n\n## Café\n\n3. Was ~~5~~ now 4\n\n| Kind | Size |\n|---|---|\n| Tea | small |\n| Tea | large |"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_table_reads_alike_however_it_was_saved(encoding, delimiter):
    rows = 'Name|City|Due\r\n\r\n"Ng, Zoë"|Köln|40\r\n'.replace("|", delimiter)
    assert read("A.CSV", rows.encode(encoding))[0] == "| Name | City | Due |\n|---|---|---|\n| Ng, Zoë | Köln | 40 |"


def test_another_encoding_is_never_guessed():
    with pytest.raises(UnreadableFile, match="name its encoding"):
        read("a.txt", "Café à 5 €".encode("cp1252"))
    assert read("a.txt", "Café à 5 €".encode("cp1252"), encoding="cp1252")[0] == "Café à 5 €"


def _locked_pdf():
    secret = b"(" + b"x" * 32 + b")"
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O" + secret + b"/U" + secret + b">>/Root"
    return b"/Root".join(pdf(["Secret."]).split(b"/Root")[:-1]) + lock + pdf(["Secret."]).split(b"/Root")[-1]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", picture, "it is a scan"),
        ("a.png", lambda: picture("PNG"), "it is an image"),
        ("a.pdf", _locked_pdf, "it is encrypted"),
        ("a.docx", lambda: OLE + "EncryptedPackage\0".encode("utf-16-le"), "it is encrypted"),
        ("a.doc", lambda: OLE + bytes(100), "old Office format"),
        ("a.pdf", lambda: pdf(["Text."])[:200], "it is damaged"),
        ("a.docx", lambda: saved(docx.Document().save)[:5_000], "it is damaged"),
        ("a.xlsx", lambda: b"404 Not Found", "is no Excel file"),
        ("a.docx", lambda: saved(docx.Document().save), "it has no text"),
        ("a.txt", bytes, "it is empty"),
        ("a.bin", lambda: bytes(range(128)) + bytes(50), "it is binary"),
    ],
)
def test_what_cannot_be_read_says_why(name, data, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(name, data())


@pytest.mark.parametrize(
    ("limit", "name", "data", "cause"),
    [
        ("PAGES", "a.pdf", lambda: pdf(*[["Text."]] * 4), "it has 4 pages, and the limit is 3"),
        ("CELLS", "a.csv", lambda: b"a,b\n1,2", "it has 4 cells"),
        ("UNPACKED_BYTES", "a.docx", lambda: saved(docx.Document().save), "bytes once unpacked"),
    ],
)
def test_limits_are_named(monkeypatch, limit, name, data, cause):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(UnreadableFile, match=cause):
        read(name, data())


def test_a_missing_library_names_the_command(monkeypatch):
    monkeypatch.delitem(sys.modules, "obsmem_streams.files.word", raising=False)
    data = saved(docx.Document().save)
    monkeypatch.setitem(sys.modules, "docx", None)
    with pytest.raises(UnreadableFile, match=r"pip install 'obsmem\[documents\]'"):
        read("a.docx", data)


@pytest.mark.parametrize(
    ("fault", "cause"), [("while True: pass", "longer than file_seconds"), ("import os; os.abort()", "parser crashed")]
)
def test_a_parser_that_hangs_or_crashes_costs_one_file(monkeypatch, tmp_path, fault, cause):
    (tmp_path / "pypdfium2.py").write_text(fault)
    data = pdf(["Text."])
    monkeypatch.syspath_prepend(tmp_path)
    reader = FileReader(Settings(file_seconds=1 if "while" in fault else 60))
    with pytest.raises(UnreadableFile, match=cause):
        reader.read("a.pdf", data)
    reader.close()


def test_a_parser_that_was_killed_between_files_costs_none():
    reader = FileReader(Settings())
    reader.read("a.html", b"<p>One")
    os.kill(reader._idle[0]._process.pid, signal.SIGKILL)
    assert reader.read("b.html", b"<p>Two").sections[0].text == "Two"
    reader.close()
