"""Chooses the reader for an output, from samples of it. Whatever is in doubt is read as a log, which loses no error."""

import re
from collections.abc import Iterable
from functools import lru_cache, partial

from obsmem_processors.digest.readers import (
    builds,
    code,
    diffs,
    documents,
    html,
    json_values,
    listings,
    logs,
    metrics,
    stanzas,
    tables,
    trees,
    xml_elements,
)
from obsmem_processors.digest.records import ParsedOutput, Prose, Records
from obsmem_processors.digest.times import TIME
from obsmem_processors.prose import paragraphs

_BLANKS = re.compile(r"\n{3,}")
_HEAD_CHARS = 6_000
_PART_CHARS = 1_500
_PARTS = 4
_JUDGED_LINES = 150
_MOST_NESTED = 6
"""Levels of text within text, such as a log in a string of JSON, or a table after a table."""


def read(text: str, nesting: int = 0) -> ParsedOutput:
    shape = detect(sample(text)) if nesting < _MOST_NESTED else "log"
    if shape in ("log", "stanzas") and builds.recognises(text) and not _is_service_log(text):
        shape = "build"
    runs = _runs(shape, text, nesting)
    if runs is None and shape == "json" and stanzas.recognises(text[:_HEAD_CHARS].split("\n")):
        shape, runs = "stanzas", _runs("stanzas", text, nesting)  # Cut short, as tools often leave it.
    return ParsedOutput("log", logs.read(text)) if runs is None else ParsedOutput(shape, runs)


def _runs(shape: str, text: str, nesting: int) -> Iterable[Records] | None:
    read_inner = partial(_inner_runs, nesting + 1)
    match shape:
        case "json":
            return json_values.read(text, read_inner)
        case "xml":
            return xml_elements.read(text, read_inner)
        case "stanzas":
            return stanzas.read(text, read_inner)
        case "table":
            return tables.read(text, read_inner)
        case "prose":
            return [Prose(paragraphs(text))]
    simple = {
        "html": html.read,
        "diff": diffs.read,
        "metrics": metrics.read,
        "list": listings.read,
        "tree": trees.read,
        "build": builds.read,
        "code": code.read,
    }
    return simple[shape](text) if shape in simple else None


def _inner_runs(nesting: int, text: str) -> Iterable[Records]:
    return read(text, nesting).runs


def sample(text: str) -> str:
    """The start, and whole lines from several places after it."""
    if len(text) > _HEAD_CHARS and text.startswith("\n\n"):  # What is left around a table is mostly blank.
        text = _BLANKS.sub("\n\n", text)
    if len(text) <= _HEAD_CHARS + _PARTS * _PART_CHARS:
        return text
    stride = (len(text) - _HEAD_CHARS) // _PARTS
    ends = range(len(text), _HEAD_CHARS + _PART_CHARS - 1, -stride)
    parts = [text[end - _PART_CHARS : end] for end in reversed(ends)]
    line_end = text.rfind("\n", _HEAD_CHARS - _PART_CHARS, _HEAD_CHARS)
    head = text[: line_end if line_end > 0 else _HEAD_CHARS]
    whole = (part.partition("\n")[2].rpartition("\n")[0] or part for part in parts)
    return "\n".join([head, *whole])


@lru_cache(maxsize=32)  # Intake and the Observer ask for the shapes of outputs, and then read them.
def detect(text: str) -> str:
    """Names the shape of an output. `text` is a sample of it."""
    for shape, reader in (("json", json_values), ("html", html), ("xml", xml_elements)):
        if reader.recognises(text):
            return shape
    if stanzas.is_expanded(text):
        return "stanzas"
    lines = [line[:400] for line in text.split("\n")]
    if _is_timed(lines) and not tables.layout(text):
        return "log"
    if diffs.recognises(text):
        return "diff"
    lines = lines if len(lines) <= _JUDGED_LINES else lines[: _JUDGED_LINES // 2] + lines[-_JUDGED_LINES // 2 :]
    is_list = listings.recognises(lines)
    if not is_list and not documents.starts_as_source(text) and tables.layout(text):
        return "table"
    if metrics.recognises(lines):
        return "metrics"
    if builds.recognises(text) and not documents.is_mostly_code(lines) and not documents.is_prose(text):
        return "build"
    if is_list:
        return "list"
    if documents.is_code(text, lines):
        return "code"
    if trees.recognises(lines):
        return "tree"
    if documents.is_prose(text):
        return "prose"
    return "stanzas" if stanzas.recognises(lines) and not documents.is_logged(lines) else "log"


def _is_timed(lines: list[str]) -> bool:
    """The quick answer for most logs."""
    written = list(filter(None, lines))
    share = _timed_share(written[:: len(lines) // 7 + 1])
    # A line or two from elsewhere weigh too much in so few.
    return share >= 0.7 or (share >= 0.4 and _timed_share(written[:: len(lines) // 24 + 1]) >= 0.7)


def _timed_share(lines: list[str]) -> float:
    return sum(bool(TIME.search(line, 0, 80)) for line in lines) / len(lines) if lines else 1


def _is_service_log(text: str) -> bool:
    """Entries with a time and a level, which may quote a build without being one."""
    lines = sample(text).split("\n")
    return _is_timed(lines) and documents.is_levelled(lines)
