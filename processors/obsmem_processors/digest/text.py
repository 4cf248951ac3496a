"""Text as a terminal would show it, and ways to shorten it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from obsmem_processors.scanning import finder

# Colours and cursor moves, then titles and links. Some tools write the escape character as "^[".
_ESCAPE = re.compile(r"\x1b(?:\[[0-9;:?]*[ -/]?[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([AB0])?")
_CARET_COLOUR = re.compile(r"\^\[\[[0-9;]*[mK]")
_LONG_ID = re.compile(r"(?<![0-9a-z])([0-9a-f]{8})(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{16,})")
_may_have_long_id = finder(r"[0-9a-f-]{24}")
_PARTICULARS = re.compile(r"\"[^\"]*\"|(?<!\w)'[^']*'|`[^`]*`|(?<!\S)(?>[^\s\d/_.]++|\.(?!\w))*+[\d/_.]\S*+")
_WINDOW_CHARS = 1 << 18

ZEROED = bytes.maketrans(b"123456789", b"000000000")
BREAK = " ⏎ "
"""Stands between lines of the source that are shown as one."""


def clean(text: str) -> str:
    """Without a BOM, CRLF, terminal codes, no-break spaces or half a surrogate pair. Every line keeps its number."""
    text = without_codes(text.removeprefix("\ufeff").replace("\xa0", " "))
    if "^" in text:
        text = "".join(_CARET_COLOUR.sub("", window) for window in windows(text))
    if "\r" in text:
        text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    return storable(text)


def without_codes(text: str) -> str:
    return "".join(_ESCAPE.sub("", window) for window in windows(text)) if "\x1b" in text else text


def storable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def windows(text: str, chars: int = _WINDOW_CHARS) -> Iterator[str]:
    """Runs of whole lines, so that a huge text is never held as one list of small strings."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + chars) + 1 or len(text)
        yield text[start:end]
        start = end


def numbered(text: str) -> Iterator[tuple[int, str]]:
    return enumerate((line for window in windows(text) for line in window.removesuffix("\n").split("\n")), 1)


def line_count(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n"))


def excerpt(text: str, max_chars: int, focus: int = 0) -> str:
    """The start of `text`, and the part round `focus` if that lies further on."""
    if len(text) <= max_chars:
        return text
    if focus < max_chars * 2 // 3:
        return text[:max_chars] + "…"
    lead = max_chars // 5
    start = min(focus - lead, len(text) - 4 * lead)
    return f"{text[:lead]}…{excerpt(text[start:], 4 * lead)}"


def short_ids(text: str) -> str:
    """Cuts each hash or UUID to eight digits, which is enough to search for it."""
    return _LONG_ID.sub(r"\1…", text) if _may_have_long_id(text) else text


def zeroed(text: str) -> str:
    """Replaces every digit by a zero, which makes most values of one form equal."""
    return text.encode(errors="replace").translate(ZEROED).decode()


def wording(text: str) -> str:
    """What a message says, apart from the names and numbers in it."""
    return _without_particulars(zeroed(text[:400])) if " " in text else text


@lru_cache(maxsize=4_096)
def _without_particulars(text: str) -> str:
    return " ".join(_PARTICULARS.sub("", text).split())
