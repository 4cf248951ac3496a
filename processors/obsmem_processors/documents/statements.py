"""Cuts a document into statements that can be read alone: each is whole, and reaches its point."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from obsmem_processors.documents.outline import Table
from obsmem_processors.prose import Paragraph
from obsmem_processors.prose.sentences import sentences

LONGEST_CHARS = 1_200
_FRAGMENT_CHARS = 12
_CAPTION_WORDS = 6
_TABLE_CHARS = 500
_ITEM = re.compile(r"(?:[-–*•●◦▪■]|\(\w{1,4}\)|\w{1,3}\)|[a-z]\.|\d{1,2}\.|\d+(?:\.\d+)+\.?)\s|[•●◦▪■]|（\w{1,3}）")
_BULLET = re.compile(r"^[-–*•●◦▪■]\s*")
_LEADS_ON = re.compile(r"(?:[:：]|\b(?:the following|as follows)(?: \w+){0,4}\.)$")
_UNFINISHED = re.compile(r"(?:[:：,，;；…-]|\b(?:and|or|the|of|to|a|an|in|for|with|by|that))$")
_CLOSED = (".", "!", "?", "。", "！", "？")
_TOTAL = re.compile(r"(?i)\b(?:totals?|totale?|sum|summe|gesamt\w*|balance|due|итого)\b|合计|总计|合計")


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    line: int
    last_line: int
    weight: float = 1.0
    opens: bool = False
    """It is the first sentence of its paragraph."""
    is_table: bool = False


def statements(parts: Sequence[Paragraph | Table]) -> Iterator[Statement]:
    """A list comes only with the words that lead into it. What cannot be given whole is left out."""
    place = 0
    while place < len(parts):
        part, place = parts[place], place + 1
        if isinstance(part, Table):
            yield from _of_table(part)
            continue
        own = [] if part.text.startswith("#") else list(_sentences(part))
        if own and (_LEADS_ON.search(own[-1].text) or not own[-1].text.endswith(_CLOSED)) and not part.heading:
            items = _items(parts, place, own[-1].text)
            own[-1:], place = _with_items(own[-1], items), place + len(items)
        yield from (each for each in own if _is_whole(each.text))


def _is_whole(text: str) -> bool:
    return len(text) <= LONGEST_CHARS and text[0] != "…" and not _UNFINISHED.search(text[-6:]) and not text[0].islower()


def _sentences(paragraph: Paragraph) -> Iterator[Statement]:
    """A caption, as in "9.2 Termination for Cause.", stays with the sentence after it."""
    text, line, counted, opens = paragraph.text, paragraph.line, 0, True
    cut = list(sentences(text, _FRAGMENT_CHARS))
    if len(cut) > 1 and len(cut[0][2].split()) <= _CAPTION_WORDS and cut[0][2].isascii():
        cut[:2] = [(cut[0][0], cut[1][1], f"{cut[0][2]} {cut[1][2]}")]
    for start, end, words in cut:
        line, counted = line + text.count("\n", counted, start), start
        last_line = line + text.count("\n", start, end)
        yield Statement(_BULLET.sub("", words) or words, line, last_line, paragraph.weight, opens)
        opens = False


def _items(parts: Sequence[Paragraph | Table], start: int, lead_in: str) -> list[Paragraph]:
    """The paragraphs that complete a lead-in: those marked like the first, or else one that is not marked."""
    items: list[Paragraph] = []
    for place in range(start, len(parts)):
        if isinstance(part := parts[place], Table) or part.text.startswith("#"):
            break
        if not (marker := _marker(part.text)) or (items and not _continues(marker, _marker(items[0].text))):
            return items or [part] * lead_in.endswith((":", "："))
        if not items and (marker == _marker(lead_in) or (marker[0] == "0" and not _LEADS_ON.search(lead_in))):
            break  # It is the lead-in's sibling, or the next clause.
        items.append(part)
    return items


def _marker(text: str) -> str:
    """Its form: `(a)` and `(iv)` are alike, and so are `3.1` and `3.2`."""
    found = _ITEM.match(text)
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", found[0].strip())) if found else ""


def _continues(marker: str, first: str) -> bool:
    return marker == first or marker[0] != "0"


def _with_items(lead_in: Statement, items: Sequence[Paragraph]) -> list[Statement]:
    """As many whole items as fit, and the number of the rest."""
    if not items:
        return [lead_in]
    texts = [_BULLET.sub("", " ".join(item.text.split())) for item in items]
    sizes = accumulate(len(text) + 2 for text in texts)
    if not (kept := sum(size <= LONGEST_CHARS - len(lead_in.text) - 30 for size in sizes)):
        return []
    joints = (" " if text.endswith((*_CLOSED, ";", ",", ":", " or", " and", "；")) else "; " for text in texts)
    listed = "".join(text + joint for text, joint in zip(texts[:kept], joints, strict=False)).rstrip("; ")
    rest = f" [and {len(items) - kept} more in the list]" * (kept < len(items))
    last = items[kept - 1]
    last_line = last.line + last.text.count("\n")
    return [Statement(f"{lead_in.text} {listed}{rest}", lead_in.line, last_line, lead_in.weight, lead_in.opens)]


def _of_table(table: Table) -> Iterator[Statement]:
    """A small table whole. Of another, its size, its header, and its total or else its first row."""
    header, rows = [table.header] if table.header else [], [row for _, row in table.rows]
    text = " / ".join([*header, *rows])
    if len(text) > _TABLE_CHARS:
        totals = (row for row in reversed(rows[-3:]) if _TOTAL.search(row, 0, 40) and header)
        label, row = ("near its end", total) if (total := next(totals, None)) else ("first", rows[0])
        shown = [f"columns {_start(each)}" for each in header] + [f"{label} {_start(row)}"]
        text = f"Table of {len(rows):,} row{'s' * (len(rows) > 1)}; {'; '.join(shown)}"
    yield Statement(text, table.line, table.rows[-1][0], is_table=True)


def _start(row: str) -> str:
    """Whole cells."""
    if len(row) <= _TABLE_CHARS // 2:
        return row
    cut = row.rfind(" | ", 0, _TABLE_CHARS // 2)
    return f"{row[: max(cut, 0)]} | [and {row.count(' | ', max(cut, 0)) + (cut < 0)} more cells]".lstrip()
