"""XLSX, XLS and ODS, by calamine. A formula gives the value that was saved with it."""

import io
from datetime import datetime, time
from itertools import groupby

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from obsmem_processors.documents.reading import FileText, Section
from obsmem_processors.phrases import counted
from obsmem_schemas.errors import UnreadableFile
from obsmem_streams.files import limits
from obsmem_streams.files.limits import Options
from obsmem_streams.files.markdown import join_blocks, table


def read(name: str, data: bytes, options: Options) -> FileText:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise UnreadableFile("it is encrypted; save it without its password") from None
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    limits.check(len(sheets), limits.PAGES, "sheets")
    sections, cells = [], 0
    for each in sheets:
        sheet = book.get_sheet_by_name(each.name)
        limits.check(cells := cells + sheet.height * sheet.width, limits.CELLS, "cells or more")
        hidden = "" if each.visible == SheetVisibleEnum.Visible else " (hidden)"
        sections.append(Section(text=_tables(_rows(sheet)), place=f"sheet {each.name}{hidden}"))
    return FileText(format="spreadsheet", sections=tuple(sections), extent=counted(len(sections), "sheet"))


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    """A merged label is repeated in each row and column that it heads. A number is not, or sums would be wrong."""
    values = sheet.to_python()
    rows = [[_text(value) for value in row] for row in values]
    top, left = sheet.start or (0, 0)
    for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges or ():
        row, column = first_row - top, first_column - left
        if 0 <= row < len(rows) and 0 <= column < len(rows[row]) and not isinstance(values[row][column], int | float):
            label = rows[row][column]
            if sum(map(bool, rows[row])) > 1:  # Alone in its row, it is a title.
                for merged in rows[row : last_row - top + 1]:
                    end = min(last_column - left + 1, len(merged))
                    merged[column:end] = [label] * (end - column)
    return rows


def _tables(rows: list[list[str]]) -> str:
    """Empty rows end a table, unless more rows of figures follow them."""
    tables: list[list[list[str]]] = []
    for is_filled, run in groupby(rows, any):
        if is_filled:
            block = list(run)
            if tables and any(cell[:1].isdigit() for cell in block[0][1:]) and sum(map(bool, tables[-1][-1])) > 1:
                tables[-1] += block
            else:
                tables.append(block)
    return join_blocks(map(table, tables))


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).strip()
