"""Logs, and any text that no other reader takes: a record is a line, with its stack trace."""

import re
from collections.abc import Iterator
from itertools import compress, count

from obsmem_processors.digest import traces
from obsmem_processors.digest.records import MOST_LINES, Lines, RecordPlace
from obsmem_processors.digest.severity import Severity, is_quiet, judge
from obsmem_processors.digest.text import BREAK, windows
from obsmem_processors.digest.times import time_in
from obsmem_processors.scanning import finder

_LINE_CHARS = 2_000
_PIECE = re.compile(r".{1,1000}?(?:(?<!\{)\}, ?(?=\{)|\\n)|.{1,1000}\Z|.{1,1000}[ ,]|.{1,1000}", re.DOTALL)
_COLLECTED = re.compile(r"(?:[\w.-]+ +\| )?(?:\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[+-]\d\d:\d\d) )?")
"""What `docker compose` or `kubectl logs --timestamps` puts before every line, even within a trace."""
_may_be_frame = finder(r"(?:\t|  )(?:at [^ ]|File \"|from [^ ]+:[0-9]|[^ ]+\.go:[0-9])|#[0-9]+ +(?:0x|/)")
_NOT_WORDS = re.compile(r"\d[\w.]*|\W")
_TRACE_LINES = 2_000
_COMMIT = re.compile(r"[*|\\/ ]*([0-9a-f]{7,12}|[0-9a-f]{40}) ")
_has_words = finder(r"[0-9A-Za-z]")
_is_log_entry = finder(r"^[^ ]+ +[\[(]?(?:INFO|DEBUG|WARN|ERROR|FATAL)|level=|[0-9]:[0-9]{2}:[0-9]{2}[.,][0-9]")
_LEAST_COMMITS = 3
_is_usage = finder(r"^(?i:usage):")
_is_option = finder(r"^[ \t]+--?[0-9A-Za-z]")
_LEAST_OPTIONS = 3


def read(text: str, first_line: int = 1) -> Iterator[Lines]:
    for lines in runs(text, first_line):
        if _may_be_frame(text):
            _fold_traces(lines)
        lines.quoted = _options(lines.texts) or _quoted(lines.texts)
        if _are_commits(lines.texts):
            lines.severity = None
        yield lines


def runs(text: str, first_line: int = 1) -> Iterator[Lines]:
    """Every line as a record. A very long line, or one that is written over, is several."""
    texts: list[str] = []
    for window in windows(text):
        texts += map(str.rstrip, window.removesuffix("\n").split("\n"))
        if len(texts) >= MOST_LINES:
            yield from _runs_of(texts, first_line, "\r" in text)
            first_line, texts = first_line + len(texts), []
    if texts:
        yield from _runs_of(texts, first_line, "\r" in text)


def _runs_of(texts: list[str], first_line: int, redrawn: bool) -> Iterator[Lines]:
    sizes: dict[int, int] = {}
    if not redrawn and max(map(len, texts)) <= _LINE_CHARS:
        yield Lines(texts, lambda at: RecordPlace(first_line + at, first_line + at + sizes.get(at, 1) - 1), sizes=sizes)
        return
    pieces: list[str] = []
    numbers: list[int] = []
    is_cut = False
    for number, line in enumerate(texts, first_line):
        for part in _last_drawings(line.split("\r")):
            for piece in map(re.Match.group, _PIECE.finditer(part)) if len(part) > _LINE_CHARS else [part]:
                if len(pieces) == MOST_LINES:  # One line may hold millions.
                    yield _pieces(pieces, numbers, is_cut)
                    pieces, numbers = [], []
                is_cut = is_cut or numbers[-1:] == [number]
                pieces.append(piece.rstrip())
                numbers.append(number)
    yield _pieces(pieces, numbers, is_cut)


def _pieces(pieces: list[str], numbers: list[int], is_cut: bool) -> Lines:
    sizes: dict[int, int] = {}
    noun = "pieces of lines" if is_cut else "lines"
    return Lines(pieces, lambda at: RecordPlace(numbers[at], numbers[at + sizes.get(at, 1) - 1]), noun, sizes)


def _last_drawings(parts: list[str]) -> list[str]:
    """A progress bar is drawn again and again with other numbers, and only its last state is seen."""
    words = [_NOT_WORDS.sub("", part) for part in parts] if len(parts) > 1 else [""]
    return [part for part, own, following in zip(parts, words, [*words[1:], None], strict=True) if own != following]


def body(line: str) -> str:
    found = _COLLECTED.match(line)
    return line[found.end() :] if found else line


def _fold_traces(lines: Lines) -> None:
    """The gist of each trace joins the line that it belongs to, so that entries with other causes are other kinds."""
    texts, end = lines.texts, 0
    assert isinstance(lines.sizes, dict)
    for frame in list(compress(count(), map(_may_be_frame, texts))):
        if frame < end or not traces.is_frame(body(texts[frame])):
            continue
        head = frame
        while head > end and frame - head < 8 and texts[head - 1] and traces.continues_trace(body(texts[head - 1])):
            head -= 1
        # A routine line above it is no part of it: the trace came from elsewhere.
        if head > end and texts[head - 1] and (head == frame or judge(texts[head - 1])):
            head -= 1
        end = _trace_end(texts, frame)
        trace = [body(line) for line in texts[head + 1 : end] if line]
        if trace:
            texts[head:end] = [BREAK.join([texts[head], *traces.gist(trace)]), *[""] * (end - head - 1)]
            lines.sizes[head] = end - head


def _trace_end(texts: list[str], frame: int) -> int:
    end = frame + 1
    python = "File " in texts[frame]
    for place in range(frame + 1, min(frame + _TRACE_LINES, len(texts))):
        line = body(texts[place])
        is_last_of_python = python and line and body(texts[place - 1])[:1].isspace() and not time_in(line)
        if line.startswith("Traceback") and place == end:
            break
        if traces.continues_trace(line) or is_last_of_python:
            end = place + 1
        elif line:
            break
    return end


def _are_commits(texts: list[str]) -> bool:
    """A history with a line for each commit. Its authors' words tell of what was mended, not of what fails."""
    if not _COMMIT.match(texts[0]):
        return False
    written = list(filter(_has_words, texts))
    hashes = {found[1] for line in written if (found := _COMMIT.match(line)) and not _is_log_entry(line)}
    return len(hashes) == len(written) >= _LEAST_COMMITS and not all(map(str.isdigit, hashes))


def _options(texts: list[str]) -> set[int]:
    """The lines of a help page that describe its options."""
    if not any(map(_is_usage, texts[:5])) or sum(map(_is_option, texts)) < _LEAST_OPTIONS:
        return set()
    return {index for index, line in enumerate(texts) if line[:1].isspace()}


def _quoted(texts: list[str]) -> set[int]:
    """Lines without a time of their own that go on from a routine entry, as a prompt or a query does."""
    quoted, is_routine = set(), False
    for index in compress(count(), map(_is_untimed, texts)):
        if index and not _is_untimed(texts[index - 1]) and texts[index - 1]:
            above = texts[index - 1]
            goes_on = above.endswith((":", "{", "[")) or above.count('"') % 2 == 1 or texts[index][0].isspace()
            is_routine = goes_on and not above.endswith(".") and is_quiet(above) and judge(above) < Severity.TROUBLE
        if is_routine:
            quoted.add(index)
    spread = list(filter(None, texts[:: len(texts) // 8 + 1])) if quoted else []
    return quoted if 4 * sum(bool(time_in(line)) for line in spread) >= len(spread) else set()


_is_untimed = finder(r"^[^0-9]{6}|^[ \t]")
