"""Stores a session as numbered rows of a table.

A row is written once, and its number is never used again. So not even a worker that has been replaced can overwrite
newer state. The head is the row that lists the others, and the head with the highest number is the current one.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from obsmem_processors.session.register import latest
from obsmem_processors.session.seen import indexed
from obsmem_processors.session.state import Session
from obsmem_schemas.base import Record
from obsmem_schemas.context import Log
from obsmem_schemas.documents import Filing
from obsmem_schemas.entries import Entry
from obsmem_schemas.jobs import Observed
from obsmem_schemas.observations import Block
from obsmem_schemas.state import Head, SeenPage

RowKind = Literal["head", "log", "block", "entry", "result", "seen", "filing"]
StoredRows = Mapping[str, Mapping[int, bytes]]
"""One session's rows, by kind and number."""

_Part = TypeVar("_Part")


class Row(NamedTuple):
    """A record of the table or of the context topic. With no value, it deletes."""

    kind: str
    number: int
    value: bytes | None


def is_superseded(kind: str, number: int, log: Log, usage_version: int) -> bool:
    """Whether a record of the context topic will never be needed again."""
    if kind == "entries":
        return number <= log.observed_through and number not in log.held
    return number < (log.version if kind == "memory" else usage_version)


def new_rows(before: Session, after: Session) -> list[Row]:
    """The rows to write, in order. The head comes after the rows that it lists, and before any deletion."""
    old, new = before.head, after.head
    parts: list[tuple[RowKind, int, Record]] = []
    if new.log_version != old.log_version:
        parts.append(("log", new.log_version, after.log.model_copy(update={"blocks": ()})))
        blocks = _added(after.log.blocks, new.first_block, old.first_block + old.block_count)
        parts += (("block", number, block) for number, block in blocks)
    entries = _added(after.unsent, new.sent_through + 1, 0 if was_imported(before, after) else old.usage.last_seq + 1)
    parts += (("entry", seq, entry) for seq, entry in entries if not entry.erased)
    pages = _added(after.seen, new.first_seen_page, old.seen_pages)
    parts += (("seen", number, SeenPage(ids=page)) for number, page in pages)
    parts += (("filing", number, each) for number, each in _added(after.filings, new.first_filing, old.filings))
    written = set(old.waiting)
    parts += (("result", each.block.first, each) for each in after.waiting if each.block.first not in written)
    parts.append(("head", new.usage.version, new))
    erased = set(new.blanked).difference(old.blanked) if new.blanked is not old.blanked else ()
    written_rows = [Row(kind, number, part.to_json()) for kind, number, part in parts]
    return written_rows + [Row("entry", seq, None) for seq in sorted(erased)]


def was_imported(before: Session, after: Session) -> bool:
    """Whether this step was an import, the only step after which entries' numbers may be used again."""
    return after.log.imported not in (None, before.log.imported)


def floors(head: Head) -> dict[str, int]:
    """For each kind of row, the number below which none will be needed again."""
    return {
        "head": head.usage.version,
        "log": head.log_version,
        "block": head.first_block,
        "entry": head.sent_through + 1,
        "result": head.usage.observed_through + 1,
        "seen": head.first_seen_page,
        "filing": head.first_filing,
    }


def newest_head(rows: StoredRows) -> Head | None:
    heads = rows.get("head")
    return Head.model_validate_json(heads[max(heads)]) if heads else None


def session_from_rows(name: str, rows: StoredRows) -> Session:
    if (head := newest_head(rows)) is None:
        return Session.empty(name)

    def values(kind: RowKind, numbers: Sequence[int]) -> Iterator[bytes]:
        return (rows[kind][number] for number in numbers)

    log = Log.model_validate_json(rows["log"][head.log_version]) if head.log_version else Log(session=name)
    blocks = values("block", range(head.first_block, head.first_block + head.block_count))
    blanks = {each.seq: each for each in log.blanks}
    unsent = range(head.sent_through + 1, head.usage.last_seq + 1)
    stored_pages = values("seen", range(head.first_seen_page, head.seen_pages))
    pages = tuple(SeenPage.model_validate_json(page).ids for page in stored_pages)
    filings = tuple(map(Filing.model_validate_json, values("filing", range(head.first_filing, head.filings))))
    return Session(
        head=head,
        log=log.model_copy(update={"blocks": tuple(map(Block.model_validate_json, blocks))}),
        unsent=tuple(blanks.get(seq) or Entry.model_validate_json(rows["entry"][seq]) for seq in unsent),
        waiting=tuple(map(Observed.model_validate_json, values("result", head.waiting))),
        seen=pages,
        seen_index=indexed(pages, {}),
        filings=filings,
        documents=latest(filings),
    )


def _added(parts: Sequence[_Part], first_number: int, first_new_number: int) -> Iterator[tuple[int, _Part]]:
    start = max(first_number, first_new_number)
    return enumerate(parts[start - first_number :], start)
