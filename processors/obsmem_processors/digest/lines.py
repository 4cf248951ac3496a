"""Text as a terminal would show it, and its lines."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice, repeat

# Colours and cursor moves, then titles and links. Some tools write the escape character as "^[".
_ESCAPE = re.compile(r"\x1b(?:\[[0-9;:?]*[ -/]?[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([AB0])?")
_CARET_COLOUR = re.compile(r"\^\[\[[0-9;]*[mK]")
_WINDOW_CHARS = 1 << 18
_BATCH_LINES = 8_192
_BATCH_BYTES = 1 << 20
_MAX_LINE_BYTES = 2_000
_FOLD = re.compile(rb".{1,1000}?(?:\}, ?(?=\{)|\\n)|.{1,1000}\Z|.{1,1000}[ ,]|.{1,1000}(?![\x80-\xbf])", re.DOTALL)


def clean(text: str) -> str:
    """Without a BOM, CRLF or terminal codes. Every line keeps its number."""
    text = text.removeprefix("\ufeff")
    if "\x1b" in text:
        text = "".join(_ESCAPE.sub("", window) for window in windows(text))
    if "^" in text:
        text = "".join(_CARET_COLOUR.sub("", window) for window in windows(text))
    return text.replace("\r\n", "\n") if "\r" in text else text


def windows(text: str) -> Iterator[str]:
    """Runs of whole lines, so that a huge text is never held as one list of small strings."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _WINDOW_CHARS) + 1 or len(text)
        yield text[start:end]
        start = end


def numbered(text: str) -> Iterator[tuple[int, str]]:
    return enumerate((line for window in windows(text) for line in window.removesuffix("\n").split("\n")), 1)


def line_count(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n"))


class Lines:
    """A log's lines by index, held as offsets.

    A redrawn progress bar or a very long line counts as several, which share one line number.
    """

    def __init__(self, text: str) -> None:
        self._data = text.encode(errors="replace")
        self._starts = array("I", [0])
        self._numbers = array("I", [1])
        for window in windows(text):
            parts = window.encode(errors="replace").splitlines(keepends=True)
            if max(map(len, parts)) > _MAX_LINE_BYTES:
                parts = [fold for p in parts for fold in (_FOLD.findall(p) if len(p) > _MAX_LINE_BYTES else [p])]
            self._starts.extend(islice(accumulate(map(len, parts), initial=self._starts[-1]), 1, None))
            ends = map(bytes.endswith, parts, repeat(b"\n"))
            self._numbers.extend(islice(accumulate(ends, initial=self._numbers[-1]), 1, None))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: int) -> str:
        return self._data[self._starts[index] : self._starts[index + 1]].decode(errors="replace").rstrip()

    def number(self, index: int) -> int:
        return self._numbers[index]

    def batches(self, indexes: Sequence[int]) -> Iterator[Sequence[int]]:
        """Few enough lines at a time to split them all into words."""
        size = max(1, min(_BATCH_LINES, _BATCH_BYTES * len(self) // (len(self._data) + 1)))
        return (indexes[start : start + size] for start in range(0, len(indexes), size))

    def raw(self, indexes: Iterable[int]) -> list[bytes]:
        data, starts = self._data, self._starts
        return [data[starts[index] : starts[index + 1]] for index in indexes]
