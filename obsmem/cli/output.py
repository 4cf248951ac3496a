"""Prints for people. Users' text is never markup here, and its control characters are spelt out."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from obsmem_schemas.context import Usage


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def say(message: str) -> None:
    """One line on standard error."""
    print(printable(message), file=sys.stderr)


def complain(cause: Exception | str) -> None:
    if isinstance(cause, OSError) and cause.strerror:
        cause = f"{cause.filename}: {cause.strerror}" if cause.filename else cause.strerror
    say(f"obsmem: {cause}")


def no_session(session: str) -> str:
    return f"there is no session {session!r}; 'obsmem stats' lists them"


def print_exactly(text: str) -> None:
    """Adds a missing last newline only where a prompt or a message would follow: on a terminal, or after `2>&1`."""
    is_shared = sys.stdout.isatty() or (bool(sys.stderr) and os.path.sameopenfile(1, 2))
    print(text, end="\n" if is_shared and text[-1:] not in "\n" else "", flush=True)


def print_json(value: Any, *, one_line: bool = False) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=None if one_line else 2), flush=True)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str | int]]) -> None:
    """Never wraps or shortens a cell, so that names can be copied and lines searched. A head that starts with
    `>` sets its column to the right."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else printable(cell) for cell in row] for row in rows]
    cells.insert(0, [head.removeprefix(">") for head in heads])
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        columns = zip(heads, row, gaps, strict=True)
        print("  ".join(gap + cell if head.startswith(">") else cell + gap for head, cell, gap in columns).rstrip())


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # Slow to load.

    return cell_len(text)


def ratio(tokens_in: float, tokens_out: float) -> str:
    return f"{tokens_in / tokens_out:,.1f}x" if tokens_out else "-"


def token_figures(tokens_in: int, tokens_out: int) -> str:
    return f"{tokens_in:,} tokens in, {tokens_out:,} tokens out, ratio {ratio(tokens_in, tokens_out)}."


def context_tokens(usage: "Usage") -> int:
    return usage.system_tokens + usage.observation_tokens + usage.tail_tokens
