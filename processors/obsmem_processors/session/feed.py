"""What one step of a session tells the feed, found by comparing the session before and after it.

Whatever is news changes the log, so the log's version names the step's items, and a replay names them the same.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from obsmem_processors.erasure.blanks import origins, overlaps
from obsmem_processors.session.state import Effect, Session
from obsmem_processors.subjects.turns import turns
from obsmem_schemas.context import Log, Usage
from obsmem_schemas.documents import Card
from obsmem_schemas.feed import FeedItem
from obsmem_schemas.jobs import Observed, Reflected
from obsmem_schemas.journal import JournalRecord
from obsmem_schemas.observations import Block, Observation

_News = dict[str, Any]


def feed_items(before: Session, record: JournalRecord, after: Session, effects: Sequence[Effect]) -> list[FeedItem]:
    log = after.log
    if log.version == before.log.version:
        return []
    news: Iterable[_News]
    if after.usage.first_generation != before.usage.first_generation:
        news = _forgetting(before.usage)
    else:
        news = chain(
            _erasure(before.log, log),
            _strikes(before.log, record, log),
            _observations(before.log, record, log),
            _states(before.log, log),
            _fields(before, record, log),
            (
                {"type": "card", "card": each, "entries": _only(each.entry)}
                for each in effects
                if isinstance(each, Card)
            ),
        )
    shared: _News = {"session": log.session, "time": record.time, "generation": log.generation}
    return [FeedItem(id=f"{log.session}/{log.version}.{n}", **shared, **each) for n, each in enumerate(news, 1)]


def session_of(item_id: str) -> str:
    return item_id.rpartition("/")[0]


def erasures(log: Log, usage: Usage) -> object:
    """A value that changes whenever something is erased or forgotten."""
    return usage.first_generation, log.erased


def is_erased(item: FeedItem, log: Log, usage: Usage) -> bool:
    """Whether a feed item holds erased words. The item that reports an erasure holds only numbers, so it stays."""
    if item.type == "erasure" or item.generation > log.generation:
        return False
    if item.generation < usage.first_generation or any(overlaps(log.erased, *run) for run in item.entries):
        return True
    if not log.erased:
        return False
    if item.state:
        is_order = item.state.kind == "order"
        return item.state.subject in log.erased_lines if is_order else item.state.entry in log.erased_states
    return item.observation is not None and (
        item.observation.id in log.erased_lines or _is_struck(item.observation, log)
    )


def _is_struck(line: Observation, log: Log) -> bool:
    """Whether the line was struck. If so it may quote an entry erased later, since the trace no longer saw it."""
    is_like_one = (min(line.sources), max(line.sources)) in log.struck
    return is_like_one and all(each.id != line.id for block in log.blocks for each in block.observations)


def _forgetting(old: Usage) -> Iterator[_News]:
    if old.events:
        yield {"type": "erasure", "entries": ((1, old.last_seq),), "whole_session": True}


def _erasure(old: Log, new: Log) -> Iterator[_News]:
    if old.erased != new.erased and old.imported == new.imported:
        yield {
            "type": "erasure",
            "entries": _added(old.erased, new.erased),  # A range that has grown is told whole again.
            "whole_session": False,
            "quoting_observations": _added(old.erased_lines, new.erased_lines),
            "quoting_states": _added(old.erased_states, new.erased_states),
        }


def _strikes(old: Log, record: JournalRecord, new: Log) -> Iterator[_News]:
    if old.struck != new.struck and not isinstance(record, Reflected):
        for line in _lines_not_in(old.blocks, new.blocks):
            yield {"type": "strike", "struck": line.id, "entries": origins(line)}


def _observations(old: Log, record: JournalRecord, new: Log) -> Iterator[_News]:
    """The feed's items for new lines. A reflection's are not new, since it only rearranges the log."""
    if isinstance(record, Reflected) or (old.generation, old.imported) == (new.generation, new.imported):
        lines = _lines_not_in([block for block in new.blocks if block.first > old.observed_through], ())
    else:
        lines = _lines_not_in(new.blocks, old.blocks)
    return ({"type": "observation", "observation": line, "entries": origins(line)} for line in lines)


def _states(old: Log, new: Log) -> Iterator[_News]:
    changed = list(turns(old, new))
    has_orders = any(subject.kind == "order" for subject, _ in changed)
    lines = {line.id: line for line in _lines_not_in((*old.blocks, *new.blocks), ())} if has_orders else {}
    for subject, status in changed:
        entries = origins(lines[subject.subject]) if subject.kind == "order" else _only(subject.entry)
        yield {"type": "state", "state": subject, "status": status, "entries": entries}


def _fields(before: Session, record: JournalRecord, new: Log) -> Iterator[_News]:
    """The log keeps only the latest of each field, and one step may append several results."""
    results = {each.block.first: each for each in (record, *before.waiting) if isinstance(each, Observed)}
    appended = (results[first] for first in sorted(results) if before.log.observed_through < first)
    given = [field for each in appended if each.block.last <= new.observed_through for field in each.fields]
    kept = (each for each in new.fields if each not in before.log.fields and each not in given)
    for field in (*given, *kept):
        if field.span:
            yield {"type": "field", "field": field, "entries": _only(field.span.entry)}


def _lines_not_in(blocks: Iterable[Block], others: Iterable[Block]) -> list[Observation]:
    known = {line.id for block in others for line in block.observations}
    return [line for block in blocks for line in block.observations if line.id not in known]


def _only(entry: int) -> tuple[tuple[int, int]]:
    return ((entry, entry),)


def _added(old: Iterable[object], new: Iterable[object]) -> list[object]:
    known = set(old)
    return [each for each in new if each not in known]
