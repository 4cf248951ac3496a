"""Counts and lists in English, for messages and summaries."""

from collections.abc import Sequence


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Such as `1 page` or `1,200 pages`."""
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def first_few(items: Sequence[str], most: int) -> str:
    """Such as `a, b and 3 more`."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
