"""What every shape is cut into: ranked pieces, of which a budget keeps the best."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from obsmem_processors.digest.severity import Severity, assess
from obsmem_schemas.findings import Finding

# The floor of each band of ranks. What is under ORDINARY is filler, shown only while the digest is short.
ERROR = 0.7
NOTABLE = 0.5
ORDINARY = 0.3
TRIVIAL = 0.06
"""What is under this is shown only to fill a budget that the caller set."""


@dataclass(slots=True)
class Piece:
    text: str
    rank: float
    line: int
    count: int = 1
    error: bool = False
    heading: str = ""
    """Printed once above a run of pieces that share it."""
    detail: Callable[[], str] | None = None
    """A fuller form, made only if there may be room for it."""
    alone: str = ""
    """The text to use away from its heading and its neighbours, if that differs."""

    def finding(self) -> Finding:
        text = (self.alone or self.text).strip()
        return Finding(text=text, rank=round(self.rank, 4), line=self.line, count=self.count, error=self.error)


@dataclass(frozen=True, slots=True)
class Extract:
    title: str
    pieces: Iterable[Piece]
    """In the order in which they are printed."""


def excerpt(text: str, max_chars: int, focus: int = 0) -> str:
    """The start of `text`, and the part round `focus` if that lies further on."""
    if len(text) <= max_chars:
        return text
    if focus < max_chars * 2 // 3:
        return text[:max_chars] + "…"
    lead = max_chars // 5
    start = min(focus - lead, len(text) - 4 * lead)
    return f"{text[:lead]}…{excerpt(text[start:], 4 * lead)}"


def listing(items: Iterable[str], total: int, max_chars: int) -> str:
    """As many of `items` as fit, and how many more there are."""
    shown: list[str] = []
    for item in items:
        max_chars -= len(item) + 2
        if max_chars < 0 and shown:
            break
        shown.append(item)
    return ", ".join(shown) + (f" and {total - len(shown):,} more" if total > len(shown) else "")


def stray(line: int, text: str) -> Piece:
    """A line outside the structure: a title, a total or an error message."""
    severity, focus = assess(text)
    error = severity >= Severity.TROUBLE
    return Piece(excerpt(text, 300, focus), ERROR + 0.06 * severity if error else ORDINARY + 0.15, line, error=error)
