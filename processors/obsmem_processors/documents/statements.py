"""Cuts a document into whole statements, each of which can be understood without the text around it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby

from obsmem_processors.documents.outline import DocumentTable
from obsmem_processors.prose import Paragraph
from obsmem_processors.prose.sentences import sentences

LONGEST_CHARS = 1_200
_FRAGMENT_CHARS = 12
_CAPTION_WORDS = 6
_TABLE_CHARS = 500
_FIELD_CHARS = 60
_FIELDS_TOGETHER = 8
_ASIDES = 4
"""So many paragraphs may stand between the halves of a sentence."""
_LABEL = re.compile(r"[^\W\d][\w ./#-]{0,30}[:：]\s*\S")
_ITEM = re.compile(r"(?:[-–*•●◦▪■]|\(\w{1,4}\)|\w{1,3}\)|[a-z]\.|\d{1,2}\.|\d+(?:\.\d+)+\.?)\s|[•●◦▪■]|（\w{1,3}）")
_BULLET = re.compile(r"^[-–*•●◦▪■]\s*")
_LEADS_ON = re.compile(r"(?:[:：]|\b(?:the following|as follows)(?: \w+){0,4}\.)$")
_UNFINISHED = re.compile(r"(?:[:：,，;；…-]|\b(?:and|or|the|of|to|a|an|in|for|with|by|that))$")
_LEANS = re.compile(
    r"(?:Thereafter|Such|These|Those|It|They|He|She|However|Otherwise|Further(?:more)?|In (?:such|that) (?:case|event)"
    r"|For (?:example|instance)|Notwithstanding the foregoing)\b"
)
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
    is_form: bool = False


def statements(parts: Sequence[Paragraph | DocumentTable]) -> Iterator[Statement]:
    """A list comes only with the words that lead into it. What cannot be given whole is left out."""
    place = 0
    while place < len(parts):
        part, start, place = parts[place], place, place + 1
        if isinstance(part, DocumentTable):
            place = _end_of(parts, start, partial(_continues_table, part))
            yield _of_table(
                part, [row for each in parts[start:place] if isinstance(each, DocumentTable) for row in each.rows]
            )
        elif _is_field(part):
            place = _end_of(parts, start, _is_field)
            yield from _of_fields([each for each in parts[start:place] if isinstance(each, Paragraph)])
        elif not part.text.startswith("#"):
            own = _sentences(part)
            items = _items(parts, place, own[-1].text) if own and _leads_on(own[-1].text) else []
            if items:
                own[-1:], place = _with_items(own[-1], items), place + len(items)
            elif own and _breaks_off(part, parts[place : place + _ASIDES]):
                own.pop()
            is_rest = any(_breaks_off(each, [part]) for each in parts[max(start - _ASIDES, 0) : start])
            yield from (each for each in own[is_rest:] if _is_whole(each.text))


def _end_of(
    parts: Sequence[Paragraph | DocumentTable], start: int, belongs: Callable[[Paragraph | DocumentTable], bool]
) -> int:
    return next((place for place in range(start + 1, len(parts)) if not belongs(parts[place])), len(parts))


def _is_whole(text: str) -> bool:
    is_cut = text[0] in "…,;" or _UNFINISHED.search(text[-6:]) or _LEADS_ON.search(text[-80:])
    return len(text) <= LONGEST_CHARS and not is_cut and (len(text) > _FIELD_CHARS or not text.isupper())


def _leads_on(text: str) -> bool:
    return bool(_LEADS_ON.search(text[-80:])) or (not text.endswith(_CLOSED) and len(text.split()) > 2)


def _breaks_off(part: Paragraph | DocumentTable, later: Sequence[Paragraph | DocumentTable]) -> bool:
    """Whether its last sentence goes on after a footnote, a table or a page's end."""
    if (
        isinstance(part, DocumentTable)
        or len(part.text) <= _FIELD_CHARS
        or part.text.rstrip("\"”')]").endswith(_CLOSED)
    ):
        return False
    return any(isinstance(each, Paragraph) and each.text[0].islower() and not _marker(each.text) for each in later)


def _is_field(part: Paragraph | DocumentTable) -> bool:
    """A short line that is no sentence, as in a form, an address or a mail's headers."""
    if isinstance(part, DocumentTable) or part.heading or _marker(part.text) or _UNFINISHED.search(part.text[-6:]):
        return False
    is_labelled = _LABEL.match(part.text) is not None
    return len(part.text) <= _FIELD_CHARS * (3 if is_labelled else 1) and not part.text.endswith(_CLOSED)


def _of_fields(fields: Sequence[Paragraph]) -> Iterator[Statement]:
    """Several together, if they hold a label or a number. Other such lines are captions."""
    for weight, run in groupby(fields, lambda each: each.weight):
        alike = list(run)
        for start in range(0, len(alike), _FIELDS_TOGETHER):
            some = alike[start : start + _FIELDS_TOGETHER]
            text = "; ".join(" ".join(each.text.split()) for each in some)
            has_label = any(_LABEL.match(each.text) for each in some)
            is_telling = has_label or (any(map(str.isdigit, text)) and len(text.split()) > 3)
            yield Statement(text, some[0].line, some[-1].line, weight * (1 if is_telling else 0.3), is_form=has_label)


def _sentences(paragraph: Paragraph) -> list[Statement]:
    """A caption such as "9.2 Term." stays with the sentence after it, and "Thereafter" with the one before."""
    text, line, counted = paragraph.text, paragraph.line, 0
    made: list[Statement] = []
    cut = list(sentences(text, _FRAGMENT_CHARS))
    if len(cut) > 1 and len(cut[0][2].split()) <= _CAPTION_WORDS and cut[0][2].isascii():
        cut[:2] = [(cut[0][0], cut[1][1], f"{cut[0][2]} {cut[1][2]}")]
    for start, end, words in cut:
        line, counted = line + text.count("\n", counted, start), start
        last_line = line + text.count("\n", start, end)
        own = Statement(_BULLET.sub("", words) or words, line, last_line, paragraph.weight, not made)
        if made and _LEANS.match(words) and len(made[-1].text) + len(words) <= LONGEST_CHARS // 2:
            own = replace(before := made.pop(), text=f"{before.text} {words}", last_line=last_line)
        elif _LEANS.match(words) and made:
            own = replace(own, weight=own.weight * 0.9)
        made.append(own)
    return made


def _items(parts: Sequence[Paragraph | DocumentTable], start: int, lead_in: str) -> list[Paragraph]:
    """The paragraphs that complete a lead-in: those marked like the first, or else one that is not marked."""
    items: list[Paragraph] = []
    for place in range(start, len(parts)):
        if isinstance(part := parts[place], DocumentTable) or _is_title(part):
            break
        if not (marker := _marker(part.text)) or (items and not _continues(marker, _marker(items[0].text))):
            return items or [part] * lead_in.endswith((":", "："))
        if not items and (marker == _marker(lead_in) or (marker[0] == "0" and not _LEADS_ON.search(lead_in))):
            break  # It is the lead-in's sibling, or the next clause.
        items.append(part)
    return items


def _is_title(part: Paragraph) -> bool:
    return part.heading and (part.text.startswith("#") or part.text.split()[-1].isupper())


def _marker(text: str) -> str:
    """The form of a list item's marker: `(a)` and `(iv)` have the same, and so have `3.1` and `3.2`."""
    found = _ITEM.match(text)
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", found[0].strip())) if found else ""


def _continues(marker: str, first: str) -> bool:
    return marker == first or marker[0] != "0"


def _with_items(lead_in: Statement, items: Sequence[Paragraph]) -> list[Statement]:
    """As many whole items as fit, and the number of the rest."""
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


def _continues_table(first: DocumentTable, part: Paragraph | DocumentTable) -> bool:
    """Whether `part` is the rest of the table before it, as after a page break: it has the same header."""
    return isinstance(part, DocumentTable) and first.header is not None and part.header == first.header


def _of_table(table: DocumentTable, lines: Sequence[tuple[int, str]]) -> Statement:
    """A small table whole. For a large one, its size, its header, and its total or else its first row."""
    header, rows = table.header.split("\n") if table.header else [], [row for _, row in lines]
    if len(rows) > _TABLE_CHARS or len(text := " / ".join([*header, *rows])) > _TABLE_CHARS:
        totals = (row for row in reversed(rows[-3:]) if _TOTAL.search(row, 0, 40) and header)
        label, row = ("near its end", total) if (total := next(totals, None)) else ("first", rows[0])
        shown = [f"columns {' / '.join(map(_start, header))}"] * bool(header) + [f"{label} {_start(row)}"]
        text = f"Table of {len(rows):,} row{'s' * (len(rows) > 1)}; {'; '.join(shown)}"
    return Statement(text, table.line, lines[-1][0], 1.0 if header else 0.5, is_table=True)


def _start(row: str) -> str:
    """Whole cells."""
    if len(row) <= _TABLE_CHARS // 2:
        return row
    cut = row.rfind(" | ", 0, _TABLE_CHARS // 2)
    return f"{row[: max(cut, 0)]} | [and {row.count(' | ', max(cut, 0)) + (cut < 0)} more cells]".lstrip()
