"""Plain text, Markdown and CSV."""

import csv
import io
import json
import re
from collections import Counter
from itertools import islice

from obsmem_processors.documents.reading import FileText, Section
from obsmem_processors.phrases import counted
from obsmem_schemas.errors import UnreadableFile
from obsmem_streams.files import limits
from obsmem_streams.files.limits import Options
from obsmem_streams.files.markdown import table

_ROWS_JUDGED = 50
_DELIMITER_LINE = re.compile(r"\Asep=.\n")  # Excel's.


def read(name: str, data: bytes, options: Options) -> FileText:
    text = decoded(data, options.encoding)
    if name.lower().endswith((".csv", ".tsv")):
        text = _DELIMITER_LINE.sub("", text)
        delimiter = max("\t;,|", key=lambda each: _regularity(text, each))
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))
        limits.check(sum(map(len, rows)), limits.CELLS, "cells")
        return FileText(format="spreadsheet", sections=(Section(text=table(rows)),))
    if len(pages := text.rstrip("\f\n").split("\f")) > 1 and len(pages) <= limits.PAGES:
        sections = tuple(Section(text=page, place=f"page {number}") for number, page in enumerate(pages, 1))
        return FileText(format="text", sections=sections, extent=counted(len(pages), "page"))
    return FileText(format="text", sections=(Section(text=text),))


def decoded(data: bytes, encoding: str | None) -> str:
    encoding = encoding or json.detect_encoding(data)
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except LookupError:
        raise UnreadableFile(f"{encoding!r} is no text encoding; try cp1252, latin-1 or utf-16") from None
    except UnicodeError:
        raise UnreadableFile(
            f"it is in no format that obsmem reads, or is text but not {encoding}; name its encoding, such as cp1252"
        ) from None
    if text.count("\0") > len(text) / 100:
        raise UnreadableFile("it is binary, in no format that obsmem reads")
    return text.removeprefix("\ufeff")


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows this delimiter cuts into the same number of cells."""
    rows = islice(csv.reader(io.StringIO(text[: csv.field_size_limit()]), delimiter=delimiter), _ROWS_JUDGED)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
