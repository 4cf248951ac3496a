"""What is indexed of machine output: its findings, and each line that has a word which no finding has."""

import json
import re
import string
from collections.abc import Iterator

from obsmem_processors.digest import findings
from obsmem_processors.pointers import escape, json_documents
from obsmem_schemas.findings import Finding, Span

_LINE_CHARS = 400
_LOW_RANK = 0.2
_NAMED_LINES = 200
"""Names with digits, such as orders-db-0, earn their line a place only up to this many in one output."""
_LOG_CHARS_PER_NAMED_LINE = 5_000

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_PUNCTUATION = str.maketrans(dict.fromkeys(set(string.punctuation) - set("-_"), " "))
_DIGIT = re.compile(r"\d")
_NAME = re.compile(r"(?![0-9a-fA-F_-]+$).*?[^\W\d_]{3}")
_ID = re.compile(r"[0-9]{5}|(?:[0-9][a-f]+[0-9]|[a-f][0-9]+[a-f])[0-9a-f]{3}")
_CLOCK = re.compile(r"^.{0,100}?(?:\d:\d\d?:\d\d?|\d\d\.\d\d\.\d\d\.\d{3}|\d{6} \d{6})", re.MULTILINE)
_PAGE = re.compile(r"\W{0,20}(?:doctype html|html\b[^<>]*>)", re.IGNORECASE)
_PIECE = re.compile(rf"\S(?:.{{0,{_LINE_CHARS}}}(?:$|[,\s])|.{{0,{_LINE_CHARS}}})")


def lines_of(text: str, tool: str | None) -> Iterator[Finding]:
    """Best first. Every word of the text, but for a web page's markup, stands in at least one."""
    found = findings(text, tool=tool)
    yield from found
    if _PAGE.match(text):  # Its findings are its sentences, and the rest is markup.
        return
    parts = list(_parts(text))
    new = _tokens(" ".join(part for _, part in parts)) - _tokens(" ".join(each.statement for each in found))
    words = {token for token in new if not _DIGIT.search(token) and token.strip("-_")}
    names = set(filter(_NAME.match, new - words))
    named_lines = _NAMED_LINES
    if _is_log(text):  # Each of its lines may name another request or block. A table's names are what it is about.
        names = {name for name in names if not _ID.search(name)}
        named_lines = min(named_lines, 3 + len(text) // _LOG_CHARS_PER_NAMED_LINE)
    for path, line, piece in _pieces(parts):
        if not (words or names):
            return
        tokens = _tokens(piece)
        if words.isdisjoint(tokens) and names.isdisjoint(tokens):
            continue
        named_lines -= words.isdisjoint(tokens)
        words -= tokens
        names -= tokens
        if not named_lines:
            names.clear()
        yield Finding(text=piece, rank=_LOW_RANK, line=line or 1, span=Span(line=line, path=path))


def _is_log(text: str) -> bool:
    start = text[:10_000]
    return 2 * len(_CLOCK.findall(start)) > start.count("\n") > 0


def _tokens(text: str) -> set[str]:
    return set(text.translate(_PUNCTUATION).split())


def _parts(text: str) -> Iterator[tuple[str | None, str]]:
    """The text itself or, if it is one JSON value, by path: each object's plain members, and each string of lines."""
    whole = next(json_documents(text), None) if text.lstrip()[:1] in ("{", "[") else None
    if whole is None or text[whole.end :].strip():
        yield None, _COLOUR.sub("", text)
        return
    waiting = [("", "", whole.value)]
    while waiting:
        path, label, value = waiting.pop()
        plain, nested = [], []
        is_object = isinstance(value, dict)
        for key, child in value.items() if is_object else enumerate(value):
            name, inner = f"{key}: " if is_object else "", f"{path}/{escape(str(key))}"
            if child and isinstance(child, dict | list):
                nested.append((inner, name or label, child))
            elif isinstance(child, str) and "\n" in child:
                plain.append(f"{name}…")
                yield inner, _COLOUR.sub("", child)
            else:
                plain.append(name + (child if isinstance(child, str) else json.dumps(child)))
        yield path, (label + ", ".join(plain)).replace("\n", " ")
        waiting += reversed(nested)


def _pieces(parts: list[tuple[str | None, str]]) -> Iterator[tuple[str | None, int | None, str]]:
    """Each line with its path and number. A long one comes in several pieces."""
    for path, text in parts:
        has_lines = path is None or "\n" in text
        for number, line in enumerate(text.split("\n"), 1):
            for piece in _PIECE.findall(line):
                yield path, number if has_lines else None, piece.strip()
