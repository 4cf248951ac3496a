"""Keeps the latest value of each extracted field."""

from collections.abc import Iterable

from obsmem_schemas.fields import Extracted, Fields

MOST_FIELDS = 100
"""In all extractors together."""


def updated_fields(old: Iterable[Extracted], new: Iterable[Extracted]) -> tuple[Extracted, ...]:
    """A newer value replaces an older one. A null only says that the field exists."""
    latest = {(each.extractor, each.field): each for each in old}
    for each in new:
        known = latest.pop((each.extractor, each.field), None)
        latest[each.extractor, each.field] = known if known and not _replaces(each, known) else each
    # Fields that are no longer declared come first, so they are the ones to go.
    return tuple(latest.values())[-MOST_FIELDS:]


def fields_by_name(fields: Iterable[Extracted]) -> Fields:
    named: Fields = {}
    for each in fields:
        named.setdefault(each.extractor, {})[each.field] = each
    return named


def _replaces(new: Extracted, old: Extracted) -> bool:
    """The value that was said later wins, so an event that arrives late does not undo a correction."""
    return old.time is None or (new.time is not None and new.time >= old.time)
