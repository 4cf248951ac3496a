"""HTML, by lxml: all the text that a browser would show."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import html

from obsmem_processors.documents.reading import FileText, Section
from obsmem_streams.files import limits
from obsmem_streams.files.limits import Options
from obsmem_streams.files.markdown import flat, heading, join_blocks, table
from obsmem_streams.files.text import decoded

_CHARSET = re.compile(rb"(?i)<(?:meta[^>]{0,200}charset|\?xml[^>]{0,50}encoding)\s*=\s*[\"']?([\w-]+)")
_UNSEEN = {"head", "script", "style", "template", "svg", "select", "noscript"}
_INLINE = {
    *("a", "abbr", "b", "bdi", "big", "cite", "code", "del", "em", "font", "i", "img", "ins", "kbd", "label", "mark"),
    *("q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr", "nobr"),
}
_STRUCK = {"del", "s", "strike"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_NOT_SHOWN = re.compile(r"(?i)display\s*:\s*none")
_END = "\0"
_LABEL = "data-obsmem-label"
_MOST_SPAN = 100


def read(name: str, data: bytes, options: Options) -> FileText:
    declared = _CHARSET.search(data, 0, 4_096) if not data.startswith(b"\xef\xbb\xbf") else None
    page = _parsed(decoded(data, options.encoding or (declared[1].decode() if declared else None)))
    title = flat(page.findtext("head/title") or "")
    text = join_blocks(_blocks(page))
    return FileText(
        format="html",
        sections=(Section(text=text if title in text else join_blocks([heading(title), text])),),
        title=title or None,
    )


def text_of(markup: str) -> str:
    return join_blocks(_blocks(_parsed(markup)))


def _parsed(markup: str) -> Any:
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    return html.document_fromstring(f"{markup}<p>".encode(errors="replace"), parser)  # An empty page would be an error.


def _blocks(element: Any) -> list[str]:
    blocks = "".join(_content(element)).split(_END)
    return [text for block in blocks if (text := re.sub(r"^ +| +$", "", block, flags=re.MULTILINE).strip())]


def _content(element: Any) -> Iterator[str]:
    yield re.sub(r"\s+", " ", element.text or "")
    for child in element:
        yield from _element(child)
        yield re.sub(r"\s+", " ", child.tail or "")


def _element(element: Any) -> Iterator[str]:
    tag = element.tag
    if tag in _UNSEEN or element.get("hidden") is not None or _NOT_SHOWN.search(element.get("style", "")):
        return
    if tag == "br":
        yield "\n"
    elif tag in _STRUCK:
        yield f"~~{flat(element.text_content())}~~"
    elif tag in _INLINE or ":" in tag:
        yield from _content(element)
    elif tag in _HEADINGS:
        yield _END + heading(" ".join(_blocks(element)), _HEADINGS[tag]) + _END
    elif tag == "pre":
        yield _END + element.text_content() + _END
    elif tag == "ol":
        _number(element)
        yield from (_END, *_content(element), _END)
    elif tag == "li":
        yield f"{_END}{element.get(_LABEL, '-')} {_END.join(_blocks(element))}{_END}"
    elif tag == "table" and not element.xpath(
        ".//table | .//h1 | .//h2 | .//td[p[2]]"
    ):  # Else it only lays out a page.
        captions = [flat(each.text_content()) for each in element.findall("caption")]
        has_header = bool(element.xpath("(.//tr)[1][th and not(td[normalize-space()])]"))
        yield _END + join_blocks([*captions, table(_rows(element), has_header=has_header)]) + _END
    else:
        yield from (_END, *_content(element), _END)


def _number(items: Any) -> None:
    """Labels a list's items if it is numbered in plain digits or letters. A wrong label is worse than a dash."""
    start, style = items.get("start", "1"), items.get("type", "1")
    if start.isdecimal() and style in ("1", "a", "A") and not items.xpath("@reversed | @style | li/@value"):
        for number, item in enumerate(items.findall("li"), int(start[:9])):
            if style == "1" or 0 < number <= 26:
                item.set(_LABEL, f"{number if style == '1' else chr(ord(style) + number - 1)}.")


def _rows(element: Any) -> list[list[str]]:
    """A label that spans rows is repeated in each."""
    rows: list[dict[int, str]] = [{} for _ in element.iter("tr")]
    cells = 0
    for top, row in enumerate(element.iter("tr")):
        column = 0
        for cell in row.xpath("td | th"):
            while column in rows[top]:
                column += 1
            text, width = " ".join(_blocks(cell)), _span(cell, "colspan")
            for down, spanned in enumerate(rows[top : top + _span(cell, "rowspan")]):
                spanned |= dict.fromkeys(range(column, column + width), "")
                spanned[column] = text if not down or any(map(str.isalpha, text)) else ""
                limits.check(cells := cells + width, limits.CELLS, "cells or more")
    return [[row.get(column, "") for column in range(max(row, default=-1) + 1)] for row in rows]


def _span(cell: Any, name: str) -> int:
    given = cell.get(name, "").strip()
    return min(max(int(given[:9]), 1), _MOST_SPAN) if given.isdecimal() else 1
